/* The launch plan for cuda/align_rows.cu. */
#include <stdio.h>

#include "align/gpu/plan.h"

#define DPX_CAPABILITY 90
#define FP16_LIMIT 2047

/* One warp would take too long over a longer side. Tiles spread such a pair over many. */
#define MAX_ROWS 16384
#define MAX_QUERY_COLUMNS 16384

/* Warps that a multiprocessor runs as fast as one, calculated from its issue rate. */
#define PARALLEL_WARPS 4

/* What a launch, and a warp's start in it, are reckoned to cost in steps of the inner loop. */
#define LAUNCH_STEPS 32
#define START_STEPS 4

/* And each group's edges, which lie in cache lines of their own: 2 of a step's 64 memory cycles. */
#define EDGE_STEPS (1.0 / 32)

/* A launch covers every row, so the windows of a whole genome must take narrow strips. */
#define MAX_LAUNCH_CELLS (10 * STEP_CELLS)

#define SAMPLED_DUOS 128

struct RowsStage
{
	RowsLaunch launch;
	char kernel[KERNEL_NAME_SIZE];
	bool has_dpx;
	int32_t limit; /* the highest score that the kernel can hold */

	uint32_t *numbers; /* of its pairs, longest first */
	size_t count;
	Duo *duos;
	uint32_t edge_count;
	uint32_t *scores; /* set once their download is queued */
};

/* A penalty beyond the limit takes any score to 0, just as one at the limit does. */
static uint16_t
narrow(const RowsStage *stage, int32_t score)
{
	if (score < -stage->limit)
		score = -stage->limit;
	return (uint16_t) (stage->has_dpx || score >= 0 ? score : 0x8000 | -score);
}

static uint32_t
in_both_halves(const RowsStage *stage, int32_t score)
{
	return narrow(stage, score) * UINT32_C(0x10001);
}

static void
plan_scoring(const GpuSearch *search, RowsStage *stage)
{
	const Scoring *scoring = search->scoring;
	const char *source = !scoring->has_matrix        ? "equality"
	                     : search->queries.rows == 1 ? "profile"
	                                                 : "matrix";
	size_t entries = (size_t) MATRIX_SYMBOLS * MATRIX_SYMBOLS;

	(void) snprintf(stage->kernel, sizeof(stage->kernel), "align_%s_%s", source,
	                stage->has_dpx ? "dpx" : "fp16");
	stage->launch.open = in_both_halves(stage, -scoring->gap_open);
	stage->launch.extend = in_both_halves(stage, -scoring->gap_extend);
	stage->launch.match = in_both_halves(stage, scoring->highest);
	stage->launch.mismatch = in_both_halves(stage, scoring->lowest);
	if (!scoring->has_matrix)
		return;

	uint16_t *matrix = arena_allocate(&search->job->arena, entries, sizeof(uint16_t));

	for (size_t i = 0; i < entries; i++)
		matrix[i] = narrow(stage, scoring->matrix[i / MATRIX_SYMBOLS][i % MATRIX_SYMBOLS]);
	stage->launch.matrix = gpu_upload(search->job, matrix, entries * sizeof(uint16_t));
}

static size_t
rows_of(const GpuSearch *search, Duo duo)
{
	return larger(search->pairs[duo.pairs[0]].seq.length, search->pairs[duo.pairs[1]].seq.length);
}

static size_t
columns_of(const GpuSearch *search, Duo duo)
{
	return larger(search->pairs[duo.pairs[0]].query.length,
	              search->pairs[duo.pairs[1]].query.length);
}

/* For each multiprocessor. */
static double
launch_cells(const RowsStage *stage, uint32_t lanes)
{
	return 2.0 * lanes * ROWS_LANE_COLUMNS * stage->edge_count / gpu_info()->multiprocessors;
}

/*
 * Narrow groups waste fewer columns and fewer steps on their slant, but take more launches, each
 * of which lasts at least as long as its longest duo.
 */
static uint32_t
choose_group_lanes(const GpuSearch *search, const RowsStage *stage)
{
	size_t stride = divide_up(stage->launch.duo_count, SAMPLED_DUOS);
	double parallel = (double) gpu_info()->multiprocessors * PARALLEL_WARPS;
	double least_time = 0;
	uint32_t chosen = 0;

	for (uint32_t lanes = 1; lanes <= WARP_LANES; lanes++)
	{
		if (lanes > 1 && launch_cells(stage, lanes) > MAX_LAUNCH_CELLS)
			break;

		uint32_t groups = WARP_LANES / lanes;
		double total = 0;
		size_t longest = 0;

		for (size_t i = 0; i < stage->launch.duo_count; i += stride)
		{
			size_t strips =
				divide_up(columns_of(search, stage->duos[i]), (size_t) lanes * ROWS_LANE_COLUMNS);
			size_t steps = rows_of(search, stage->duos[i]) + lanes + START_STEPS;

			total += (double) (stride * steps) *
			         ((double) strips / groups + (double) (strips - 1) * EDGE_STEPS);
			longest = larger(longest, strips * (steps + LAUNCH_STEPS));
		}

		double time = total / parallel + (double) longest;

		if (chosen == 0 || time < least_time)
		{
			least_time = time;
			chosen = lanes;
		}
	}
	return chosen;
}

static void
plan_duos(const GpuSearch *search, RowsStage *stage)
{
	GpuJob *job = search->job;
	RowsLaunch *launch = &stage->launch;

	pairs_sort(search->pairs, stage->numbers, stage->count, &job->arena);
	launch->duo_count = divide_up(stage->count, 2);
	stage->duos = arena_allocate(&job->arena, launch->duo_count, sizeof(Duo));
	for (size_t i = 0; i < launch->duo_count; i++)
	{
		/* An odd pair out is its own partner. */
		Duo duo = {{stage->numbers[2 * i], stage->numbers[smaller(2 * i + 1, stage->count - 1)]},
		           stage->edge_count};

		stage->duos[i] = duo;
		stage->edge_count += rows_of(search, duo);
	}
	launch->duos = gpu_upload(job, stage->duos, launch->duo_count * sizeof(Duo));
	launch->group_lanes = choose_group_lanes(search, stage);
	launch->edges = gpu_allocate(job, stage->edge_count * sizeof(Edge));
}

RowsStage *
rows_begin(GpuSearch *search, bool wants_ends)
{
	GpuJob *job = search->job;
	RowsStage *stage = arena_zeroed(&job->arena, 1, sizeof(RowsStage));
	uint32_t count = search->seqs.rows;

	stage->has_dpx = gpu_info()->compute_capability >= DPX_CAPABILITY;
	stage->limit = stage->has_dpx ? INT16_MAX : FP16_LIMIT;
	stage->numbers = arena_allocate(&job->arena, count, sizeof(uint32_t));

	/* A lone pair would have one warp here. */
	bool is_suited = !wants_ends && count > 1 && search->scoring->highest <= stage->limit / 2;

	for (uint32_t i = 0; i < count; i++)
	{
		const Pair *pair = &search->pairs[i];

		if (cells_of(pair) == 0)
			continue;
		if (is_suited && pair->seq.width == 1 && pair->seq.length <= MAX_ROWS &&
		    pair->query.length <= MAX_QUERY_COLUMNS)
			stage->numbers[stage->count++] = i;
		else
			search->hard[search->hard_count++] = i;
	}
	if (stage->count == 0)
		return stage;

	stage->launch.seqs = search->seqs;
	stage->launch.queries = search->queries;
	plan_scoring(search, stage);
	plan_duos(search, stage);
	stage->launch.scores = gpu_allocate(job, count * sizeof(uint32_t));
	gpu_fill(job, stage->launch.scores, 0, count * sizeof(uint32_t));
	return stage;
}

/* A sum can only have passed the limit if some cell came within one gain of it. */
static void
take_scores(GpuSearch *search, const RowsStage *stage)
{
	uint32_t most_exact = stage->limit - search->scoring->highest;

	for (size_t i = 0; i < stage->count; i++)
	{
		uint32_t number = stage->numbers[i];

		if (stage->scores[number] <= most_exact)
			search->hits[number].score = (int32_t) stage->scores[number];
		else
			search->hard[search->hard_count++] = number;
	}
}

bool
rows_step(GpuSearch *search, RowsStage *stage)
{
	GpuJob *job = search->job;
	RowsLaunch *launch = &stage->launch;

	if (launch->duo_count == 0)
	{
		take_scores(search, stage);
		return true;
	}

	size_t strip = (size_t) launch->group_lanes * ROWS_LANE_COLUMNS;
	size_t duos_in_block = (size_t) ALIGN_WARPS * (WARP_LANES / launch->group_lanes);

	/* With few duos, a launch takes as long as if every multiprocessor had the first one. */
	double cells =
		launch_cells(stage, launch->group_lanes) +
		2.0 * ALIGN_THREADS * ROWS_LANE_COLUMNS * (double) rows_of(search, stage->duos[0]);

	for (size_t left = (size_t) (STEP_CELLS / cells) + 1; left > 0 && launch->duo_count > 0; left--)
	{
		gpu_launch(job, stage->kernel,
		           (GpuGrid){divide_up(launch->duo_count, duos_in_block), ALIGN_THREADS}, launch);
		launch->first_column += strip;
		while (launch->duo_count > 0 &&
		       columns_of(search, stage->duos[launch->duo_count - 1]) <= launch->first_column)
			launch->duo_count--;
	}
	if (launch->duo_count == 0)
	{
		stage->scores = arena_allocate(&job->arena, search->seqs.rows, sizeof(uint32_t));
		gpu_download(job, stage->scores, launch->scores, search->seqs.rows * sizeof(uint32_t));
	}
	return false;
}
