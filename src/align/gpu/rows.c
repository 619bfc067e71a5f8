/*
 * The launch plan for cuda/align_sort.cu and cuda/align_rows.cu. It never learns how the pairs were
 * sorted, so it sizes memory and grids for the worst that their total and longest lengths allow.
 */
#include <stdio.h>

#include "align/gpu/plan.h"

#define FP16_LIMIT 2047

/* The cells for each multiprocessor in a step: calculated as 10 ms on the slowest. */
#define STEP_CELLS 1e8

/* Warps that a multiprocessor runs as fast as one, calculated from its issue rate. */
#define PARALLEL_WARPS 4

/* What a launch, and a warp's start in it, are reckoned to cost in steps of the inner loop. */
#define LAUNCH_STEPS 32
#define START_STEPS 4

/* And each group's edges, which lie in cache lines of their own: 2 of a step's 64 memory cycles. */
#define EDGE_STEPS (1.0 / 32)

#define SAMPLED_QUERIES 8

struct RowsStage
{
	RowsLaunch launch;
	char kernel[KERNEL_NAME_SIZE];
	size_t shared_bytes;
	DevicePairs pairs;
	size_t most_duos;

	struct
	{
		Scratch bins, ranks, duos, duo_count, edges;
	} room;
};

/*
 * DPX is native on 9.x and 10.x. 12.x takes two or three instructions for each, but still works on
 * both halves at once. 11.0 takes a dozen, so it and cards yet unknown use half-precision floats.
 */
static bool
has_dpx(void)
{
	int major = gpu_info()->compute_capability / 10;

	return major == 9 || major == 10 || major == 12;
}

/* The highest score that the kernels can hold. */
static int32_t
score_limit(void)
{
	return has_dpx() ? INT16_MAX : FP16_LIMIT;
}

/*
 * A sum can only have passed the limit if some cell came within one gain of it. Even with no gains,
 * one value must be left to stand for a bias that is too high.
 */
int32_t
rows_most_exact(const AlignProgram *program)
{
	int32_t highest = program->scoring.highest > 0 ? program->scoring.highest : 1;

	return program->wants_ends || highest > score_limit() / 2 ? 0 : score_limit() - highest;
}

/* A penalty beyond the limit takes any score to 0, just as one at the limit does. */
static uint16_t
narrow(int32_t score)
{
	if (score < -score_limit())
		score = -score_limit();
	return (uint16_t) (has_dpx() || score >= 0 ? score : 0x8000 | -score);
}

static uint32_t
in_both_halves(int32_t score)
{
	return narrow(score) * UINT32_C(0x10001);
}

static size_t
own_profile_bytes(uint32_t symbols)
{
	return (size_t) symbols * 2 * ROWS_LANE_COLUMNS * ALIGN_THREADS;
}

/* For ByOwnProfile, if the scores fit in bytes, and a multiprocessor has room for two blocks. */
static void
offer_own_profiles(const GpuSearch *search, RowsLaunch *launch)
{
	const Scoring *scoring = &search->program.scoring;
	uint32_t symbols = MATRIX_SYMBOLS;

	while (symbols > 1 && memcmp(scoring->matrix[symbols - 2], scoring->matrix[UNKNOWN_SYMBOL],
	                             sizeof(scoring->matrix[0])) == 0)
		symbols--;
	symbols = round_up(symbols, 4);
	if (!has_dpx() || scoring->highest > INT8_MAX || scoring->lowest < INT8_MIN ||
	    2 * own_profile_bytes(symbols) > (size_t) gpu_info()->shared_bytes)
		return;

	size_t entries = (size_t) MATRIX_SYMBOLS * MATRIX_SYMBOLS;
	int8_t *against = arena_allocate(&search->job->arena, entries, 1);

	for (size_t i = 0; i < entries; i++)
		against[i] = (int8_t) scoring->matrix[i % MATRIX_SYMBOLS][i / MATRIX_SYMBOLS];
	launch->against = gpu_upload(search->job, against, entries);
	launch->profile_symbols = symbols;
}

RowsStage *
rows_create(const GpuSearch *search)
{
	const Scoring *scoring = &search->program.scoring;
	RowsStage *stage = arena_zeroed(&search->job->arena, 1, sizeof(RowsStage));
	size_t entries = (size_t) MATRIX_SYMBOLS * MATRIX_SYMBOLS;

	stage->launch.open = in_both_halves(-scoring->gap_open);
	stage->launch.extend = in_both_halves(-scoring->gap_extend);
	stage->launch.match = in_both_halves(scoring->highest);
	stage->launch.mismatch = in_both_halves(scoring->lowest);
	stage->launch.scoring = &search->on_device->scoring;
	stage->launch.most_exact = rows_most_exact(&search->program);
	if (!scoring->has_matrix || stage->launch.most_exact == 0)
		return stage;

	uint16_t *matrix = arena_allocate(&search->job->arena, entries, sizeof(uint16_t));

	for (size_t i = 0; i < entries; i++)
		matrix[i] = narrow(scoring->matrix[i / MATRIX_SYMBOLS][i % MATRIX_SYMBOLS]);
	stage->launch.matrix = gpu_upload(search->job, matrix, entries * sizeof(uint16_t));
	return stage;
}

/* Of a launch over seqs of that total length. */
static double
share_of_step(uint32_t lanes, uint64_t rows)
{
	return (double) (rows * lanes * ROWS_LANE_COLUMNS) / gpu_info()->multiprocessors / STEP_CELLS;
}

/* The queries' lengths are taken to be spread evenly around their mean. */
static double
mean_strips(const DevicePairs *pairs, size_t columns)
{
	size_t mean = divide_up(pairs->queries.total, pairs->count);
	size_t spread = smaller(mean - 1, pairs->queries.longest - mean);
	size_t strips = 0;

	for (size_t i = 0; i < SAMPLED_QUERIES; i++)
		strips += divide_up(mean - spread + (2 * i + 1) * spread / SAMPLED_QUERIES, columns);
	return (double) strips / SAMPLED_QUERIES;
}

/*
 * Narrow groups waste fewer columns and fewer steps on their slant, but take more launches, each
 * of which lasts at least as long as its longest duo. And one launch must fit in a step.
 */
static uint32_t
choose_group_lanes(const DevicePairs *pairs)
{
	double parallel = (double) gpu_info()->multiprocessors * PARALLEL_WARPS;
	double least_time = 0;
	uint32_t chosen = 0;

	for (uint32_t lanes = 1; lanes <= WARP_LANES; lanes++)
	{
		if (lanes > 1 && share_of_step(lanes, pairs->seqs.total) > 1)
			break;

		uint32_t groups = WARP_LANES / lanes;
		size_t columns = (size_t) lanes * ROWS_LANE_COLUMNS;
		size_t slant = lanes + START_STEPS;
		double strips = mean_strips(pairs, columns);
		double steps = (double) (pairs->seqs.total + pairs->count * slant) / 2;
		size_t longest = divide_up(pairs->queries.longest, columns) *
		                 (pairs->seqs.longest + slant + LAUNCH_STEPS);
		double time =
			steps * (strips / groups + (strips - 1) * EDGE_STEPS) / parallel + (double) longest;

		if (chosen == 0 || time < least_time)
		{
			least_time = time;
			chosen = lanes;
		}
	}
	return chosen;
}

/* A duo has an edge for each row of the longest seq that its bin could have. */
static size_t
most_edges(Lengths seqs, size_t bin_count)
{
	size_t odd_ones = smaller(seqs.total, bin_count * seqs.longest);
	size_t rows = divide_up(seqs.total + odd_ones, 2);

	return rows + (rows >> SEQ_PRECISION);
}

static void
make_duos(GpuJob *job, RowsStage *stage)
{
	const DevicePairs *pairs = &stage->pairs;
	RowsLaunch *launch = &stage->launch;
	uint32_t columns = launch->group_lanes * ROWS_LANE_COLUMNS;
	GpuGrid all = {divide_up(pairs->count, ALIGN_THREADS), ALIGN_THREADS};
	SortLaunch sort = {
		.pairs = pairs->pairs,
		.scores = pairs->scores,
		.count = pairs->count,
		.longest_seq = pairs->seqs.longest,
		.longest_query = pairs->queries.longest,
		.strip_columns = pairs->share_query ? pairs->queries.longest : columns,
		.seq_bins = length_bin(pairs->seqs.longest, SEQ_PRECISION) + 1,
	};
	uint32_t last_strip = (sort.longest_query - 1) / sort.strip_columns;

	sort.bin_count = (length_bin(last_strip, STRIP_PRECISION) + 1) * sort.seq_bins;
	stage->most_duos = smaller(sort.count, (sort.count + sort.bin_count) / 2);

	size_t edges = sort.longest_query > columns ? most_edges(pairs->seqs, sort.bin_count) : 0;

	sort.bins = scratch_on_device(job, &stage->room.bins, sort.bin_count * sizeof(Bin));
	sort.ranks = scratch_on_device(job, &stage->room.ranks, sort.count * sizeof(uint32_t));
	sort.duos = scratch_on_device(job, &stage->room.duos, stage->most_duos * sizeof(Duo));
	sort.duo_count = scratch_on_device(job, &stage->room.duo_count, sizeof(uint32_t));
	launch->edges = scratch_on_device(job, &stage->room.edges, edges * sizeof(Edge));
	launch->duos = sort.duos;
	launch->duo_count = sort.duo_count;
	gpu_fill(job, sort.bins, 0, sort.bin_count * sizeof(Bin));
	gpu_launch(job, "align_rank_pairs", all, &sort);
	gpu_launch(job, "align_place_bins", (GpuGrid){1, ALIGN_THREADS}, &sort);
	gpu_launch(job, "align_make_duos", all, &sort);
}

/* Of those that this stage takes. */
static Lengths
suited(Lengths lengths, uint32_t count)
{
	uint32_t longest = smaller(lengths.longest, MAX_ROWS_SIDE);

	return (Lengths){smaller(lengths.total, (uint64_t) count * longest), longest};
}

static void
choose_kernel(const GpuSearch *search, RowsStage *stage, bool shares_query)
{
	const Scoring *scoring = &search->program.scoring;
	RowsLaunch *launch = &stage->launch;

	if (scoring->has_matrix && !shares_query && launch->against == NULL)
		offer_own_profiles(search, launch);
	stage->shared_bytes = shares_query ? 0 : own_profile_bytes(launch->profile_symbols);

	const char *source = !scoring->has_matrix      ? "equality"
	                     : shares_query            ? "profile"
	                     : launch->against != NULL ? "own_profile"
	                                               : "matrix";

	(void) snprintf(stage->kernel, sizeof(stage->kernel), "align_%s_%s%s", source,
	                has_dpx() ? "dpx" : "fp16", scoring->mode == ALIGN_LOCAL ? "" : "_borders");
}

void
rows_begin(const GpuSearch *search, RowsStage *stage, DevicePairs pairs)
{
	choose_kernel(search, stage, pairs.share_query);
	pairs.seqs = suited(pairs.seqs, pairs.count);
	pairs.queries = suited(pairs.queries, pairs.count);
	stage->pairs = pairs;
	stage->most_duos = 0;
	if (pairs.seqs.total == 0 || pairs.queries.total == 0)
		return;
	stage->launch.pairs = pairs.pairs;
	stage->launch.scores = pairs.scores;
	stage->launch.first_column = 0;
	stage->launch.group_lanes = choose_group_lanes(&pairs);
	make_duos(search->job, stage);
}

bool
rows_step(GpuSearch *search, RowsStage *stage)
{
	const DevicePairs *pairs = &stage->pairs;
	RowsLaunch *launch = &stage->launch;

	while (stage->most_duos > 0 && launch->first_column < pairs->queries.longest)
	{
		uint32_t lanes = launch->group_lanes;
		size_t duos_in_block = (size_t) ALIGN_WARPS * (WARP_LANES / lanes);

		/* In the bins that reach this strip, every query is more than half as long as that. */
		size_t duos =
			smaller(stage->most_duos, 2 * pairs->queries.total / (launch->first_column + 1));

		/* With few duos, a launch takes as long as if every multiprocessor had the first block. */
		size_t block_rows = 2 * duos_in_block * pairs->seqs.longest;
		size_t rows = larger(smaller(pairs->seqs.total, 2 * duos * pairs->seqs.longest),
		                     block_rows * gpu_info()->multiprocessors);

		if (!step_has_time(search, share_of_step(lanes, rows)))
			return false;
		gpu_launch(search->job, stage->kernel,
		           (GpuGrid){divide_up(duos, duos_in_block), ALIGN_THREADS, stage->shared_bytes},
		           launch);
		launch->first_column += lanes * ROWS_LANE_COLUMNS;
	}
	return true;
}
