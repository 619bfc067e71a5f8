/* Tests every place in a block of text against a filter, without a branch. */
#include "common/lookahead.h"
#include "common/simd.h"
#include "rules/engine/candidates.h"

#ifdef WITH_AVX2
#include <immintrin.h>

typedef uint32_t Words __attribute__((vector_size(32)));

/* Of eight places each. Their hashes are stored well before they are loaded one by one. */
#define RUN_VECTORS 32

#define LOAD_PAIR(i)                                                                               \
	_mm256_blend_epi32(_mm256_set1_epi32((int) filter[places[i]]),                                 \
	                   _mm256_set1_epi32((int) filter[places[(i) + 1]]), 0xAA)

/* A gather takes twice as long on AMD's processors, and more on Intel's since Downfall. */
SPECIALISED TARGET_AVX2 Words
load_words(const uint32_t *filter, const uint32_t *places)
{
	return (Words) _mm256_blend_epi32(_mm256_blend_epi32(LOAD_PAIR(0), LOAD_PAIR(2), 0xCC),
	                                  _mm256_blend_epi32(LOAD_PAIR(4), LOAD_PAIR(6), 0xCC), 0xF0);
}

SPECIALISED TARGET_AVX2 void
filter_run(const uint32_t *filter, uint32_t word_bits, bool is_wide, uint32_t shift,
           const uint8_t *text, size_t count, uint8_t *passed)
{
	/* Of fifteen bytes, these pick the two halves of eight windows. A tier may want less of one. */
	const Words first_four = (Words){0, 1, 2, 3, 4, 5, 6, 7} * 0x01010101 + 0x03020100;
	const Words last_four = (first_four + 0x04040404) >> shift | ~(UINT32_MAX >> shift);
	const Words shifts = (Words){0} + (32 - word_bits);
	uint32_t places[RUN_VECTORS * 8];
	Words masks[RUN_VECTORS];

	for (size_t i = 0; i < count; i++)
	{
		Words bytes = (Words) _mm256_broadcastsi128_si256(
			_mm_loadu_si128((const __m128i *) (text + 8 * i - 7)));
		__m256i folded = (__m256i) FOLD(bytes, 0x01010101u);
		Words hash = (Words) _mm256_shuffle_epi8(folded, (__m256i) last_four) * HASH_FACTOR;

		if (is_wide)
			hash += (Words) _mm256_shuffle_epi8(folded, (__m256i) first_four) * WIDE_HASH_FACTOR;
		_mm256_storeu_si256((__m256i *) &places[8 * i], (__m256i) (hash >> shifts));
		masks[i] = 1 << (hash >> (shifts - 5) & 31) | 1 << (hash >> (shifts - 10) & 31);
	}
	for (size_t i = 0; i < count; i++)
		passed[i] |= (uint8_t) _mm256_movemask_ps(
			(__m256) ((masks[i] & ~load_words(filter, &places[8 * i])) == 0));
}

static TARGET_AVX2 void
filter_with_avx2(const uint32_t *filter, uint32_t word_bits, uint32_t tier, const uint8_t *text,
                 size_t count, uint8_t *passed)
{
	for (size_t done = 0; done < count; done += RUN_VECTORS)
	{
		size_t run = smaller(count - done, RUN_VECTORS);

		lookahead_fetch(&lookahead, 2 * ROW_LOOKAHEAD);
		if (tier == WIDE_TIER)
			filter_run(filter, word_bits, true, 0, text + 8 * done, run, passed + done);
		else
			filter_run(filter, word_bits, false, tier_shift(tier), text + 8 * done, run,
			           passed + done);
	}
}

#endif

void
filter_places(const uint32_t *filter, uint32_t word_bits, uint32_t tier, const uint8_t *text,
              size_t words, uint64_t *passed)
{
#ifdef WITH_AVX2
	if (use_avx2)
	{
		filter_with_avx2(filter, word_bits, tier, text, words * sizeof(uint64_t),
		                 (uint8_t *) passed);
		return;
	}
#endif
	for (size_t word = 0; word < words; word++)
		for (int i = 0; i < WORD_PLACES; i++, text++)
			passed[word] |=
				(uint64_t) filter_passes(filter, word_bits, hash_of_window(window_at(text), tier))
				<< i;
}
