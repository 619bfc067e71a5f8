/* Diffs on the GPU. request.h has their input and output. */
#ifndef GPUGREP_DIFF_GPU_PLAN_H
#define GPUGREP_DIFF_GPU_PLAN_H

#include "device/gpu.h"
#include "diff/gpu/launch.h"

extern const GpuFamily diff_family;

extern bool diff_self_check(const Arena *arena);

/* The steps that a warp may take in one launch of a large search. Tests lower it. */
extern int32_t search_steps_per_launch;

/* Appends the numbers of the changed tokens to the distances in the job's output. */
extern void layout_scripts(GpuJob *job, const Box *pairs, size_t count, const uint8_t *changed);

#endif
