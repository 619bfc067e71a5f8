/* What the launch plan in gpu_plan.c, the kernels in cuda/grep.cu and the sender agree on. */
#ifndef GPUGREP_GREP_GPU_LAUNCH_H
#define GPUGREP_GREP_GPU_LAUNCH_H

#include "regex/gpu/launch.h"

typedef struct GrepReport
{
	uint32_t lines;
	uint32_t bitmap[]; /* a bit for each line that matches, or is too long for one thread */
} GrepReport;

static inline size_t
grep_output_size(size_t lines)
{
	return sizeof(GrepReport) + divide_up(lines, 32) * sizeof(uint32_t);
}

/* All addresses are on the device. */
typedef struct GrepLaunch
{
	RegexLaunch regex;    /* for the machine, and a column whose one row is the text */
	const uint32_t *ends; /* each line's LF, or the NUL after a last line that has none */
	uint32_t first_line;  /* for this launch, a multiple of 32 */
	uint32_t last_line;
	uint32_t *bitmap;
} GrepLaunch;

#endif
