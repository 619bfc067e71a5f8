/*
 * Regex search on the GPU. The program is a Machine, and the one column holds its symbols. The
 * output is the ascending numbers of the rows that match, as uint32_t.
 */
#ifndef GPUGREP_REGEX_GPU_PLAN_H
#define GPUGREP_REGEX_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily regex_family;

extern bool regex_self_check(const Host *host);

#endif
