/*
 * A rule set on the GPU. The program is a RulesRequest. The first column holds the rows, and the
 * second the rules' machines and their LiteralTable, which the cache may keep. The output is a
 * SinkOutput.
 */
#ifndef GPUGREP_RULES_GPU_PLAN_H
#define GPUGREP_RULES_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily rules_family;

extern bool rules_self_check(const Arena *arena);

#endif
