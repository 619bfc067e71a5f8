/*
 * What a backend asks of the device process for edit distances. The two columns are raw text, and
 * a column of one row serves every pair. Each pair's number, as distances_on_cpu() gives it, goes
 * to the job's sink. It is NUMBER_SKIPPED only for a pair of more than 64 MB.
 */
#ifndef GPUGREP_DISTANCE_GPU_REQUEST_H
#define GPUGREP_DISTANCE_GPU_REQUEST_H

#include "distance/engine/distances.h"
#include "distance/gpu/launch.h"

extern Span distance_request(const Comparison *comparison, Measure measure, int32_t max_distance,
                             const Arena *arena);

#endif
