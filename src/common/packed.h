/*
 * A column of values as a GPU reads it. Each row starts on a 16-byte unit, so that it can be read
 * with aligned wide loads, and is followed by 1 to 16 NUL bytes:
 *
 *     text   "GET /index.html\0" "GET /favicon.ico" "\0\0\0\0 ... \0" "ok\0\0 ... \0"
 *     ends   15, 32, 50
 *
 * Text has no NUL of its own, so a kernel that walks the units knows that a row has ended when a
 * unit's last byte is NUL.
 */
#ifndef GPUGREP_COMMON_PACKED_H
#define GPUGREP_COMMON_PACKED_H

#include "common/span.h"

/* For a function that kernels share with the CPU. */
#ifdef __CUDACC__
#define ANY_DEVICE static __host__ __device__ __forceinline__
#else
#define ANY_DEVICE static inline __attribute__((always_inline))
#endif

#define PACKED_UNIT 16u

typedef struct PackedColumn
{
	const uint8_t *text;
	const uint32_t *ends; /* where each row's first NUL is */
	uint32_t rows;
	uint32_t size; /* of the text, padding included */
} PackedColumn;

/* Where a row starts. With row == rows, the size of the text. */
ANY_DEVICE uint32_t
packed_start(const uint32_t *ends, uint32_t row)
{
	return row == 0 ? 0 : (ends[row - 1] | (PACKED_UNIT - 1)) + 1;
}

ANY_DEVICE uint32_t
packed_length(const uint32_t *ends, uint32_t row)
{
	return ends[row] - packed_start(ends, row);
}

extern size_t packed_size(const Span *values, size_t rows);
extern void packed_write(const Span *values, size_t rows, uint8_t *text, uint32_t *ends);
extern bool packed_is_valid(const PackedColumn *column);

#endif
