/*
 * A short probe's distance from a row, on either device. Both are spelt in symbols, a byte for each
 * character. Characters of several bytes share the upper 128 symbols, so where both texts have
 * some, the distance may come out too low. Those few pairs are measured again from their texts.
 */
#ifndef GPUGREP_SIMILARITY_SYMBOLS_H
#define GPUGREP_SIMILARITY_SYMBOLS_H

#include "diff/engine/sweep.h"

#define SYMBOLS 256
#define MAX_PROBE_WORDS 4
#define MAX_SHORT_PROBE (MAX_PROBE_WORDS * WORD_COLUMNS)

/* A longer row is left to engines that keep to a band, and can be cancelled. */
#define MAX_SHORT_ROW 4096

/* A longer text's first features must do. A block keeps them in its shared memory. */
#define FEATURE_STEP 8
#define MAX_FEATURES 8184

#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* For each symbol, where it stands in the probe. */
typedef uint64_t SymbolMasks[MAX_PROBE_WORDS][SYMBOLS];

/* The most features of a probe that a row within that distance may lack. An insertion spares one.
 */
ANY_DEVICE uint32_t
miss_limit(uint32_t loss, int32_t distance, uint32_t probe_length, uint32_t row_length)
{
	int64_t inserted = row_length > probe_length ? row_length - probe_length : 0;
	int64_t limit = (int64_t) loss * distance - inserted;

	return limit < 0 ? 0 : limit > MAX_FEATURES ? MAX_FEATURES : (uint32_t) limit;
}

ANY_DEVICE int32_t
count_bits(uint64_t word)
{
#ifdef __CUDA_ARCH__
	return __popcll(word);
#else
	return __builtin_popcountll(word);
#endif
}

/* The probe is the table's columns, in so many words, and each symbol of the row takes it down one.
 */
ANY_DEVICE void
start_row(int words, Slopes *row)
{
	Slopes first = {~0ULL};

	UNROLLED
	for (int word = 0; word < words; word++)
		row[word] = first;
}

ANY_DEVICE void
take_symbol(Metric metric, int words, const SymbolMasks masks, uint8_t symbol, Slopes *row)
{
	Carry carry = {0};

	UNROLLED
	for (int word = 0; word < words; word++)
		row[word] = next_row(metric, row[word], masks[word][symbol], &carry);
}

ANY_DEVICE int32_t
distance_at_end(int words, const Slopes *row, uint32_t probe_length, uint32_t row_length)
{
	int32_t distance = (int32_t) row_length;

	UNROLLED
	for (int word = 0; word < words; word++)
	{
		uint64_t columns = column_bits((int32_t) probe_length - word * WORD_COLUMNS);

		distance +=
			count_bits(row[word].rising & columns) - count_bits(row[word].falling & columns);
	}
	return distance;
}

#endif
