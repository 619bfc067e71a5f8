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

#include <string.h>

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

/* A packed column as it is filled. */
typedef struct ColumnWriter
{
	uint8_t *text;
	uint32_t *ends; /* with room for a row in each unit */
	uint32_t rows;
	uint32_t size;
	uint32_t capacity; /* of the text; a multiple of the unit */
} ColumnWriter;

static inline bool
packed_has_room(const ColumnWriter *column, size_t length)
{
	return length < column->capacity - column->size;
}

/* Returns the copy. */
static inline Span
packed_append(ColumnWriter *column, Span value)
{
	uint8_t *start = column->text + column->size;
	uint32_t end = column->size + (uint32_t) value.length;
	Span copy = {start, value.length};

	column->ends[column->rows++] = end;
	column->size = (end | (PACKED_UNIT - 1)) + 1;

	/* Clearing the whole last unit first is one store, whatever the padding's length. */
	memset(column->text + column->size - PACKED_UNIT, 0, PACKED_UNIT);
	memcpy(start, value.data, value.length);
	return copy;
}

/*
 * Appends values in turn, and points each at its copy, until one has no data or does not fit.
 * Returns how many it took. The copies bypass the cache, since only a GPU is going to read them, so
 * packed_publish() must come before another processor does.
 */
extern size_t packed_stream(ColumnWriter *column, Span *values, size_t count);
extern void packed_publish(void);

extern size_t packed_size(const Span *values, size_t rows);
extern void packed_write(const Span *values, size_t rows, uint8_t *text, uint32_t *ends);

#endif
