#include <ctype.h>
#include <stdio.h>

#include "regex_samples.h"
#include "rules/engine/wildcards_build.h"
#include "rules_samples.h"
#include "tap.h"

/* 'a.{gap}b' needs an NFA. */
static Automaton *
automaton_with_gap(int gap, const Arena *arena)
{
	SymbolSet *sequence = arena_allocate(arena, gap + 3, sizeof(SymbolSet));

	for (int i = 0; i < gap + 3; i++)
		sequence[i] = i < 2 ? symbols_between('a', 'a') : symbols_between(1, SYMBOLS - 1);
	sequence[gap + 1] = symbols_between('b', 'b');
	return automaton_of_sequence(sequence, gap + 3, arena);
}

RulesSample
random_rules(uint32_t rules, size_t rows, size_t long_share, uint64_t id, const Arena *arena)
{
	static const int lengths[] = {1, 2, 3, 5, 8, 12, 20, 40, 100};
	const Automaton **automata = arena_allocate(arena, rules, sizeof(Automaton *));
	bool *blind = arena_allocate(arena, rules, sizeof(bool));
	RulesSample sample = {rule_set_create(rules, arena), arena_allocate(arena, rows, sizeof(Span)),
	                      rows, arena_allocate(arena, rows, rules)};

	for (uint32_t rule = 0; rule < rules; rule++)
	{
		uint32_t kind = random_below(30);

		automata[rule] = rule % 16 == 3 ? automaton_with_gap(30 << random_below(5), arena)
		                                : random_automaton(lengths[random_below(9)], arena);
		blind[rule] = kind == 1;
		if (kind > 0)
			rule_set_add(sample.set, rule, blind[rule] ? NULL : automata[rule], true, NULL, arena);
	}
	rule_set_finish(sample.set, id, arena);
	for (size_t row = 0; row < rows; row++)
	{
		sample.rows[row] =
			random_row(automata[random_below(rules)], random_below(long_share) ? 40 : 70000, arena);
		for (uint32_t rule = 0; rule < rules; rule++)
			sample.expected[row * rules + rule] =
				sample.set->rules[rule].present &&
				(blind[rule] || plainly_matches(automata[rule], sample.rows[row], arena));
	}
	return sample;
}

/* By the textbook's table: fits[i] says whether the pattern so far matches i bytes. */
static bool
plainly_like(Span pattern, Span row, bool folds, const Arena *arena)
{
	bool *fits = arena_zeroed(arena, row.length + 1, sizeof(bool));

	fits[0] = true;
	for (const uint8_t *p = pattern.data; p < pattern.data + pattern.length; p++)
	{
		for (size_t i = 1; *p == '%' && i <= row.length; i++)
			fits[i] |= fits[i - 1];
		for (size_t i = row.length; *p != '%' && i > 0; i--)
			fits[i] = fits[i - 1] && (*p == '_' || *p == row.data[i - 1] ||
			                          (folds && tolower(*p) == tolower(row.data[i - 1])));
		fits[0] &= *p == '%';
	}

	bool matches = fits[row.length];

	arena_release(arena, fits);
	return matches;
}

/* Some part of a row, maybe with wildcards in it, and maybe changed. */
static Span
random_like(Span row, const Arena *arena)
{
	size_t start = random_below(3) > 0 ? random_below(row.length + 1) : 0;
	size_t length = smaller(row.length - start, random_below(2 << random_below(6)));
	uint8_t *pattern = arena_allocate(arena, length + 2, 1);
	size_t size = 0;

	if (random_below(5) > 0)
		pattern[size++] = '%';
	for (size_t i = 0; i < length; i++)
		pattern[size++] =
			random_below(25) > 0 ? row.data[start + i] : (uint8_t) "%_aB"[random_below(4)];
	if (random_below(5) > 0)
		pattern[size++] = '%';
	return (Span){pattern, size};
}

RulesSample
random_wildcards(uint32_t rules, uint32_t stride, size_t rows, bool has_table, uint64_t id,
                 const Arena *arena)
{
	uint32_t count = rules * stride;
	RulesSample sample = {rule_set_create(count, arena), arena_allocate(arena, rows, sizeof(Span)),
	                      rows, arena_zeroed(arena, rows, count)};
	WildcardsBuilder builder = {arena};

	for (size_t row = 0; row < rows; row++)
	{
		size_t length = random_below(row == 3 ? 9000 : 120);
		uint8_t *text = arena_allocate(arena, length, 1);

		for (size_t i = 0; i < length; i++)
			text[i] = "aabAB @`\xE9\xC9"[random_below(10)];
		sample.rows[row] = (Span){text, length};
	}
	for (uint32_t rule = 0; rule < count; rule += stride)
	{
		Span pattern = random_like(sample.rows[random_below(rows)], arena);
		bool folds = random_below(3) == 0;

		rule_set_add_wildcards(sample.set, rule, wildcards_of_like(&builder, pattern, folds));
		for (size_t row = 0; row < rows; row++)
			sample.expected[row * count + rule] =
				plainly_like(pattern, sample.rows[row], folds, arena);
	}
	if (has_table)
		sample.set->few_literals = 0;
	rule_set_finish(sample.set, id, arena);
	return sample;
}

bool
sample_agrees(const RulesSample *sample, size_t first, const Matches *matches)
{
	const RuleSet *set = sample->set;

	for (size_t row = 0; row < matches->rows; row++)
	{
		uint32_t next = matches->starts[row];

		for (uint32_t rule = 0; rule < set->count; rule++)
		{
			uint32_t unsure = set->rules[rule].exact ? 0 : ITEM_UNSURE;
			bool found = next < matches->starts[row + 1] && matches->rules[next] == (rule | unsure);
			bool expected = sample->expected[(first + row) * set->count + rule];

			if (expected ? !found : found && !unsure)
				return false;
			next += found;
		}
		if (next != matches->starts[row + 1])
			return false;
	}
	return true;
}

Automaton *
automaton_of_literal(const char *literal, const Arena *arena)
{
	int length = (int) strlen(literal);
	SymbolSet *sequence = arena_allocate(arena, length, sizeof(SymbolSet));

	for (int i = 0; i < length; i++)
		sequence[i] = symbols_between(literal[i], literal[i]);
	return automaton_of_sequence(sequence, length, arena);
}

RuleSet *
numbered_rules(uint32_t rules, uint64_t id, const Arena *arena)
{
	RuleSet *set = rule_set_create(rules, arena);

	for (uint32_t rule = 0; rule < rules; rule++)
	{
		Arena scratch = malloc_arena_create();
		char literal[32];

		(void) snprintf(literal, sizeof(literal), "rule%u.", rule);
		rule_set_add(set, rule, automaton_of_literal(literal, &scratch), true, NULL, &scratch);
		malloc_arena_destroy(&scratch);
	}
	rule_set_finish(set, id, arena);
	rule_set_build_machines(set, arena);
	return set;
}
