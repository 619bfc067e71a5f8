/* The alignment kernels and their launch plans against the textbook algorithm. */
#include <stdio.h>

#include "align/gpu/plan.h"
#include "align_samples.h"
#include "tap.h"

static bool
searches_rightly(const Search *search, const Arena *arena)
{
	JobInput input = search_input(search, arena);
	Span output = gpu_run(&align_family, &input, arena);

	if (output.data == NULL)
		printf("# %s\n", gpu_last_run.error);
	return hits_are_right(search, (const Hit *) output.data, arena);
}

/* The 16-bit stage takes two steps: one to launch, and one to read the scores. */
static bool
needed_no_tiles(void)
{
	return gpu_last_run.steps == 2;
}

static Search
random_search(const Scoring *scoring, size_t count, size_t rows, size_t columns, bool shares_query,
              const Arena *arena)
{
	Pair *pairs = arena_allocate(arena, count, sizeof(Pair));
	int letters = 2 + (int) random_below(19);

	for (size_t i = 0; i < count; i++)
	{
		if (i == 0 || !shares_query)
			pairs[i].query =
				random_sequence(i == 0 ? columns : random_below(columns + 1), letters, 1, arena);
		else
			pairs[i].query = pairs[0].query;
		pairs[i].seq =
			random_relative(pairs[i].query, i == 0 ? rows : random_below(rows + 1), letters, arena);
	}
	return (Search){scoring, pairs, count, false};
}

/* Each width of group, with queries that end just before, at and just after its last column. */
static bool
rows_are_right(bool has_matrix, bool shares_query, const Arena *arena)
{
	for (size_t lanes = 1; lanes <= WARP_LANES + 2; lanes += is_quick() ? 11 : 1)
	{
		Scoring scoring = random_scoring(has_matrix, 1 + (int32_t) random_below(12));
		size_t columns = lanes * ROWS_LANE_COLUMNS + lanes % 3 - 1;
		size_t count = 2 + random_below(lanes < 5 ? 200 : 8);
		Search search = random_search(&scoring, count, 24, columns, shares_query, arena);

		if (!searches_rightly(&search, arena) || !needed_no_tiles())
			return false;
	}

	Scoring scoring = random_scoring(has_matrix, 3);
	Search strips = random_search(&scoring, 3, 300, 1100, shares_query, arena);

	return searches_rightly(&strips, arena) && needed_no_tiles();
}

/* Runs of one letter, whose scores step across a limit. */
static bool
overflows_rightly(int32_t match, size_t middle, const Arena *arena)
{
	Scoring scoring = {.gap_open = 3, .gap_extend = 1, .highest = match, .lowest = -1};
	Sequence run = random_sequence(middle + 4, 1, 1, arena);
	Pair pairs[8];

	for (size_t i = 0; i < 8; i++)
		pairs[i] = (Pair){subsequence(run, 0, middle - 4 + i), run};
	return searches_rightly(&(Search){&scoring, pairs, 8, false}, arena) && !needed_no_tiles();
}

static void
test_rows(const char *format, int32_t limit, const Arena *arena)
{
	Scoring harsh = {INT32_MAX, limit + 1, .highest = 5, .lowest = INT32_MIN};
	Search search = random_search(&harsh, 9, 40, 40, false, arena);

	ok(align_self_check(arena), "%s: the start-up self-check", format);
	ok(rows_are_right(true, true, arena), "%s: a matrix and one query", format);
	ok(rows_are_right(true, false, arena), "%s: a matrix and many queries", format);
	ok(rows_are_right(false, true, arena), "%s: no matrix and one query", format);
	ok(rows_are_right(false, false, arena), "%s: no matrix and many queries", format);
	ok(searches_rightly(&search, arena) && needed_no_tiles(), "%s: penalties past 16 bits", format);
	ok(overflows_rightly(limit / 31, 31, arena) && overflows_rightly(limit / 89, 89, arena),
	   "%s: scores around %d are redone in 32 bits", format, limit);
}

static void
test_tiles(const Arena *arena)
{
	static const size_t sides[] = {1,   7,   8,   9,   224, 225, 226, 255, 256,
	                               257, 286, 287, 288, 512, 513, 574, 575, 900};
	const size_t count = sizeof(sides) / sizeof(sides[0]);
	bool right = true;

	for (size_t round = 0; right && round < (is_quick() ? 2 : 2 * count); round++)
	{
		Scoring scoring = random_scoring(round % 2, round % 3 == 0 ? 1000000 : 2);
		Search search =
			random_search(&scoring, 1 + round % 3, sides[count - 1 - round / 2],
		                  sides[(round * 7 + count - 1) % count], round % 5 == 0, arena);

		search.wants_ends = true;
		right = searches_rightly(&search, arena);
	}
	ok(right, "best cells, in pairs that end around each edge of a tile");

	Scoring scoring = random_scoring(false, 3);
	Pair mixed[4];

	for (size_t i = 0; i < 4; i++)
	{
		mixed[i].query = random_sequence(i == 2 ? 16400 : 270, 9, i == 0 ? 4 : 1, arena);
		mixed[i].seq = random_relative(mixed[i].query, 60, 9, arena);
	}
	ok(searches_rightly(&(Search){&scoring, mixed, 4, false}, arena),
	   "wide and long pairs among the others");

	Scoring extreme = {INT32_MAX, INT32_MAX, .highest = INT32_MAX / 50, .lowest = INT32_MIN};
	Pair pair = {subsequence(mixed[1].query, 9, 50), mixed[1].query};

	ok(searches_rightly(&(Search){&extreme, &pair, 1, true}, arena),
	   "scores at the ends of 32 bits");
	if (is_quick())
		return;

	size_t pairs = (size_t) gpu_info()->multiprocessors * ROUND_STRIPS + 50;
	Search crowd = random_search(&scoring, pairs, 3, 3, true, arena);

	for (size_t i = 0; i < crowd.count; i++)
		((Pair *) crowd.pairs)[i].seq = random_sequence(2, 3, 1, arena);
	crowd.wants_ends = true;
	ok(searches_rightly(&crowd, arena) && gpu_last_run.steps > 2,
	   "more pairs than one round takes");
}

static void
test_bad_requests(const Arena *arena)
{
	Scoring scoring = random_scoring(true, 3);
	int refused = 0;

	for (int flaw = 0; flaw < 7; flaw++)
	{
		Search search = random_search(&scoring, 3, 20, 20, false, arena);
		JobInput input = search_input(&search, arena);
		SearchProgram *program = (SearchProgram *) input.program.data;

		input.program.length -= flaw == 0;
		input.columns[1].rows -= flaw == 1;
		input.output_capacity -= flaw == 2;
		program->widths[1] = flaw == 3 ? 4 : 1;
		program->scoring.gap_open = flaw == 5 ? INT32_MIN : scoring.gap_open;
		program->scoring.matrix[1][2] = flaw == 6 ? INT32_MAX : 0;
		*(uint8_t *) search.pairs[0].seq.symbols = flaw == 4 ? MATRIX_SYMBOLS : 1;
		refused += gpu_run(&align_family, &input, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 7, "damaged requests are refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();

	/* Every card can run both kinds of kernel, so the plan is told of each kind of card in turn. */
	((GpuInfo *) gpu_info())->compute_capability = 80;
	test_rows("fp16", 2047, &arena);
	((GpuInfo *) gpu_info())->compute_capability = 90;
	test_rows("DPX", INT16_MAX, &arena);
	test_tiles(&arena);
	test_bad_requests(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
