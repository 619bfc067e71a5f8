#ifndef GPUGREP_EXTRACT_GPU_PLAN_H
#define GPUGREP_EXTRACT_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily extract_family;

extern bool extract_self_check(const Arena *arena);

#endif
