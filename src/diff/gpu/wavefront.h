/* Sweeps on the GPU, for diffs and edit distances alike. */
#ifndef GPUGREP_DIFF_GPU_WAVEFRONT_H
#define GPUGREP_DIFF_GPU_WAVEFRONT_H

#include "common/dynarray.h"
#include "device/gpu.h"
#include "diff/gpu/launch.h"

/* Device memory that a job uses again and again. */
typedef struct Scratch
{
	void *memory;
	size_t size;
} Scratch;

/* What was there may be lost. Doubling keeps the outgrown memory below that in use. */
static inline void *
scratch_reserve(GpuJob *job, Scratch *scratch, size_t size)
{
	if (scratch->memory == NULL || size > scratch->size)
	{
		scratch->size = larger(size, 2 * scratch->size);
		scratch->memory = gpu_allocate(job, scratch->size);
	}
	return scratch->memory;
}

static inline void *
scratch_upload(GpuJob *job, Scratch *scratch, const void *source, size_t size)
{
	gpu_copy_in(job, scratch_reserve(job, scratch, size), source, size);
	return scratch->memory;
}

/* Sweeps that run together, as tiles. */
typedef struct Wavefront
{
	const char *kernel;
	bool has_swaps;
	bool has_edges;
	TileLaunch launch;

	DynArray running;
	uint32_t sweeps;
	size_t carry_count;
	size_t word_count;
	uint32_t wave; /* the next to be queued */

	DynArray tiles[2]; /* of this step: the wide and the narrow */
	Scratch device_tiles[2];
	Scratch carries;
	Scratch slopes;
	Scratch swaps;
	Scratch rises;
	Scratch edges;
} Wavefront;

/* No token has a higher bit than token_bits. */
extern void wavefront_use_tokens(Wavefront *wavefront, const uint32_t *tokens, uint32_t token_bits);

extern void wavefront_clear(Wavefront *wavefront);

/* Returns where the sweep's slopes will start. */
extern uint32_t wavefront_add(GpuJob *job, Wavefront *wavefront, Sweep sweep);

/* Queues a step's worth of tiles. Returns true if they were the last. */
extern bool wavefront_advance(GpuJob *job, Wavefront *wavefront);

/* What a sweep of a whole box has found, given its rise. */
static inline int32_t
swept_distance(Box box, int32_t rise)
{
	return box_size(box) - box_columns(box) + rise;
}

#endif
