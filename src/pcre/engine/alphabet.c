#include <stdlib.h>

#include "pcre/engine/alphabet.h"

#define GROUPS (SYMBOLS - FIRST_GROUP)
#define MANY_CHARACTERS 3

static int
compare_codes(const void *a, const void *b)
{
	return (int) *(const uint32_t *) a - (int) *(const uint32_t *) b;
}

static void
cut_intervals(CodeAlphabet *alphabet, const CharacterSet **sets, size_t set_count,
              const Arena *keep, const Arena *scratch)
{
	DynArray cuts = {0};

	dynarray_add(&cuts, &(uint32_t){FIRST_GROUP}, sizeof(uint32_t), scratch);
	dynarray_add(&cuts, &(uint32_t){LAST_CODE + 1}, sizeof(uint32_t), scratch);
	for (size_t s = 0; s < set_count; s++)
		for (const CodeRange *range = sets[s]->ranges; range < sets[s]->ranges + sets[s]->count;
		     range++)
		{
			if (range->first > FIRST_GROUP)
				dynarray_add(&cuts, &range->first, sizeof(uint32_t), scratch);
			if (range->last >= FIRST_GROUP && range->last < LAST_CODE)
				dynarray_add(&cuts, &(uint32_t){range->last + 1}, sizeof(uint32_t), scratch);
		}

	uint32_t *starts = cuts.items;

	qsort(starts, cuts.count, sizeof(uint32_t), compare_codes);
	for (size_t i = 1; i < cuts.count; i++)
		if (starts[i] != starts[alphabet->count])
			starts[++alphabet->count] = starts[i];
	alphabet->starts = arena_copy(keep, starts, alphabet->count + 1, sizeof(uint32_t));
}

/* The interval that holds a code, or the first if the code is ASCII. */
static size_t
interval_of(const CodeAlphabet *alphabet, uint32_t code)
{
	size_t low = 0;

	for (size_t high = alphabet->count; high - low > 1;)
	{
		size_t middle = (low + high) / 2;

		if (alphabet->starts[middle] <= code)
			low = middle;
		else
			high = middle;
	}
	return low;
}

#define FOR_EACH_INTERVAL(i, alphabet, set)                                                        \
	for (const CodeRange *range = (set)->ranges; range < (set)->ranges + (set)->count; range++)    \
		for (size_t i = interval_of(alphabet, range->first); (alphabet)->starts[i] <= range->last; \
		     (i)++)

/* Each set in turn splits the groups that it has a part of. A group's name is its first interval.
 */
static void
find_groups(CodeAlphabet *alphabet, const CharacterSet **sets, size_t set_count,
            const Arena *scratch)
{
	size_t count = alphabet->count;
	size_t *group = arena_zeroed(scratch, count, sizeof(size_t));
	size_t *renamed = arena_allocate(scratch, 2 * count, sizeof(size_t));

	for (size_t s = 0; s < set_count && count > 1; s++)
	{
		scratch->check_cancel();
		FOR_EACH_INTERVAL(i, alphabet, sets[s])
		{
			group[i] += count;
		}
		for (size_t i = count; i-- > 0;)
			renamed[group[i]] = i;
		for (size_t i = 0; i < count; i++)
			group[i] = renamed[group[i]];
	}
	for (size_t i = 0; i < count; i++)
		alphabet->symbols[i] =
			group[i] == i ? FIRST_GROUP + alphabet->groups++ % GROUPS : alphabet->symbols[group[i]];
}

CodeAlphabet *
alphabet_create(const Syntax *syntax, Encoding encoding, const uint32_t *byte_codes,
                const Arena *keep, const Arena *scratch)
{
	CodeAlphabet *alphabet = arena_allocate(keep, 1, sizeof(CodeAlphabet));
	const CharacterSet **all = syntax->sets.items;
	const CharacterSet **sets = arena_allocate(scratch, syntax->sets.count, sizeof(CharacterSet *));
	size_t count = 0;

	*alphabet = (CodeAlphabet){encoding, byte_codes};
	if (encoding == ENCODING_SINGLE_BYTE)
		return alphabet;
	for (size_t s = 0; s < syntax->sets.count; s++)
		if (all[s]->count > 0 && all[s]->ranges[all[s]->count - 1].last >= FIRST_GROUP)
			sets[count++] = all[s];
	cut_intervals(alphabet, sets, count, keep, scratch);
	alphabet->symbols = arena_allocate(keep, alphabet->count, 1);
	find_groups(alphabet, sets, count, scratch);
	return alphabet;
}

uint8_t
alphabet_symbol(const CodeAlphabet *alphabet, uint32_t code)
{
	return alphabet->symbols[interval_of(alphabet, code)];
}

static int
compare_with_range(const void *code, const void *range)
{
	return (*(const uint32_t *) code > ((const CodeRange *) range)->last) -
	       (*(const uint32_t *) code < ((const CodeRange *) range)->first);
}

SymbolSet
alphabet_symbols(const CodeAlphabet *alphabet, const CharacterSet *set)
{
	SymbolSet symbols = {{0}};

	for (const CodeRange *range = set->ranges; range < set->ranges + set->count; range++)
		for (size_t code = larger(range->first, 1); code <= smaller(range->last, FIRST_GROUP - 1);
		     code++)
			symbols_add(&symbols, (int) code);
	if (set->count == 0 || set->ranges[set->count - 1].last < FIRST_GROUP)
		return symbols;
	if (alphabet->encoding == ENCODING_SINGLE_BYTE)
	{
		for (int byte = FIRST_GROUP; byte < SYMBOLS; byte++)
			if (bsearch(&alphabet->byte_codes[byte], set->ranges, set->count, sizeof(CodeRange),
			            compare_with_range) != NULL)
				symbols_add(&symbols, byte);
		return symbols;
	}
	FOR_EACH_INTERVAL(i, alphabet, set)
	{
		symbols_add(&symbols, alphabet->symbols[i]);
	}

	/* Spare symbols copy the first group, so that an edge with every group has every symbol. */
	SymbolSet spare = symbols_between(FIRST_GROUP + alphabet->groups, SYMBOLS - 1);

	if (symbols_contain(&symbols, FIRST_GROUP))
		symbols_merge(&symbols, &spare);
	return symbols;
}

void
alphabet_describe(const CodeAlphabet *alphabet, Automaton *automaton)
{
	automaton->encoding = alphabet->encoding;
	for (size_t i = 0; i < alphabet->count; i++)
	{
		Spelling *spelling = &automaton->groups[alphabet->symbols[i] - FIRST_GROUP];

		if (alphabet->encoding != ENCODING_UTF8)
			spelling->count = MANY_CHARACTERS;
		for (uint32_t code = alphabet->starts[i];
		     code < alphabet->starts[i + 1] && spelling->count < MANY_CHARACTERS; code++)
			if (++spelling->count < MANY_CHARACTERS)
				spelling->code_points[spelling->count - 1] = code;
	}
}
