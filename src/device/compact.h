/* Turns a flag for each row into the numbers of the flagged rows, on the GPU. */
#ifndef GPUGREP_DEVICE_COMPACT_H
#define GPUGREP_DEVICE_COMPACT_H

#include <stdint.h>

#define COMPACT_THREADS 256

/* The parameters of the kernels in cuda/compact.cu. All addresses are on the device. */
typedef struct Compaction
{
	const uint8_t *flags;
	uint32_t rows;
	uint32_t blocks; /* each with a word of the bitmap for each thread */
	uint32_t *bitmap;
	uint32_t *block_counts; /* and then where each block's numbers start */
	uint32_t *numbers;      /* the result, in ascending order */
	uint32_t *count;        /* of those */
} Compaction;

struct GpuJob;

/* Allocates the bitmap and the counts, and launches nothing. */
extern Compaction compaction_of(struct GpuJob *job, uint32_t rows);

/* The named kernel makes the bitmap and the counts from the bytes. Their bits are then listed. */
extern Compaction gpu_compact_with(struct GpuJob *job, const char *kernel, const uint8_t *bytes,
                                   uint32_t rows);

/* Makes only the bitmap, from a flag for each row. */
extern Compaction gpu_ballot(struct GpuJob *job, const uint8_t *flags, uint32_t rows);

#endif
