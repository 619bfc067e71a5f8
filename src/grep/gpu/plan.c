#include <stdio.h>

#include "device/compact.h"
#include "grep/gpu/plan.h"
#include "grep/gpu/launch.h"
#include "regex/gpu/machine.h"

/* A DFA gets 512 rounds a launch, and so a million lines. Heavier machines get fewer. */
#define LINES_PER_ROUND 2048

typedef struct GrepPlan
{
	GrepLaunch launch;
	char kernel[KERNEL_NAME_SIZE];
	uint32_t lines;
} GrepPlan;

static void
find_lines(GpuJob *job, GrepPlan *plan)
{
	const PackedColumn *column = &job->columns[0];
	uint32_t length = column->ends[0];
	RegexLaunch *regex = &plan->launch.regex;

	(void) snprintf(plan->kernel, sizeof(plan->kernel), "grep_%s",
	                machine_upload(job, (const Machine *) job->program.data, regex));
	regex->column = gpu_upload_column(job, column);

	Compaction ends = gpu_compact_with(job, "grep_line_ends", regex->column.text,
	                                   length + (column->text[length - 1] != '\n'));

	plan->launch.ends = ends.numbers;
	gpu_download(job, &plan->lines, ends.count, sizeof(uint32_t));
}

static bool
step(GpuJob *job)
{
	GrepPlan *plan = job->state;
	GrepLaunch *launch = &plan->launch;
	GrepReport *report = (GrepReport *) job->output;

	if (job->steps == 0)
	{
		if (job->columns[0].rows != 1 || job->columns[0].ends[0] == 0 ||
		    !machine_is_valid(job->program))
			return gpu_reject(job, "malformed grep request");
		find_lines(job, plan);
		return false;
	}

	size_t size = grep_output_size(plan->lines);

	if (size > job->output_capacity)
		return gpu_reject(job, "the GPU found more lines than there is room for");
	if (job->steps == 1)
		launch->bitmap = gpu_allocate(job, size - sizeof(GrepReport));
	launch->first_line = launch->last_line;
	launch->last_line =
		smaller(launch->first_line + (size_t) launch->regex.rounds * LINES_PER_ROUND, plan->lines);
	gpu_launch(job, plan->kernel,
	           (GpuGrid){divide_up(launch->last_line - launch->first_line, REGEX_THREADS),
	                     REGEX_THREADS, launch->regex.shared_bytes},
	           launch);
	if (launch->last_line < plan->lines)
		return false;
	report->lines = plan->lines;
	job->output_size = size;
	gpu_download(job, report->bitmap, launch->bitmap, size - sizeof(GrepReport));
	return true;
}

const GpuFamily grep_family = {"grep", sizeof(GrepPlan), step, grep_self_check};
