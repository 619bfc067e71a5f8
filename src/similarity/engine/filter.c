/* The pass over planes, on the CPU. */
#include "common/simd.h"
#include "similarity/engine/table.h"

typedef uint64_t Bits __attribute__((vector_size(32)));

#include "similarity/engine/misses.h"

#define WORD_ROWS 64
#define VECTOR_WORDS (sizeof(Bits) / sizeof(uint64_t))
#define VECTOR_ROWS (VECTOR_WORDS * WORD_ROWS)

/* Whether any row is left is asked after so many features. A wrong guess costs as much as eight. */
#define FEATURES_PER_TEST 16

#define SOME_DIGITS 5

SPECIALISED bool
is_all_ones(const Bits *bits)
{
	return ((*bits)[0] & (*bits)[1] & (*bits)[2] & (*bits)[3]) == ~UINT64_C(0);
}

SPECIALISED size_t
filter(Planes planes, const Sketch *sketch, uint32_t first, uint32_t end, uint32_t limit,
       uint32_t *rows, int digits)
{
	size_t count = 0;
	Misses none;

	misses_start(&none, digits, limit);
	for (uint32_t start = first & ~7u; start < end; start += VECTOR_ROWS)
	{
		const uint8_t *bits = planes.bits + start / 8;
		Misses misses;

		UNROLLED
		for (int digit = 0; digit < digits; digit++)
			misses.digits[digit] = none.digits[digit];
		misses.too_many = none.too_many;
		for (size_t done = 0; done < sketch->feature_count;)
		{
			Bits lacks[FEATURE_STEP];

			UNROLLED
			for (int i = 0; i < FEATURE_STEP; i++)
				memcpy(&lacks[i], bits + sketch->features[done + i] * planes.stride, sizeof(Bits));
			misses_add(&misses, digits, lacks);
			done += FEATURE_STEP;
			if (done % FEATURES_PER_TEST == 0 && is_all_ones(&misses.too_many))
				break;
		}
		if (is_all_ones(&misses.too_many))
			continue;

		Bits passed = ~misses.too_many;

		for (uint32_t word = 0; word < VECTOR_WORDS; word++)
		{
			int32_t base = (int32_t) (start + word * WORD_ROWS);
			uint64_t wanted =
				column_bits((int32_t) end - base) & ~column_bits((int32_t) first - base);

			for (uint64_t left = passed[word] & wanted; left != 0; left &= left - 1)
				rows[count++] = base + __builtin_ctzll(left);
		}
	}
	return count;
}

SPECIALISED size_t
filter_in_fewest_digits(Planes planes, const Sketch *sketch, uint32_t first, uint32_t end,
                        uint32_t limit, uint32_t *rows)
{
	if (limit < 1 << MIN_DIGITS)
		return filter(planes, sketch, first, end, limit, rows, MIN_DIGITS);
	if (limit < 1 << SOME_DIGITS)
		return filter(planes, sketch, first, end, limit, rows, SOME_DIGITS);
	return filter(planes, sketch, first, end, limit, rows, MAX_DIGITS);
}

#ifdef WITH_AVX2
TARGET_AVX2 static size_t
filter_with_avx2(Planes planes, const Sketch *sketch, uint32_t first, uint32_t end, uint32_t limit,
                 uint32_t *rows)
{
	return filter_in_fewest_digits(planes, sketch, first, end, limit, rows);
}
#endif

size_t
planes_filter(Planes planes, const Sketch *sketch, uint32_t first, uint32_t end, uint32_t limit,
              uint32_t *rows)
{
#ifdef WITH_AVX2
	if (use_avx2)
		return filter_with_avx2(planes, sketch, first, end, limit, rows);
#endif
	return filter(planes, sketch, first, end, limit, rows, MAX_DIGITS);
}
