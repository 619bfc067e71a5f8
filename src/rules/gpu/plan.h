/*
 * A rule set on the GPU. The program is a RuleIndex, and the first column holds the rows. The
 * second holds the rules' machines, unless an earlier job has left them on the GPU. The output is a
 * RulesReport and its pairs.
 */
#ifndef GPUGREP_RULES_GPU_PLAN_H
#define GPUGREP_RULES_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily rules_family;

extern bool rules_self_check(const Arena *arena);

#endif
