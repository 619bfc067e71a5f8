/* Columns that stay in GPU memory between jobs, for all backends. cache.c has the policy. */
#ifndef GPUGREP_DEVICE_CACHE_H
#define GPUGREP_DEVICE_CACHE_H

#include "device/gpu.h"

typedef struct LongValue LongValue;

/* A packed part on the card, and the host's notes on it. */
typedef struct Part
{
	uint8_t *memory; /* one allocation, which holds the next two */
	PackedColumn packed;
	uint32_t *non_ascii;
	uint64_t bytes;

	uint32_t longest;
	uint32_t long_count;
	const LongValue *long_rows;
	uint64_t note;
} Part;

/*
 * Returns NULL on a miss. What these return lasts until the job ends. `statement` is any number
 * that is the same throughout a statement, and greater in later ones.
 */
extern Part *cache_find(GpuJob *job, CachedPart wanted, int64_t statement);

/*
 * After a miss in the same step: copies the notes and allocates the part's memory, for the job to
 * fill. Other jobs find it once this one has ended without error. Returns NULL if the part is not
 * worth the room. With `insists`, it is worth more than all that earlier statements used.
 */
extern Part *cache_add(GpuJob *job, CacheKey key, bool insists, const Part *part);

/* For the device process itself. Emptying needs there to be no job. */
extern void cache_empty_and_limit(uint64_t bytes);
extern uint64_t cache_bytes(void); /* of index data only */
extern void cache_end_job(GpuJob *job);

#endif
