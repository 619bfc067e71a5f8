/*
 * First every place in a block of text is tested against the filter, without a branch and with no
 * regard for rows. Then the few places that pass are looked up among the keys.
 */
#include <stdlib.h>

#include "rules/engine/candidates.h"

#define BLOCK_PLACES 8192
#define BLOCK_WORDS (BLOCK_PLACES / WORD_PLACES)

/* Of a LiteralTable's places, so many are fetched from memory together. */
#define GROUP_PLACES 256

/* More than this are sorted by the library. */
#define FEW_CANDIDATES 16

typedef struct Scan
{
	RuleSet *set;
	IndexView view;
	LiteralView literals;
	const PackedColumn *column;
	Pairs *pairs;
	const Arena *arena;

	uint32_t row;
	size_t row_end;    /* where the next row starts */
	size_t first_pair; /* of this row */
} Scan;

static void
grow(Scan *scan, size_t more)
{
	Pairs *pairs = scan->pairs;

	pairs->capacity = 2 * pairs->count + more + 1024;

	Pair *items = arena_allocate(scan->arena, pairs->capacity, sizeof(Pair));

	if (pairs->items != NULL)
	{
		memcpy(items, pairs->items, pairs->count * sizeof(Pair));
		arena_release(scan->arena, pairs->items);
	}
	pairs->items = items;
}

static inline void
make_room(Scan *scan, size_t more)
{
	if (scan->pairs->count + more >= scan->pairs->capacity)
		grow(scan, more);
}

/* The index lists a rule at most once for a row, so there is always room for all of its rules. */
static inline void
begin_row(Scan *scan)
{
	Pairs *pairs = scan->pairs;

	make_room(scan, scan->set->indexed);
	scan->set->rows_searched++;
	scan->row_end = packed_start(scan->column->ends, scan->row + 1);
	scan->first_pair = pairs->count;
	for (uint32_t i = 0; i < scan->set->index->keyless; i++)
		pairs->items[pairs->count++] = (Pair){scan->row, scan->view.keyless[i]};
}

static int
compare_rules(const void *a, const void *b)
{
	return (int) ((const Pair *) a)->rule - (int) ((const Pair *) b)->rule;
}

static inline void
end_row(Scan *scan)
{
	Pair *row = scan->pairs->items + scan->first_pair;
	size_t count = scan->pairs->count - scan->first_pair;
	size_t sorted = scan->set->index->keyless;

	if (count - sorted > FEW_CANDIDATES)
		qsort(row, count, sizeof(Pair), compare_rules);
	else
		for (size_t i = larger(sorted, 1); i < count; i++)
		{
			uint32_t rule = row[i].rule;
			size_t at = i;

			for (; at > 0 && row[at - 1].rule > rule; at--)
				row[at].rule = row[at - 1].rule;
			row[at].rule = rule;
		}
	scan->row++;
}

static inline void
look_up(Scan *scan, uint64_t window, uint32_t tier)
{
	RuleSet *set = scan->set;
	uint32_t bucket = hash_of((uint32_t) (window >> 32), tier) >> (32 - set->index->bucket_bits);
	const IndexEntry *end = &scan->view.entries[scan->view.buckets[bucket + 1]];
	size_t count = scan->pairs->count;

	for (const IndexEntry *entry = &scan->view.entries[scan->view.buckets[bucket]]; entry < end;
	     entry++)
	{
		uint64_t *last_row = &set->last_row[entry->rule];
		bool is_new = key_fits(entry->key, window) & (*last_row != set->rows_searched);

		scan->pairs->items[count] = (Pair){scan->row, entry->rule};
		*last_row = is_new ? set->rows_searched : *last_row;
		count += is_new;
		set->waste += !is_new;
	}
	scan->pairs->count = count;
}

/* The lengths of the keys that may end at a place, as in Gate. */
static inline uint32_t
lengths_at(const LiteralView *view, uint32_t tier, const uint8_t *place, uint32_t word)
{
	Gate gate = view->gates[word];
	uint32_t passed = 0;

	for (uint32_t left = gate.lengths & tier_lengths(tier); left != 0; left &= left - 1)
	{
		uint64_t hash = key_hash(last_bytes_at, place, __builtin_ctz(left) + 1);

		if (gate_passes(gate, hash))
		{
			__builtin_prefetch(&view->buckets[key_bucket(view, hash)]);
			passed |= left & -left;
		}
	}
	return passed;
}

/* Adds the places of a block that get through a tier's filter and gates, and notes their lengths.
 */
static void
sift_literals(const LiteralView *view, uint32_t tier, const uint8_t *text, size_t words,
              uint64_t *found, uint32_t *lengths)
{
	uint64_t passed[BLOCK_WORDS] = {0};
	uint32_t places[GROUP_PLACES + WORD_PLACES];
	uint32_t gates[GROUP_PLACES + WORD_PLACES];

	filter_places(view->filter, view->gate_bits, tier, text, words, passed);
	for (size_t word = 0; word < words;)
	{
		size_t count = 0;

		for (; word < words && count < GROUP_PLACES; word++)
			for (uint64_t bits = passed[word]; bits != 0; bits &= bits - 1)
				places[count++] = word * WORD_PLACES + __builtin_ctzll(bits);
		for (size_t i = 0; i < count; i++)
		{
			gates[i] =
				filter_word(hash_of_window(window_at(text + places[i]), tier), view->gate_bits);
			__builtin_prefetch(&view->gates[gates[i]]);
		}
		for (size_t i = 0; i < count; i++)
		{
			uint32_t own = lengths_at(view, tier, text + places[i], gates[i]);
			uint64_t *bits = &found[places[i] / WORD_PLACES];
			uint64_t bit = UINT64_C(1) << places[i] % WORD_PLACES;

			if (own == 0)
				continue;
			lengths[places[i]] = *bits & bit ? lengths[places[i]] | own : own;
			*bits |= bit;
		}
	}
}

static void
look_up_literal(Scan *scan, size_t place, uint32_t length)
{
	RuleSet *set = scan->set;
	const PackedColumn *column = scan->column;
	uint64_t hash = key_hash(last_bytes_at, column->text + place, length);
	const uint32_t *bucket = &scan->literals.buckets[key_bucket(&scan->literals, hash)];
	size_t start = packed_start(column->ends, scan->row);
	Span row = {column->text + start, column->ends[scan->row] - start};

	for (uint32_t i = bucket[0]; i < bucket[1]; i++)
	{
		LiteralEntry entry = scan->literals.entries[i];

		if (entry.tag != key_tag(hash))
			continue;
		scan->arena->check_cancel();
		if (set->last_row[entry.rule] == set->rows_searched ||
		    (entry.offset != PART_OF_RULE &&
		     !piece_matches_at(first_piece(set->rules[entry.rule].machine), row,
		                       place - start - entry.offset, &set->characters)))
			continue;
		make_room(scan, set->indexed + 1);
		set->last_row[entry.rule] = set->rows_searched;
		scan->pairs->items[scan->pairs->count++] = (Pair){scan->row, entry.rule};
	}
}

/* Moves on to the row that has this place. Returns false if the scan is over. */
static inline bool
reach(Scan *scan, size_t place, size_t most)
{
	while (place >= scan->row_end)
	{
		end_row(scan);
		if (scan->row == scan->column->rows || scan->pairs->count >= most)
			return false;
		begin_row(scan);
	}
	return true;
}

uint32_t
find_candidates(RuleSet *set, const PackedColumn *column, size_t most, Pairs *pairs,
                const Arena *scratch)
{
	const RuleIndex *index = set->index;
	uint32_t literal_tiers = set->literals != NULL ? set->literals->tiers : 0;
	Scan scan = {set, index_view(index, index), .column = column, .pairs = pairs, .arena = scratch};
	uint32_t lengths[BLOCK_PLACES];

	if (set->literals != NULL)
		scan.literals = literal_view(set->literals);
	begin_row(&scan);
	for (size_t block = 0; block < column->size; block += BLOCK_PLACES)
	{
		size_t words = divide_up(smaller(column->size - block, BLOCK_PLACES), WORD_PLACES);
		const uint8_t *text = column->text + block;
		uint64_t keys[BLOCK_WORDS];
		uint64_t literals[BLOCK_WORDS];

		scratch->check_cancel();
		memset(keys, 0, words * sizeof(uint64_t));
		memset(literals, 0, words * sizeof(uint64_t));
		for (uint32_t tiers = index->tiers; tiers != 0; tiers &= tiers - 1)
			filter_places(index->filter, FILTER_WORD_BITS, __builtin_ctz(tiers), text, words, keys);
		for (uint32_t tiers = literal_tiers; tiers != 0; tiers &= tiers - 1)
			sift_literals(&scan.literals, __builtin_ctz(tiers), text, words, literals, lengths);

		for (size_t word = 0; word < words; word++)
			for (uint64_t bits = keys[word] | literals[word]; bits != 0; bits &= bits - 1)
			{
				size_t place = word * WORD_PLACES + __builtin_ctzll(bits);
				uint64_t bit = bits & -bits;

				if (!reach(&scan, block + place, most))
					return scan.row;
				for (uint32_t tiers = keys[word] & bit ? index->tiers : 0; tiers != 0;
				     tiers &= tiers - 1)
					look_up(&scan, window_at(text + place), __builtin_ctz(tiers));
				for (uint32_t left = literals[word] & bit ? lengths[place] : 0; left != 0;
				     left &= left - 1)
					look_up_literal(&scan, block + place, __builtin_ctz(left) + 1);
			}
	}
	reach(&scan, SIZE_MAX, most);
	return scan.row;
}
