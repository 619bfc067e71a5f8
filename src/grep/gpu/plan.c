#include <stdio.h>

#include "grep/gpu/launch.h"
#include "grep/gpu/plan.h"
#include "regex/gpu/machine.h"

/* The text that one block of a compaction covers. */
#define BLOCK_BYTES ((size_t) COMPACT_THREADS * 32)

/* For a machine of weight 1, calculated to take some 20 ms even if the lines are uneven. */
#define STEP_BYTES_PER_MULTIPROCESSOR ((size_t) 8 << 20)

/* Only the card knows the lines. If they are longer, blocks idle, and if shorter, take turns. */
#define SHORT_LINE_BYTES 32

typedef struct GrepPlan
{
	UploadedRegex regex;
	GrepLaunch launch;
} GrepPlan;

static bool
find_lines(GpuJob *job, GrepPlan *plan)
{
	const PackedColumn *text = &job->columns[0];
	GrepLaunch *launch = &plan->launch;

	if (text->rows != 1 || text->ends[0] == 0 || text->ends[0] >= INT32_MAX ||
	    !regex_upload(job, &plan->regex))
		return false;

	const GpuColumn *column = gpu_column(job, 0);
	uint32_t places = text->ends[0] + (text->text[text->ends[0] - 1] != '\n');

	if (column->device.rows != 1)
		return false;
	launch->regex = plan->regex.device;
	launch->column = column->device;
	launch->ends = gpu_compact_with(job, "grep_line_ends", column->parts[0].packed.text, places);
	launch->verdicts = gpu_allocate(job, places);
	gpu_fill(job, launch->verdicts, 0, places);
	return true;
}

static void
search_lines(GpuJob *job, GrepPlan *plan)
{
	GrepLaunch *launch = &plan->launch;
	size_t most = gpu_info()->multiprocessors * STEP_BYTES_PER_MULTIPROCESSOR / plan->regex.weight;
	char kernel[KERNEL_NAME_SIZE];

	launch->first_block = launch->last_block;
	launch->last_block =
		smaller(launch->first_block + divide_up(most, BLOCK_BYTES), launch->ends.blocks);

	size_t lines = (launch->last_block - launch->first_block) * BLOCK_BYTES / SHORT_LINE_BYTES;

	(void) snprintf(kernel, sizeof(kernel), "grep_%s", plan->regex.engine);
	gpu_launch(
		job, kernel,
		(GpuGrid){divide_up(lines, REGEX_THREADS), REGEX_THREADS, launch->regex.shared_bytes},
		launch);
}

static void
list_hits(GpuJob *job, GrepLaunch *launch)
{
	launch->hits = gpu_ballot(job, launch->verdicts, launch->ends.rows);
	launch->room = smaller(gpu_answer_room(job), launch->ends.rows);
	launch->output = gpu_allocate(job, sink_output_size(gpu_answer_room(job)));
	gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &launch->hits);
	gpu_launch(job, "grep_list", (GpuGrid){launch->hits.blocks, COMPACT_THREADS, 0}, launch);
	gpu_send_answers(job, launch->output);
}

static bool
step(GpuJob *job)
{
	GrepPlan *plan = job->state;

	if (job->steps == 0 && !find_lines(job, plan))
		return gpu_reject(job, "malformed grep request");
	search_lines(job, plan);
	if (plan->launch.last_block < plan->launch.ends.blocks)
		return false;
	list_hits(job, &plan->launch);
	return true;
}

const GpuFamily grep_family = {"grep", sizeof(GrepPlan), step, grep_self_check};
