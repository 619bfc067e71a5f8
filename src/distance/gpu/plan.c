/*
 * A thread takes each short pair, straight from the raw text, and marks the others for
 * long_pairs.c. The host knows each column's longest row. So where no pair can be long, it queues
 * the sink at once, and the job waits only for that.
 */
#include "distance/gpu/plan.h"
#include "diff/gpu/plan.h"

/* For each multiprocessor. */
#define PAIR_BLOCKS 16

/* Fewer threads run if their carries would take more. */
#define MAX_CARRY_BYTES ((size_t) 1 << 26)

/* The words are calculated to take 15 ms, which leaves room for idle lanes and wide characters. */
DistanceTuning distance_tuning = {
	.words_per_step = 1 << 25,
	.pairs_per_list = 1 << 14,
	.decoded_bytes = 1 << 26,
};

typedef struct Kernels
{
	const char *from_constant;
	const char *of_bytes;
	const char *of_characters;
} Kernels;

static const Kernels levenshtein_kernels = {"distance_from_constant", "distance_of_bytes",
                                            "distance_of_characters"};
static const Kernels osa_kernels = {"distance_osa_from_constant", "distance_osa_of_bytes",
                                    "distance_osa_of_characters"};
static const Kernels part_kernels = {"distance_part_from_constant", "distance_part_of_bytes",
                                     "distance_part_of_characters"};

typedef struct DistancePlan
{
	ShortLaunch launch;
	uint32_t longest[SIDES];
	const Kernels *kernels;
	bool has_constant; /* whose masks a block can keep; it is then the old side */
	size_t blocks;
	LongPairs *long_pairs; /* NULL if there can be none */
} DistancePlan;

/* A row outside the sink's bounds needs no exact number, unless the cell limits may refuse it. */
static DistanceLimits
narrow_limits(DistanceLimits limits, const uint32_t longest[SIDES], Bounds bounds)
{
	size_t bytes = (size_t) longest[OLD] + longest[NEW];
	size_t cap = distance_cap(limits, longest[OLD], longest[NEW], bytes);

	if (cap == smaller(limits.max_distance, bytes) && bounds.high >= 0)
		limits.max_distance = lesser(limits.max_distance, bounds.high);
	return limits;
}

/* So many steps share the short pairs. Their groups alternate, so long rows are spread evenly. */
static uint32_t
count_slices(const GpuColumn *columns[SIDES], uint32_t count)
{
	double words =
		(double) divide_up(smaller(columns[OLD]->longest, columns[NEW]->longest) + 1, WORD_COLUMNS);
	double bytes = 0;

	for (int side = OLD; side < SIDES; side++)
		bytes += (double) columns[side]->bytes * count / columns[side]->device.rows;

	double most = (double) count * MAX_SHORT_WORDS;
	size_t work = (size_t) (words * bytes < most ? words * bytes : most);

	return (uint32_t) divide_up(work, distance_tuning.words_per_step * gpu_info()->multiprocessors);
}

static void
size_grid(GpuJob *job, DistancePlan *plan)
{
	size_t count = divide_up(plan->launch.pairs.count, plan->launch.slices);
	size_t multiprocessors = gpu_info()->multiprocessors;

	if (plan->has_constant)
	{
		plan->blocks =
			smaller(divide_up(count, CONSTANT_THREADS), multiprocessors * CONSTANT_BLOCKS);
		return;
	}
	plan->blocks = smaller(divide_up(count, DIFF_WARP), multiprocessors * PAIR_BLOCKS);
	if (column_bytes(plan->launch.measure, plan->longest[OLD], plan->longest[NEW]) <= WORD_COLUMNS)
		return;

	/* Only a pair of two strips or more has carries. */
	size_t rows = smaller(larger(plan->longest[OLD], plan->longest[NEW]), MAX_SHORT_WORDS / 2);
	size_t word = plan->launch.measure == MEASURE_OSA ? sizeof(uint64_t) : sizeof(uint32_t);
	size_t block_bytes = divide_up(rows, PACKED_UNIT) * DIFF_WARP * word;

	plan->blocks = smaller(plan->blocks, MAX_CARRY_BYTES / block_bytes);
	plan->launch.carries = gpu_allocate(job, plan->blocks * block_bytes);
}

static bool
is_small_constant(const GpuColumn *column)
{
	return column->device.rows == 1 && column->longest <= MAX_CONSTANT_WORDS * WORD_COLUMNS;
}

/* Returns false if the request makes no sense. */
static bool
begin(GpuJob *job, DistancePlan *plan)
{
	const DistanceRequest *request = (const DistanceRequest *) job->program.data;
	DevicePairs *pairs = &plan->launch.pairs;

	if (job->program.length != sizeof(DistanceRequest) || request->limits.max_distance < 0 ||
	    request->measure >= MEASURES ||
	    (request->measure == MEASURE_SIMILARITY && request->limits.max_distance != INT32_MAX) ||
	    !(request->limits.max_cells >= 0 && request->limits.spare_cells >= 0) ||
	    !gpu_pairs(job, &request->encoding, pairs))
		return false;

	const GpuColumn *given[SIDES] = {gpu_column(job, OLD), gpu_column(job, NEW)};
	int first = finds_part(request->measure) || is_small_constant(given[NEW]) ? NEW : OLD;
	const GpuColumn *columns[SIDES] = {given[first], given[!first]};

	for (int side = OLD; side < SIDES; side++)
	{
		pairs->columns[side] = columns[side]->device;
		plan->longest[side] = columns[side]->longest;
	}
	plan->launch.numbers = gpu_allocate(job, pairs->count * sizeof(int32_t));
	plan->launch.measure = request->measure;
	plan->launch.limits = request->measure == MEASURE_SIMILARITY || finds_part(request->measure)
	                          ? request->limits
	                          : narrow_limits(request->limits, plan->longest, job->sink.bounds);
	plan->kernels = finds_part(request->measure)      ? &part_kernels
	                : request->measure == MEASURE_OSA ? &osa_kernels
	                                                  : &levenshtein_kernels;
	plan->launch.max_pair_bytes = distance_tuning.decoded_bytes;
	plan->launch.slices = count_slices(columns, pairs->count);
	plan->has_constant = is_small_constant(columns[OLD]);
	size_grid(job, plan);
	if (!is_short_pair(request->measure, plan->longest[OLD], plan->longest[NEW]))
		plan->long_pairs = long_pairs_begin(job, &plan->launch);
	return true;
}

static void
launch_slice(GpuJob *job, const DistancePlan *plan)
{
	if (plan->has_constant)
	{
		size_t words = larger(divide_up(plan->longest[OLD], WORD_COLUMNS), 1);
		size_t mask_bytes = words * sizeof(uint64_t[CONSTANT_WORD_MASKS]);

		gpu_launch(job, plan->kernels->from_constant,
		           (GpuGrid){plan->blocks, CONSTANT_THREADS, mask_bytes}, &plan->launch);
		return;
	}

	/* Wide characters take four times the shared memory, so their pairs have their own launch. */
	gpu_launch(job, plan->kernels->of_bytes,
	           (GpuGrid){plan->blocks, DIFF_WARP, digit_masks_size(BYTE_DIGITS)}, &plan->launch);
	if (plan->launch.pairs.character_lengths != NULL)
		gpu_launch(job, plan->kernels->of_characters,
		           (GpuGrid){plan->blocks, DIFF_WARP, digit_masks_size(TOKEN_DIGITS)},
		           &plan->launch);
}

static bool
step(GpuJob *job)
{
	DistancePlan *plan = job->state;
	ShortLaunch *launch = &plan->launch;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed distance request");
	if (launch->slice < launch->slices)
	{
		launch_slice(job, plan);
		if (++launch->slice < launch->slices)
			return false;
	}
	if (plan->long_pairs != NULL && !long_pairs_advance(job, plan->long_pairs))
		return false;
	gpu_sink(job, launch->numbers, launch->pairs.count);
	return true;
}

const GpuFamily distance_family = {"distance", sizeof(DistancePlan), step, distance_self_check};
