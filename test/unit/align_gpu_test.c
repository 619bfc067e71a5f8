/* The alignment kernels and their launch plans against the textbook algorithm. */
#include <stdio.h>

#include "align/engine/windows.h"
#include "align/gpu/plan.h"
#include "align_jobs.h"
#include "tap.h"

static bool
searches_rightly(const Search *search, const Arena *arena)
{
	JobInput input = job_of(search, SPELL_PLAINLY, arena);
	Span output = gpu_run(&align_family, &input, arena);

	if (output.data == NULL)
		printf("# %s\n", gpu_last_run.error);
	return hits_are_right(search, hits_of(search, output, arena), arena);
}

/* The 16-bit stage takes one step, and another may be needed to see that no pair is hard. */
static bool
needed_no_tiles(void)
{
	return gpu_last_run.steps <= 2;
}

/* Each width of group, with queries that end just before, at and just after its last column. */
static bool
rows_are_right(bool has_matrix, bool shares_query, const Arena *arena)
{
	for (size_t lanes = 1; lanes <= WARP_LANES + 2;
	     lanes += is_quick() || sample_mode != ALIGN_LOCAL ? 11 : 1)
	{
		Scoring scoring = random_scoring(has_matrix, 1 + (int32_t) random_below(12));
		size_t columns = lanes * ROWS_LANE_COLUMNS + lanes % 3 - 1;
		size_t count = 2 + random_below(lanes < 5 ? 200 : 8);
		Search search = random_search(&scoring, count, 24, columns, shares_query, arena);

		if (!searches_rightly(&search, arena) || (sample_mode == ALIGN_LOCAL && !needed_no_tiles()))
			return false;
	}

	Scoring scoring = random_scoring(has_matrix, 3);
	Search strips = random_search(&scoring, 3, sample_mode == ALIGN_LOCAL ? 300 : 100, 1100,
	                              shares_query, arena);

	/* The bias of a long gap must leave room in the narrowest format. */
	if (sample_mode != ALIGN_LOCAL)
		scoring.gap_extend = smaller(scoring.gap_extend, 1);
	return searches_rightly(&strips, arena) && needed_no_tiles();
}

/* Runs of one letter, whose scores step across a limit. */
static bool
overflows_rightly(int32_t match, size_t middle, const Arena *arena)
{
	Scoring scoring = {
		.gap_open = 3, .gap_extend = 1, .highest = match, .lowest = -1, .mode = sample_mode};
	Sequence run = random_sequence(middle + 4, 1, 1, arena);
	Pair pairs[8];

	for (size_t i = 0; i < 8; i++)
		pairs[i] = (Pair){subsequence(run, 0, middle - 4 + i), run};
	return searches_rightly(&(Search){&scoring, pairs, 8, false}, arena) && !needed_no_tiles();
}

/* A seq that just enters a bin, alone in it, needs the most room for the edges of its strips. */
static bool
pairs_up_rightly(const Arena *arena)
{
	static const size_t lengths[] = {1, 63, 64, 66, 67, 127, 128, 132, 256, 264, 264, 271};
	size_t count = sizeof(lengths) / sizeof(lengths[0]);
	Scoring scoring = random_scoring(false, 3);
	Search search = random_search(&scoring, count, 1, 530, true, arena);

	for (size_t i = 0; i < count; i++)
		((Pair *) search.pairs)[i].seq =
			random_relative(search.pairs[i].query, lengths[i], 4, arena);
	return searches_rightly(&search, arena) && needed_no_tiles();
}

/* A genome among short rows, and then one that reads share, with rounds of a few windows each. */
static bool
windows_are_right(int32_t limit, const Arena *arena)
{
	Scoring scoring = {limit / 10, limit / 20, .highest = limit / 10, .lowest = -limit / 10,
	                   .mode = sample_mode};
	Pair thin = thin_pair(&scoring, 1, arena);
	Pair rows[] = {{subsequence(thin.seq, 0, 40), thin.query}, thin};
	Pair reads[] = {{subsequence(thin.seq, 20000, 12), thin.seq},
	                {subsequence(thin.seq, 9, 5), thin.seq}};
	GpuInfo *info = (GpuInfo *) gpu_info();
	uint64_t memory_bytes = info->memory_bytes;
	bool is_right = searches_rightly(&(Search){&scoring, rows, 2, false}, arena);

	while (slice_bytes() > LONG_TEXT)
		info->memory_bytes /= 2;
	is_right &= is_quick() || searches_rightly(&(Search){&scoring, reads, 2, false}, arena);
	info->memory_bytes = memory_bytes;
	return is_right;
}

/* Scores that are past a byte take another kernel, where there is a query for each row. */
static bool
large_matrix_is_right(const Arena *arena)
{
	Scoring scoring = random_scoring(true, 5);
	Search search = random_search(&scoring, 20, 40, 40, false, arena);

	scoring.lowest = scoring.matrix[1][2] = INT8_MIN - 1;
	return searches_rightly(&search, arena) && needed_no_tiles();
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
	ok(large_matrix_is_right(arena), "%s: a matrix of larger scores", format);
	ok(pairs_up_rightly(arena), "%s: lengths at the edges of the bins", format);
	ok(windows_are_right(limit, arena), "%s: windows, some of which overflow", format);
	ok(searches_rightly(&search, arena) && needed_no_tiles(), "%s: penalties past 16 bits", format);
	ok(overflows_rightly(limit / 31, 31, arena) && overflows_rightly(limit / 89, 89, arena),
	   "%s: scores around %d are redone in 32 bits", format, limit);
}

static void
test_mode(const char *format, int32_t limit, const Arena *arena)
{
	const char *mode = mode_names[sample_mode];
	Scoring scoring = random_scoring(true, 5);
	Search search = with_sides_swapped(random_search(&scoring, 20, 40, 40, true, arena), arena);
	bool right = large_matrix_is_right(arena);

	for (int i = 0; i < 4; i++)
		right = right && rows_are_right(i / 2, i % 2, arena);
	ok(right, "%s, %s: each source of gains", mode, format);
	ok(searches_rightly(&search, arena), "%s, %s: a shared seq", mode, format);
	scoring.gap_open = limit / 2;
	scoring.gap_extend = limit / 40;
	ok(searches_rightly(&search, arena) && overflows_rightly(limit / 31, 31, arena),
	   "%s, %s: biases and scores around %d are redone in 32 bits", mode, format, limit);
	scoring = (Scoring){limit, limit / 2, .lowest = -1, .mode = sample_mode};
	ok(searches_rightly(&search, arena), "%s, %s: also where nothing gains", mode, format);
	if (sample_mode == ALIGN_INFIX && !is_quick())
		ok(windows_are_right(limit / 4, arena), "%s, %s: windows", mode, format);
}

static bool
tiles_are_right(size_t step, const Arena *arena)
{
	static const size_t sides[] = {1,   7,   8,   9,   224, 225, 226, 255, 256,
	                               257, 286, 287, 288, 512, 513, 574, 575, 900};
	const size_t count = sizeof(sides) / sizeof(sides[0]);
	int32_t large = sample_mode == ALIGN_LOCAL ? 1000000 : 300000;
	bool right = true;

	for (size_t round = sample_mode % 2; right && round < (is_quick() ? 2 : 2 * count);
	     round += step)
	{
		Scoring scoring = random_scoring(round % 2, round % 3 == 0 ? large : 2);
		Search search =
			random_search(&scoring, 1 + round % 3, sides[count - 1 - round / 2],
		                  sides[(round * 7 + count - 1) % count], round % 5 == 0, arena);

		search.wants_ends = true;
		right = searches_rightly(&search, arena);
	}
	return right;
}

static void
test_tiles(const Arena *arena)
{
	ok(tiles_are_right(1, arena), "best cells, in pairs that end around each edge of a tile");

	Scoring scoring = random_scoring(false, 3);
	Pair mixed[4];

	for (size_t i = 0; i < 4; i++)
	{
		mixed[i].query = random_sequence(i == 2 ? 16400 : 270, 9, 1, arena);
		mixed[i].seq = random_relative(mixed[i].query, 60, 9, arena);
	}
	ok(searches_rightly(&(Search){&scoring, mixed, 4, false}, arena),
	   "a long pair among the others");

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
	ok(searches_rightly(&crowd, arena) && gpu_last_run.steps > 3,
	   "more pairs than one round takes");
}

static void
test_bad_requests(const Arena *arena)
{
	Scoring scoring = random_scoring(true, 3);
	int refused = 0;

	for (int flaw = 0; flaw < 10; flaw++)
	{
		Search search = random_search(&scoring, 3, 20, 20, false, arena);

		search.wants_ends = true;

		JobInput input = job_of(&search, SPELL_PLAINLY, arena);
		AlignProgram *program = program_of(&input);

		input.program.length -= flaw == 0;
		input.columns[1].rows = flaw == 1 ? 2 : flaw == 2 ? 0 : 3;
		input.output_capacity -= flaw == 3;
		program->character_lengths[9] = flaw == 4 ? 0 : flaw == 5 ? MAX_CHARACTER_BYTES + 1 : 1;
		program->scoring.symbol_of['A'] = flaw == 6 ? MATRIX_SYMBOLS : 1;
		program->scoring.gap_open = flaw == 7 ? INT32_MIN : scoring.gap_open;
		program->scoring.matrix[1][2] = flaw == 8 ? INT32_MAX : 0;
		program->scoring.mode = flaw == 9 ? ALIGN_MODES : ALIGN_LOCAL;
		refused += gpu_run(&align_family, &input, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 10, "damaged requests are refused");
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
	for (sample_mode = ALIGN_GLOBAL; sample_mode < ALIGN_MODES; sample_mode++)
	{
		((GpuInfo *) gpu_info())->compute_capability = 80;
		test_mode("fp16", 2047, &arena);
		((GpuInfo *) gpu_info())->compute_capability = 90;
		test_mode("DPX", INT16_MAX, &arena);
		ok(tiles_are_right(5, &arena), "%s: ends, around the edges of tiles",
		   mode_names[sample_mode]);
	}
	malloc_arena_destroy(&arena);
	return done_testing();
}
