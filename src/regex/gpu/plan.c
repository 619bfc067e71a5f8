/* Each step takes a stretch of the column's short rows and a group of its long ones. */
#include <stdio.h>

#include "regex/gpu/machine.h"
#include "regex/gpu/plan.h"

/* A chunk of several rows evens out a warp's lanes, but a small batch must still fill the card. */
#define MIN_CHUNK_BYTES 256
#define MAX_CHUNK_BYTES (PART_ALIGNMENT / REGEX_THREADS)
#define THREADS_PER_MULTIPROCESSOR 2048

/*
 * For a machine of weight 1, each of these is calculated to take some 20 ms: short rows at 2 GB/s
 * a multiprocessor, and rounds of 40 microseconds.
 */
#define STEP_BYTES_PER_MULTIPROCESSOR ((size_t) 40 << 20)
#define STEP_ROUNDS 512
#define LONG_ROWS_PER_MULTIPROCESSOR 4

typedef struct RegexPlan
{
	const GpuColumn *column;
	UploadedRegex regex;
	RegexLaunch launch;

	LongRow *long_rows; /* on the device */
	uint32_t long_done; /* with those of the group that is under way */
	uint32_t group;
	size_t rounds_left; /* that the group could need */
	uint32_t unfinished;
} RegexPlan;

static void
upload_long_rows(GpuJob *job, RegexPlan *plan)
{
	uint32_t count = plan->column->long_count;
	LongRow *rows = arena_allocate(&job->arena, count, sizeof(LongRow));

	for (uint32_t i = 0; i < count; i++)
		rows[i] = (LongRow){plan->column->long_rows[i].row};
	plan->long_rows = gpu_upload(job, rows, count * sizeof(LongRow));
	plan->launch.unfinished = gpu_allocate(job, sizeof(uint32_t));
	plan->launch.rounds = divide_up(STEP_ROUNDS, machine_weight((Machine *) job->program.data));
}

static bool
begin(GpuJob *job, RegexPlan *plan)
{
	const GpuColumn *column = plan->column = gpu_column(job, 0);
	RegexLaunch *launch = &plan->launch;
	size_t threads = (size_t) gpu_info()->multiprocessors * THREADS_PER_MULTIPROCESSOR;

	if (column->device.rows == 0 || !regex_upload(job, &plan->regex))
		return false;
	launch->regex = plan->regex.device;
	launch->column = column->device;

	/* Cleared, since missing NULs would leave numbers unwritten, to show an earlier job's memory.
	 */
	size_t size = (1 + (size_t) column->device.rows) * sizeof(int32_t);

	launch->numbers = gpu_allocate(job, size);
	gpu_fill(job, launch->numbers, 0, size);
	if (launch->numbers != NULL)
		launch->has_mixed = (uint32_t *) launch->numbers + column->device.rows;

	launch->chunk_bytes = MAX_CHUNK_BYTES;
	while (launch->chunk_bytes > larger(column->bytes / threads, MIN_CHUNK_BYTES))
		launch->chunk_bytes /= 2;
	if (column->long_count > 0)
		upload_long_rows(job, plan);
	return true;
}

static void
launch_blocks(GpuJob *job, const RegexPlan *plan, const char *rows, size_t blocks)
{
	char kernel[KERNEL_NAME_SIZE];

	(void) snprintf(kernel, sizeof(kernel), "regex_%s_%s", plan->regex.engine, rows);
	gpu_launch(job, kernel, (GpuGrid){blocks, REGEX_THREADS, plan->launch.regex.shared_bytes},
	           &plan->launch);
}

static void
search_short_rows(GpuJob *job, RegexPlan *plan)
{
	RegexLaunch *launch = &plan->launch;
	size_t most = gpu_info()->multiprocessors * STEP_BYTES_PER_MULTIPROCESSOR / plan->regex.weight;
	size_t block_bytes = (size_t) launch->chunk_bytes * REGEX_THREADS;
	size_t blocks =
		divide_up(smaller(launch->column.extent - launch->first_byte, most), block_bytes);

	launch_blocks(job, plan, "rows", blocks);
	if (launch->regex.non_ascii != NON_ASCII_READ)
		launch_blocks(job, plan, "mixed", blocks);
	launch->first_byte += blocks * block_bytes;
}

/* Takes as many long rows as would fit in a step if the machine never forgot its start. */
static void
next_group(RegexPlan *plan)
{
	size_t room =
		(size_t) plan->launch.rounds * gpu_info()->multiprocessors * LONG_ROWS_PER_MULTIPROCESSOR;

	plan->launch.long_rows = plan->long_rows + plan->long_done;
	plan->group = 0;
	plan->rounds_left = 0;
	for (size_t taken = 0; taken < room && plan->long_done < plan->column->long_count;
	     plan->group++)
	{
		size_t length = plan->column->long_rows[plan->long_done++].length;
		size_t rounds = length / ((size_t) ROW_PIECE_BYTES * PASSES_PER_ROUND) + 1;

		taken += smaller(rounds, plan->launch.rounds);
		plan->rounds_left = larger(plan->rounds_left, rounds);
	}
}

/* The host waits to hear whether the group is finished only if it might not be. */
static void
search_long_rows(GpuJob *job, RegexPlan *plan)
{
	gpu_fill(job, plan->launch.unfinished, 0, sizeof(uint32_t));
	launch_blocks(job, plan, "long", plan->group);
	plan->rounds_left -= smaller(plan->launch.rounds, plan->rounds_left);
	if (plan->rounds_left > 0)
		gpu_download(job, &plan->unfinished, plan->launch.unfinished, sizeof(uint32_t));
}

static bool
step(GpuJob *job)
{
	RegexPlan *plan = job->state;
	const RegexLaunch *launch = &plan->launch;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed regex request");
	if (job->error[0] != '\0')
		return true;
	if (launch->first_byte < launch->column.extent)
		search_short_rows(job, plan);
	if (plan->rounds_left == 0 || !plan->unfinished)
		next_group(plan);
	if (plan->group > 0)
		search_long_rows(job, plan);
	if (launch->first_byte < launch->column.extent || plan->rounds_left > 0 ||
	    plan->long_done < plan->column->long_count)
		return false;
	gpu_sink_with_note(job, launch->numbers, launch->column.rows, launch->regex.unknown_blocks);
	return true;
}

const GpuFamily regex_family = {"regex", sizeof(RegexPlan), step, regex_self_check};
