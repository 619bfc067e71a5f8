/*
 * Line search on the GPU. The program is regex_program()'s, and the column's one row is the text.
 * The output is a SinkOutput, as launch.h describes it.
 */
#ifndef GPUGREP_GREP_GPU_PLAN_H
#define GPUGREP_GREP_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily grep_family;

extern bool grep_self_check(const Arena *arena);

#endif
