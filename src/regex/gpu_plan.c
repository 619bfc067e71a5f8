#include <stdio.h>

#include "device/compact.h"
#include "regex/gpu_machine.h"
#include "regex/gpu_plan.h"
#include "regex/launch.h"

/* A chunk of several rows evens out a warp's lanes, but a small batch must still fill the card. */
#define LEAST_CHUNK_BYTES 256
#define THREADS_PER_MULTIPROCESSOR 2048

#define KERNEL_NAME_SIZE 32

typedef struct Plan
{
	RegexLaunch launch;
	const char *engine; /* as in the kernels' names */
	uint32_t long_rows;
	uint32_t unfinished;
	Compaction compaction;
	uint32_t matches;
} Plan;

static void
launch(GpuJob *job, const Plan *plan, const char *rows, size_t blocks)
{
	char kernel[KERNEL_NAME_SIZE];

	(void) snprintf(kernel, sizeof(kernel), "regex_%s_%s", plan->engine, rows);
	gpu_launch(job, kernel, (GpuGrid){blocks, REGEX_THREADS, plan->launch.shared_bytes},
	           &plan->launch);
}

static void
list_long_rows(GpuJob *job, Plan *plan)
{
	const PackedColumn *column = &job->columns[0];
	size_t most = column->size / LONG_ROW_BYTES;
	LongRow *long_rows = host_allocate(&job->host, most, sizeof(LongRow));

	for (uint32_t row = 0; row < column->rows && plan->long_rows < most; row++)
		if (packed_length(column->ends, row) > LONG_ROW_BYTES)
			long_rows[plan->long_rows++] = (LongRow){.row = row};
	if (plan->long_rows == 0)
		return;
	plan->launch.long_rows = gpu_upload(job, long_rows, plan->long_rows * sizeof(LongRow));
	plan->launch.unfinished = gpu_allocate(job, sizeof(uint32_t));
	plan->unfinished = true;
}

static void
search_short_rows(GpuJob *job, Plan *plan)
{
	const PackedColumn *column = &job->columns[0];
	size_t threads = (size_t) gpu_info()->multiprocessors * THREADS_PER_MULTIPROCESSOR;
	size_t chunk = smaller(larger(column->size / threads, LEAST_CHUNK_BYTES), LONG_ROW_BYTES);

	plan->launch.chunk_bytes = (uint32_t) chunk;
	launch(job, plan, "rows", divide_up(column->size, chunk * REGEX_THREADS));
}

static bool
step(GpuJob *job)
{
	Plan *plan = job->state;
	uint32_t rows = job->columns[0].rows;

	if (job->steps == 0)
	{
		if (rows == 0 || job->output_capacity < rows * sizeof(uint32_t) ||
		    !machine_is_valid(job->program))
			return gpu_reject(job, "malformed regex request");
		plan->engine = machine_upload(job, (const Machine *) job->program.data, &plan->launch);
		plan->launch.column = gpu_upload_column(job, &job->columns[0]);

		/* Room for a row in each unit, so that stray NULs cannot make a kernel overrun it. */
		plan->launch.matched = gpu_allocate(job, job->columns[0].size / PACKED_UNIT);

		/* Missing NULs would leave flags unwritten, to show what an earlier job left there. */
		gpu_fill(job, plan->launch.matched, 0, rows);
		list_long_rows(job, plan);
		search_short_rows(job, plan);
	}
	if (plan->unfinished)
	{
		/* Each round reads at least a unit, so only a faulty GPU could keep this going for ever. */
		if ((size_t) job->steps * plan->launch.rounds > job->columns[0].size / PACKED_UNIT)
			return gpu_reject(job, "the GPU made no progress in a long row");
		gpu_fill(job, plan->launch.unfinished, 0, sizeof(uint32_t));
		launch(job, plan, "long", plan->long_rows);
		gpu_download(job, &plan->unfinished, plan->launch.unfinished, sizeof(uint32_t));
		return false;
	}
	if (plan->compaction.rows == 0)
	{
		plan->compaction = gpu_compact(job, plan->launch.matched, rows);
		gpu_download(job, &plan->matches, plan->compaction.count, sizeof(uint32_t));
		return false;
	}
	if (plan->matches > rows)
		return gpu_reject(job, "the GPU found more matches than rows");
	job->output_size = plan->matches * sizeof(uint32_t);
	gpu_download(job, job->output, plan->compaction.numbers, job->output_size);
	return true;
}

const GpuFamily regex_family = {"regex", sizeof(Plan), step, regex_self_check};
