/* A similarity join's probes on the GPU. launch.h has their input and output. */
#ifndef GPUGREP_SIMILARITY_GPU_PLAN_H
#define GPUGREP_SIMILARITY_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily similarity_family;

extern bool similarity_self_check(const Arena *arena);

/* In words of distance tables, for each multiprocessor. Tests lower it. */
extern uint64_t similarity_step_words;

#endif
