/*
 * Shares a batch among the CPU's engines. Pairs of like shape go through the lanes together, in
 * 8 bits and then, if they overflow, in 16. What is left is swept one pair at a time.
 */
#include <stdlib.h>

#include "align/search.h"
#include "align/lanes.h"
#include "align/sweep.h"
#include "align/windows.h"
#include "common/simd.h"

/* A group with less than this many lanes' worth of real cells is slower than sweeping its pairs. */
#define LEAST_BUSY_LANES 5

/* After a group that mostly overflows, this many go straight to wider lanes. */
#define GROUPS_TO_SKIP 7

static void
sweep_one(const Search *search, size_t number, Hit *hits, const Host *host)
{
	hits[number] = sweep_pair(search->scoring, &search->pairs[number], search->wants_ends, host);
}

#ifdef WITH_AVX2
/* Fills a group from the first pairs in a list. Returns false if it would be mostly padding. */
static bool
gather_group(Group *group, const Pair *pairs, const uint32_t *numbers, size_t count)
{
	uint64_t cells = 0;

	group->count = (int) smaller(count, 256 / group->bits);
	group->rows = group->columns = 0;
	for (int lane = 0; lane < MOST_LANES; lane++)
	{
		const Pair *pair = lane < group->count ? &pairs[numbers[lane]] : &(const Pair){0};

		group->seqs[lane] = pair->seq;
		group->queries[lane] = pair->query;
		group->rows = larger(group->rows, pair->seq.length);
		group->columns = larger(group->columns, pair->query.length);
		cells += cells_of(pair);
	}
	return cells >= (uint64_t) group->rows * group->columns * LEAST_BUSY_LANES;
}

/* Scores the listed pairs. Leaves in the list those that need more bits, and returns how many. */
static size_t
run_lanes(const Search *search, Lanes *lanes, int bits, uint32_t *numbers, size_t count, Hit *hits,
          const Host *host)
{
	Group group = {.bits = bits};
	int32_t scores[MOST_LANES];
	size_t left = 0;
	size_t skip_until = 0;

	for (size_t next = 0; next < count;)
	{
		if (next < skip_until)
			numbers[left++] = numbers[next++];
		else if (!gather_group(&group, search->pairs, numbers + next, count - next))
			sweep_one(search, numbers[next++], hits, host);
		else
		{
			size_t left_before = left;

			lanes_score(lanes, &group, scores);
			for (int lane = 0; lane < group.count; lane++, next++)
				if (scores[lane] == OVERFLOWED)
					numbers[left++] = numbers[next];
				else
					hits[numbers[next]] = (Hit){.score = scores[lane]};
			if (2 * (left - left_before) > (size_t) group.count)
				skip_until = next + (size_t) GROUPS_TO_SKIP * group.count;
		}
	}
	return left;
}

static bool
suits_lanes(const Search *search)
{
	const Scoring *scoring = search->scoring;

	if (!use_avx2 || search->wants_ends || search->count < LEAST_BUSY_LANES ||
	    !scoring_fits(scoring, INT16_MAX))
		return false;
	return !scoring->has_matrix || (scoring->highest <= INT8_MAX && scoring->lowest >= INT8_MIN);
}

/* Under a matrix, the listed pairs must have equal queries. */
static void
score_list(const Search *search, uint32_t *numbers, size_t count, Hit *hits, const Host *host)
{
	if (count >= LEAST_BUSY_LANES)
	{
		Sequence longest = {0};

		for (size_t i = 0; i < count; i++)
			if (search->pairs[numbers[i]].query.length > longest.length)
				longest = search->pairs[numbers[i]].query;
		pairs_sort(search->pairs, numbers, count, host);

		Lanes *lanes = lanes_create(search->scoring, longest, host);

		if (scoring_fits(search->scoring, INT8_MAX))
			count = run_lanes(search, lanes, 8, numbers, count, hits, host);
		count = run_lanes(search, lanes, 16, numbers, count, hits, host);
		lanes_destroy(lanes);
	}
	for (size_t i = 0; i < count; i++)
		sweep_one(search, numbers[i], hits, host);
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
score_each_query(const Search *search, uint32_t *numbers, size_t count, Hit *hits, const Host *host)
{
	void *pairs = (void *) search->pairs;

	qsort_r(numbers, count, sizeof(uint32_t), by_query, pairs);
	for (size_t first = 0, end = 1; end <= count; end++)
		if (end == count || by_query(&numbers[first], &numbers[end], pairs) != 0)
		{
			score_list(search, numbers + first, end - first, hits, host);
			first = end;
		}
}

static void
search_in_lanes(const Search *search, Hit *hits, const Host *host)
{
	uint32_t *numbers = host_allocate(host, search->count, sizeof(uint32_t));
	size_t count = 0;

	for (size_t number = 0; number < search->count; number++)
	{
		const Pair *pair = &search->pairs[number];

		if (cells_of(pair) == 0 || pair->query.width > 1 || pair->query.length > MOST_LANE_COLUMNS)
			sweep_one(search, number, hits, host);
		else
			numbers[count++] = number;
	}
	if (search->scoring->has_matrix && !pairs_share_query(search->pairs, search->count))
		score_each_query(search, numbers, count, hits, host);
	else
		score_list(search, numbers, count, hits, host);
}
#endif

static void
score_pairs(const Search *search, Hit *hits, const Host *host)
{
#ifdef WITH_AVX2
	if (suits_lanes(search))
	{
		search_in_lanes(search, hits, host);
		return;
	}
#endif
	for (size_t number = 0; number < search->count; number++)
		sweep_one(search, number, hits, host);
}

void
search_on_cpu(const Search *search, Hit *hits, const Host *host)
{
	Windows windows = windows_cut(search, host);

	if (windows.owners == NULL)
	{
		score_pairs(search, hits, host);
		return;
	}

	/* The lanes find no ends, but they find the few windows that are worth sweeping for one. */
	Hit *found = host_allocate(host, windows.search.count, sizeof(Hit));

	windows.search.wants_ends = false;
	score_pairs(&windows.search, found, host);
	windows_join(&windows, found, hits);
	if (!search->wants_ends)
		return;
	windows.search.wants_ends = true;
	for (size_t i = 0; i < windows.search.count; i++)
		if (found[i].score > 0 && found[i].score == hits[windows.owners[i]].score)
			sweep_one(&windows.search, i, found, host);
	windows_join(&windows, found, hits);
}

static Span
bytes_of(Sequence sequence)
{
	return (Span){sequence.symbols, (size_t) sequence.length * sequence.width};
}

Cargo
search_cargo(const Search *search, const Host *host)
{
	size_t count = search->count;
	size_t query_count = pairs_share_query(search->pairs, count) ? 1 : count;
	size_t size = sizeof(SearchProgram) + count;
	SearchProgram *program = host_allocate(host, 1, size);
	Span *seqs = host_allocate(host, count, sizeof(Span));
	Span *queries = host_allocate(host, query_count, sizeof(Span));

	program->scoring = *search->scoring;
	program->wants_ends = search->wants_ends;
	for (size_t i = 0; i < count; i++)
	{
		program->widths[i] = search->pairs[i].seq.width;
		seqs[i] = bytes_of(search->pairs[i].seq);
		if (i < query_count)
			queries[i] = bytes_of(search->pairs[i].query);
	}
	return (Cargo){{(const uint8_t *) program, size},
	               {{seqs, count}, {queries, query_count}},
	               count * sizeof(Hit)};
}
