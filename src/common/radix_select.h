/*
 * What the two devices share of finding the k-th best number.
 *
 * A candidate's rank key is its distance from the better bound, so the best key is the least. Each
 * pass counts the candidates by one digit of their keys, highest first, and settles that digit of
 * the k-th key. Narrow bounds leave fewer digits.
 */
#ifndef GPUGREP_COMMON_RADIX_SELECT_H
#define GPUGREP_COMMON_RADIX_SELECT_H

#include "common/sink.h"

#define DIGIT_BITS 11
#define DIGITS (1u << DIGIT_BITS)

typedef struct Selection
{
	uint32_t key;    /* the digits settled so far, and then zeros */
	uint32_t better; /* the candidates with a lesser key */
} Selection;

ANY_DEVICE bool
is_candidate(Bounds bounds, int32_t number)
{
	return number >= MIN_NUMBER && is_within(bounds, number);
}

ANY_DEVICE bool
is_listed(uint32_t kind, Bounds bounds, int32_t number)
{
	return number < MIN_NUMBER || (kind != SINK_COUNT && is_within(bounds, number));
}

/* The number's digit, or DIGITS or more if it is out of the running. */
ANY_DEVICE uint32_t
digit_of(Sink sink, Selection selection, int shift, int32_t number)
{
	uint32_t key = sink.kind == SINK_LOWEST ? (uint32_t) number - (uint32_t) sink.bounds.low
	                                        : (uint32_t) sink.bounds.high - (uint32_t) number;

	return is_candidate(sink.bounds, number) ? (key - selection.key) >> shift : DIGITS;
}

ANY_DEVICE Bounds
bounds_up_to(Sink sink, uint32_t key)
{
	if (sink.kind == SINK_LOWEST)
		sink.bounds.high = (int32_t) ((uint32_t) sink.bounds.low + key);
	else
		sink.bounds.low = (int32_t) ((uint32_t) sink.bounds.high - key);
	return sink.bounds;
}

/* Where the keys' highest digit lies, or a negative number if there is nothing to select. */
static inline int
first_shift(Sink sink, size_t rows)
{
	uint32_t last_key = (uint32_t) sink.bounds.high - (uint32_t) sink.bounds.low;
	int shift = 0;

	if ((sink.kind != SINK_LOWEST && sink.kind != SINK_HIGHEST) || sink.k == 0 || sink.k > rows)
		return -1;
	while (shift + DIGIT_BITS < 32 && last_key >> shift >= DIGITS)
		shift += DIGIT_BITS;
	return shift;
}

#endif
