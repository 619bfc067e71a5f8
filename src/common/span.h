#ifndef GPUGREP_COMMON_SPAN_H
#define GPUGREP_COMMON_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that someone else owns. Nothing before or after them may be read. */
typedef struct Span
{
	const uint8_t *data;
	size_t length;
} Span;

static inline size_t
total_length(const Span *spans, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += spans[i].length;
	return total;
}

static inline size_t
smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t
larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

static inline size_t
divide_up(size_t count, size_t unit)
{
	return (count + unit - 1) / unit;
}

static inline size_t
round_up(size_t count, size_t unit)
{
	return divide_up(count, unit) * unit;
}

#endif
