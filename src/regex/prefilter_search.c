#include "common/simd.h"
#include "regex/prefilter.h"
#include "regex/recode.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

/* A long row is searched in pieces, so as to stop at a hit or a cancel. */
#define PIECE_BYTES 4096

/* Shift-and: byte i of `partial` has the fingerprints whose first i + 1 bytes were just read. */
static bool
passes_portably(const Prefilter *prefilter, Span text)
{
	uint32_t partial = 0;
	uint32_t seen = 0;

	for (size_t i = 0; i < text.length; i++)
	{
		partial = (partial << 8 | 0xFF) & prefilter->by_byte[text.data[i]];
		seen |= partial;
	}
	return seen >> 8 * (prefilter->width - 1) != 0 ||
	       (prefilter->passes_non_ascii && !is_ascii(text));
}

typedef bool (*Test)(const Prefilter *prefilter, Span text);

SPECIALISED size_t
search_rows(const Prefilter *prefilter, Test passes, const Span *rows, size_t count,
            uint32_t *passed, const Host *host)
{
	size_t found = 0;

	for (size_t row = 0; row < count; row++)
	{
		Span rest = rows[row];

		while (rest.length > PIECE_BYTES && !passes(prefilter, (Span){rest.data, PIECE_BYTES}))
		{
			rest.data += PIECE_BYTES - MOST_FINGERPRINT_BYTES;
			rest.length -= PIECE_BYTES - MOST_FINGERPRINT_BYTES;
			host->check_cancel();
		}
		passed[found] = (uint32_t) row;
		found += rest.length > PIECE_BYTES || passes(prefilter, rest);
	}
	return found;
}

#ifdef WITH_AVX2

SPECIALISED TARGET_AVX2 __m256i
load(const uint8_t *text)
{
	return _mm256_loadu_si256((const __m256i *) text);
}

SPECIALISED TARGET_AVX2 __m256i
look_up(const uint8_t *table, __m256i nibbles)
{
	__m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *) table));

	return _mm256_shuffle_epi8(entries, _mm256_and_si256(nibbles, _mm256_set1_epi8(0x0F)));
}

/* For each of 32 places, the fingerprints that start there. */
SPECIALISED TARGET_AVX2 __m256i
fingerprints_at(const Prefilter *prefilter, const uint8_t *text, int width)
{
	__m256i found = _mm256_set1_epi8(-1);

#pragma GCC unroll 4
	for (int i = 0; i < width; i++)
	{
		__m256i bytes = load(text + i);
		__m256i low = look_up(prefilter->low[i], bytes);
		__m256i high = look_up(prefilter->high[i], _mm256_srli_epi16(bytes, 4));

		found = _mm256_and_si256(found, _mm256_and_si256(low, high));
	}
	return found;
}

SPECIALISED TARGET_AVX2 bool
passes_with_avx2(const Prefilter *prefilter, Span text, int width)
{
	size_t reach = sizeof(__m256i) + width - 1;

	if (text.length < reach)
		return passes_portably(prefilter, text);

	/* The last block overlaps the one before it, so nothing past the row is read. */
	size_t last = text.length - reach;
	__m256i found = fingerprints_at(prefilter, text.data + last, width);
	__m256i bytes = _mm256_or_si256(load(text.data + last), load(text.data + last + width - 1));

	for (size_t i = 0; i < last; i += sizeof(__m256i))
	{
		found = _mm256_or_si256(found, fingerprints_at(prefilter, text.data + i, width));
		bytes = _mm256_or_si256(bytes, load(text.data + i));
	}
	return (_mm256_testz_si256(found, found) == 0) |
	       (prefilter->passes_non_ascii & (_mm256_movemask_epi8(bytes) != 0));
}

SPECIALISED TARGET_AVX2 bool
passes_at_any_width(const Prefilter *prefilter, Span text)
{
	switch (prefilter->width)
	{
		case 1:
			return passes_with_avx2(prefilter, text, 1);
		case 2:
			return passes_with_avx2(prefilter, text, 2);
		case 3:
			return passes_with_avx2(prefilter, text, 3);
		default:
			return passes_with_avx2(prefilter, text, MOST_FINGERPRINT_BYTES);
	}
}

static TARGET_AVX2 size_t
search_with_avx2(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Host *host)
{
	return search_rows(prefilter, passes_at_any_width, rows, count, passed, host);
}

#endif

size_t
prefilter_search(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Host *host)
{
#ifdef WITH_AVX2
	if (use_avx2)
		return search_with_avx2(prefilter, rows, count, passed, host);
#endif
	return search_rows(prefilter, passes_portably, rows, count, passed, host);
}
