/* next_row() of sweep.h, for a word in each lane of a vector. */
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
} LaneSlopes;

typedef struct LaneCarry
{
	Vector not_rising;
	Vector falling;
} LaneCarry;

/* With ~ and &, the compiler would move the negations about and add some. */
SPECIALISED TARGET_AVX2 Vector
without(Vector bits, Vector cleared)
{
	return (Vector) _mm256_andnot_si256((__m256i) cleared, (__m256i) bits);
}

SPECIALISED TARGET_AVX2 LaneSlopes
next_rows(Metric metric, LaneSlopes row, Vector matches, LaneCarry *carry)
{
	if (metric == METRIC_INDEL)
	{
		Vector taken = row.rising & matches;
		Vector sum = row.rising + taken + carry->falling;
		Vector rising = sum | (row.rising ^ taken);

		carry->falling = (taken | without(row.rising, sum)) >> 63;
		return (LaneSlopes){rising, ~rising};
	}

	Vector free_from_above = matches | row.falling;
	Vector seeds = matches | carry->falling;
	Vector free_from_left = (((seeds & row.rising) + row.rising) ^ row.rising) | seeds;
	Vector not_rising_down = without(free_from_left | row.rising, row.falling);
	Vector falling_down = row.rising & free_from_left;
	LaneCarry left = {not_rising_down << 1 | carry->not_rising, falling_down << 1 | carry->falling};

	*carry = (LaneCarry){not_rising_down >> 63, falling_down >> 63};
	return (LaneSlopes){left.falling | without(left.not_rising, free_from_above),
	                    without(free_from_above, left.not_rising)};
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
