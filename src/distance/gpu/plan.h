/* Edit distances on the GPU. request.h has their input and output. */
#ifndef GPUGREP_DISTANCE_GPU_PLAN_H
#define GPUGREP_DISTANCE_GPU_PLAN_H

#include "device/gpu.h"
#include "distance/gpu/launch.h"

extern const GpuFamily distance_family;

extern bool distance_self_check(const Arena *arena);

/* What bounds a step's time and a job's memory. Tests lower them. */
typedef struct DistanceTuning
{
	uint64_t words_per_step; /* of short pairs' tables, for each multiprocessor */
	uint32_t pairs_per_list; /* of long ones */
	uint32_t decoded_bytes;  /* at a time; a larger pair is left to the CPU */
} DistanceTuning;

extern DistanceTuning distance_tuning;

/* The pairs whose numbers are LONG_PAIR once the launches queued so far have run. */
typedef struct LongPairs LongPairs;

extern LongPairs *long_pairs_begin(GpuJob *job, const ShortLaunch *launch);

/* Queues a step's work. Returns true if that stores the last of their numbers. */
extern bool long_pairs_advance(GpuJob *job, LongPairs *plan);

#endif
