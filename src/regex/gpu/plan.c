#include <stdio.h>

#include "device/compact.h"
#include "regex/gpu/machine.h"
#include "regex/gpu/plan.h"

/* A chunk of several rows evens out a warp's lanes, but a small batch must still fill the card. */
#define MIN_CHUNK_BYTES 256
#define THREADS_PER_MULTIPROCESSOR 2048

typedef struct RegexJob
{
	RegexPlan regex;
	Compaction compaction;
	uint32_t matches;
} RegexJob;

bool
regex_plan_machine(GpuJob *job, RegexPlan *plan, Span program)
{
	if (!machine_is_valid(program))
		return false;
	plan->engine = machine_upload(job, (const Machine *) program.data, &plan->launch);
	return true;
}

static void
launch(GpuJob *job, const RegexPlan *plan, const char *rows, size_t blocks)
{
	char kernel[KERNEL_NAME_SIZE];

	(void) snprintf(kernel, sizeof(kernel), "regex_%s_%s", plan->engine, rows);
	gpu_launch(job, kernel, (GpuGrid){blocks, REGEX_THREADS, plan->launch.shared_bytes},
	           &plan->launch);
}

void
regex_plan_long_rows(GpuJob *job, RegexPlan *plan, const LongRow *rows, uint32_t count,
                     size_t bytes)
{
	if (count == 0)
		return;
	plan->launch.long_rows = gpu_upload(job, rows, count * sizeof(LongRow));
	plan->launch.unfinished = gpu_allocate(job, sizeof(uint32_t));
	plan->long_rows = count;
	plan->unfinished = true;

	/* Each round reads at least a unit, so only a faulty GPU could need more. */
	plan->most_rounds = bytes / PACKED_UNIT;
}

uint32_t
regex_chunk_bytes(size_t bytes)
{
	size_t threads = (size_t) gpu_info()->multiprocessors * THREADS_PER_MULTIPROCESSOR;

	return (uint32_t) smaller(larger(bytes / threads, MIN_CHUNK_BYTES), LONG_ROW_BYTES);
}

void
regex_search_short_rows(GpuJob *job, const RegexPlan *plan, size_t blocks)
{
	launch(job, plan, "rows", blocks);
}

bool
regex_search_long_rows(GpuJob *job, RegexPlan *plan)
{
	if (!plan->unfinished)
		return false;
	if ((size_t) job->steps * plan->launch.rounds > plan->most_rounds)
		return gpu_reject(job, "the GPU made no progress in a long row");
	gpu_fill(job, plan->launch.unfinished, 0, sizeof(uint32_t));
	launch(job, plan, "long", plan->long_rows);
	gpu_download(job, &plan->unfinished, plan->launch.unfinished, sizeof(uint32_t));
	return true;
}

static void
start_search(GpuJob *job, RegexPlan *plan)
{
	const PackedColumn *column = &job->columns[0];
	size_t most = column->size / LONG_ROW_BYTES;
	LongRow *long_rows = arena_allocate(&job->arena, most, sizeof(LongRow));
	uint32_t count = 0;

	plan->launch.column = gpu_upload_column(job, column);
	plan->launch.chunk_bytes = regex_chunk_bytes(column->size);

	/* Room for a row in each unit, so that stray NULs cannot make a kernel overrun it. */
	plan->launch.matched = gpu_allocate(job, column->size / PACKED_UNIT);
	for (uint32_t row = 0; row < column->rows && count < most; row++)
		if (packed_length(column->ends, row) > LONG_ROW_BYTES)
			long_rows[count++] = (LongRow){.row = row};
	regex_plan_long_rows(job, plan, long_rows, count, column->size);

	/* Missing NULs would leave flags unwritten, to show what an earlier job left there. */
	gpu_fill(job, plan->launch.matched, 0, column->rows);
	regex_search_short_rows(
		job, plan, divide_up(column->size, (size_t) plan->launch.chunk_bytes * REGEX_THREADS));
}

static bool
step(GpuJob *job)
{
	RegexJob *plan = job->state;
	uint32_t rows = job->columns[0].rows;

	if (job->steps == 0)
	{
		if (rows == 0 || job->output_capacity < rows * sizeof(uint32_t) ||
		    !regex_plan_machine(job, &plan->regex, job->program))
			return gpu_reject(job, "malformed regex request");
		start_search(job, &plan->regex);
	}
	if (regex_search_long_rows(job, &plan->regex))
		return false;
	if (plan->compaction.rows == 0)
	{
		plan->compaction = gpu_compact(job, plan->regex.launch.matched, rows);
		gpu_download(job, &plan->matches, plan->compaction.count, sizeof(uint32_t));
		return false;
	}
	if (plan->matches > rows)
		return gpu_reject(job, "the GPU found more matches than rows");
	job->output_size = plan->matches * sizeof(uint32_t);
	gpu_download(job, job->output, plan->compaction.numbers, job->output_size);
	return true;
}

const GpuFamily regex_family = {"regex", sizeof(RegexJob), step, regex_self_check};
