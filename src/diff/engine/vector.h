/* next_row() of sweep.h, for a word in each lane of a vector. A word is 64 columns, or 8. */
#ifndef GPUGREP_DIFF_VECTOR_H
#define GPUGREP_DIFF_VECTOR_H

#include "common/simd.h"
#include "diff/engine/sweep.h"

#define LANES 4

#ifdef WITH_AVX2
#include <immintrin.h>

typedef uint64_t Vector __attribute__((vector_size(LANES * sizeof(uint64_t))));

typedef struct LaneSlopes
{
	Vector rising;
	Vector falling;
	Vector matches;
	Vector free;
} LaneSlopes;

typedef struct LaneCarry
{
	Vector not_rising;
	Vector falling;
	Vector half_swap;
} LaneCarry;

/* With ~ and &, the compiler would move the negations about and add some. */
SPECIALISED TARGET_AVX2 Vector
without(Vector bits, Vector cleared)
{
	return (Vector) _mm256_andnot_si256((__m256i) cleared, (__m256i) bits);
}

SPECIALISED TARGET_AVX2 Vector
word_sums(int columns, Vector a, Vector b)
{
	return columns == WORD_COLUMNS ? a + b : (Vector) _mm256_add_epi8((__m256i) a, (__m256i) b);
}

SPECIALISED TARGET_AVX2 Vector
shifted_in(int columns, Vector words, Vector carry)
{
	return (columns == WORD_COLUMNS ? words << 1 : word_sums(columns, words, words)) | carry;
}

SPECIALISED TARGET_AVX2 Vector
last_columns(int columns, Vector words)
{
	return columns == WORD_COLUMNS ? words >> 63 : words >> 7 & 0x0101010101010101;
}

SPECIALISED TARGET_AVX2 LaneSlopes
next_rows_of(int columns, Metric metric, LaneSlopes row, Vector matches, LaneCarry *carry)
{
	if (metric == METRIC_INDEL)
	{
		Vector taken = row.rising & matches;
		Vector sum = word_sums(columns, word_sums(columns, row.rising, taken), carry->falling);
		Vector rising = sum | (row.rising ^ taken);

		carry->falling = last_columns(columns, taken | without(row.rising, sum));
		return (LaneSlopes){rising, ~rising};
	}

	LaneSlopes next = {0};

	if (metric == METRIC_OSA)
	{
		Vector half_swaps = without(matches, row.free);

		next.matches = matches;
		matches |= shifted_in(columns, half_swaps, carry->half_swap) & row.matches;
		carry->half_swap = last_columns(columns, half_swaps);
	}

	Vector free_from_above = matches | row.falling;
	Vector seeds = matches | carry->falling;
	Vector free_from_left =
		(word_sums(columns, seeds & row.rising, row.rising) ^ row.rising) | seeds;
	Vector not_rising_down = without(free_from_left | row.rising, row.falling);
	Vector falling_down = row.rising & free_from_left;
	LaneCarry left = {shifted_in(columns, not_rising_down, carry->not_rising),
	                  shifted_in(columns, falling_down, carry->falling)};

	if (metric == METRIC_OSA)
		next.free = free_from_left | free_from_above;
	carry->not_rising = last_columns(columns, not_rising_down);
	carry->falling = last_columns(columns, falling_down);
	next.rising = left.falling | without(left.not_rising, free_from_above);
	next.falling = without(free_from_above, left.not_rising);
	return next;
}

SPECIALISED TARGET_AVX2 LaneSlopes
next_rows(Metric metric, LaneSlopes row, Vector matches, LaneCarry *carry)
{
	return next_rows_of(WORD_COLUMNS, metric, row, matches, carry);
}

SPECIALISED TARGET_AVX2 Vector
pack_carries(Metric metric, LaneCarry carry)
{
	Vector packed = metric == METRIC_INDEL ? carry.falling : carry.falling | carry.not_rising << 1;

	return metric == METRIC_OSA ? packed | carry.half_swap << 2 : packed;
}

SPECIALISED TARGET_AVX2 LaneCarry
unpack_carries(Metric metric, Vector packed)
{
	return (LaneCarry){metric == METRIC_OSA ? packed >> 1 & 1 : packed >> 1,
	                   metric == METRIC_INDEL ? packed : packed & 1, packed >> 2};
}

/* Two words from each lane's own address. */
SPECIALISED TARGET_AVX2 void
load_word_pairs(const uint64_t *const from[LANES], int first, Vector words[2])
{
	__m256i even = _mm256_loadu2_m128i((const __m128i *) (from[2] + first),
	                                   (const __m128i *) (from[0] + first));
	__m256i odd = _mm256_loadu2_m128i((const __m128i *) (from[3] + first),
	                                  (const __m128i *) (from[1] + first));

	words[0] = (Vector) _mm256_unpacklo_epi64(even, odd);
	words[1] = (Vector) _mm256_unpackhi_epi64(even, odd);
}
#endif

#endif
