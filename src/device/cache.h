/* Columns that stay in GPU memory between jobs, for all backends. process/cache.c has the policy.
 */
#ifndef GPUGREP_DEVICE_CACHE_H
#define GPUGREP_DEVICE_CACHE_H

#include "device/gpu.h"

typedef struct Cached
{
	PackedColumn column; /* on the device */
	uint64_t bytes;
	void *notes; /* the family's own, on the host */
} Cached;

/*
 * Returns NULL on a miss. What these return lasts until the job ends. `statement` is any number
 * that is the same throughout a statement, and greater in later ones.
 */
extern const Cached *cache_find(GpuJob *job, CacheKey key, int64_t statement);

/*
 * After a miss in the same step: queues the copy, or returns NULL if the column is not worth the
 * room. With `insist`, it is worth more than all that earlier statements used. The notes are zero.
 */
extern const Cached *cache_add(GpuJob *job, CacheKey key, bool insist, const PackedColumn *column,
                               size_t notes_size);

/* For the device process itself. Emptying needs there to be no job. */
extern void cache_empty_and_limit(uint64_t bytes);
extern uint64_t cache_bytes(void);
extern void cache_end_job(GpuJob *job);

#endif
