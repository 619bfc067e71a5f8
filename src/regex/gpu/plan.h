/*
 * Regex search on the GPU. The program is a Machine, and the one column holds its symbols. The
 * output is the ascending numbers of the rows that match, as uint32_t.
 */
#ifndef GPUGREP_REGEX_GPU_PLAN_H
#define GPUGREP_REGEX_GPU_PLAN_H

#include "device/gpu.h"
#include "regex/gpu/launch.h"

extern const GpuFamily regex_family;

extern bool regex_self_check(const Arena *arena);

/* The parts of the plan, for a family that brings its own columns and takes the flags. */
typedef struct RegexPlan
{
	RegexLaunch launch;
	const char *engine; /* as in the kernels' names */
	uint32_t long_rows;
	uint32_t unfinished;
	size_t most_rounds;
} RegexPlan;

/* Returns false if the machine is malformed. */
extern bool regex_plan_machine(GpuJob *job, RegexPlan *plan, Span program);

/* `bytes` is the size of all the text. */
extern void regex_plan_long_rows(GpuJob *job, RegexPlan *plan, const LongRow *rows, uint32_t count,
                                 size_t bytes);
extern uint32_t regex_chunk_bytes(size_t bytes);

extern void regex_search_short_rows(GpuJob *job, const RegexPlan *plan, size_t blocks);

/* Returns true if it has queued more work, and must be called again in the next step. */
extern bool regex_search_long_rows(GpuJob *job, RegexPlan *plan);

#endif
