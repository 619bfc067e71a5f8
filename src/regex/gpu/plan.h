/*
 * Regex search on the GPU. The program is regex_program()'s, and the one column holds the rows.
 * The sink gets 0 or 1 for each, NUMBER_UNSURE as the options say, or NUMBER_SKIPPED for a row that
 * needs recoding and is long, is damaged or has a character that the program lacks.
 */
#ifndef GPUGREP_REGEX_GPU_PLAN_H
#define GPUGREP_REGEX_GPU_PLAN_H

#include "device/gpu.h"

extern const GpuFamily regex_family;

extern bool regex_self_check(const Arena *arena);

#endif
