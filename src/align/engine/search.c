/* Shares a batch among the CPU's engines. */
#include <stdlib.h>

#include "align/engine/search.h"
#include "align/engine/borders.h"
#include "align/engine/lanes.h"
#include "align/engine/queue.h"
#include "align/engine/windows.h"
#include "common/simd.h"

static void
sweep_one(const Search *search, size_t number, Hit *hits, const Arena *arena)
{
	hits[number] = sweep_pair(search->scoring, &search->pairs[number], search->wants_ends, arena);
}

#ifdef WITH_AVX2
static bool
suits_lanes(const Search *search)
{
	return use_avx2 && !search->wants_ends && search->count >= MIN_BUSY_LANES &&
	       lanes_hold_scoring(search->scoring, 16);
}

static int
by_query(const void *a, const void *b, void *pairs)
{
	Sequence first = ((const Pair *) pairs)[*(const uint32_t *) a].query;
	Sequence second = ((const Pair *) pairs)[*(const uint32_t *) b].query;

	if (first.length != second.length)
		return first.length < second.length ? -1 : 1;
	return first.symbols == second.symbols ? 0
	                                       : memcmp(first.symbols, second.symbols, first.length);
}

/* A join brings the same few queries again and again, so each one's pairs are scored together. */
static void
score_each_query(const Search *search, uint32_t *numbers, size_t count, Hit *hits,
                 const Arena *arena)
{
	void *pairs = (void *) search->pairs;

	qsort_r(numbers, count, sizeof(uint32_t), by_query, pairs);
	for (size_t first = 0, end = 1; end <= count; end++)
		if (end == count || by_query(&numbers[first], &numbers[end], pairs) != 0)
		{
			queue_score(search, numbers + first, end - first, hits, arena);
			first = end;
		}
}

static bool
has_only(Sequence sequence, int letters)
{
	for (size_t i = 0; i < sequence.length; i++)
		if (sequence.symbols[i] > letters)
			return false;
	return true;
}

/* Reads of A, C, G and T need no matrix. Leaves the others in the list, and returns how many. */
static size_t
score_plain_pairs(const Search *search, uint32_t *numbers, size_t count, Hit *hits,
                  const Arena *arena)
{
	Scoring plain;
	int letters = scoring_plain_part(search->scoring, &plain);
	size_t others = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint32_t number = numbers[i];
		const Pair *pair = &search->pairs[number];

		if (has_only(pair->seq, letters) && has_only(pair->query, letters))
			continue;
		numbers[i] = numbers[others];
		numbers[others++] = number;
	}
	queue_score(&(Search){&plain, search->pairs, search->count}, numbers + others, count - others,
	            hits, arena);
	return others;
}

static void
search_in_lanes(const Search *search, Hit *hits, const Arena *arena)
{
	uint32_t *numbers = arena_allocate(arena, search->count, sizeof(uint32_t));
	size_t count = 0;

	for (size_t number = 0; number < search->count; number++)
	{
		const Pair *pair = &search->pairs[number];

		if (!lanes_hold_pair(search->scoring, pair))
			sweep_one(search, number, hits, arena);
		else
			numbers[count++] = number;
	}
	if (search->scoring->has_matrix && !pairs_share_query(search->pairs, search->count))
		score_each_query(search, numbers, score_plain_pairs(search, numbers, count, hits, arena),
		                 hits, arena);
	else
		queue_score(search, numbers, count, hits, arena);
}
#endif

static void
score_pairs(const Search *search, Hit *hits, const Arena *arena)
{
#ifdef WITH_AVX2
	if (suits_lanes(search))
	{
		search_in_lanes(search, hits, arena);
		return;
	}
#endif
	for (size_t number = 0; number < search->count; number++)
		sweep_one(search, number, hits, arena);
}

void
search_on_cpu(const Search *search, Hit *hits, const Arena *arena)
{
	Windows windows = windows_cut(search, arena);

	if (windows.owners == NULL)
	{
		score_pairs(search, hits, arena);
		return;
	}

	/* The lanes find no ends, but they find the few windows that are worth sweeping for one. */
	Hit *found = arena_allocate(arena, windows.search.count, sizeof(Hit));

	windows.search.wants_ends = false;
	score_pairs(&windows.search, found, arena);
	windows_join(&windows, found, hits);
	if (!search->wants_ends)
		return;
	windows.search.wants_ends = true;
	for (size_t i = 0; i < windows.search.count; i++)
		if (found[i].score == hits[windows.owners[i]].score &&
		    found[i].score > hit_of_no_match(search->scoring, &windows.search.pairs[i]).score)
			sweep_one(&windows.search, i, found, arena);
	windows_join(&windows, found, hits);
}
