#include "regex/engine/prefilter.h"
#include "regex/engine/recode.h"
#include "regex/engine/stretch.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

/* A long row is searched in pieces, so as to stop at a hit or a cancel. */
#define PIECE_BYTES 4096

/* Shift-and: byte i of `partial` has the fingerprints whose first i + 1 bytes were just read. */
static bool
passes_portably(const Prefilter *prefilter, Span text, int width)
{
	uint32_t partial = 0;
	uint32_t seen = 0;

	for (size_t i = 0; i < text.length; i++)
	{
		partial = (partial << 8 | 0xFF) & prefilter->by_byte[text.data[i]];
		seen |= partial;
	}
	return seen >> 8 * (width - 1) != 0 || (prefilter->passes_non_ascii && !is_ascii(text));
}

typedef bool (*Test)(const Prefilter *prefilter, Span text, int width);

SPECIALISED bool
row_passes(const Prefilter *prefilter, Test passes, Span rest, const Arena *arena, int width)
{
	lookahead_fetch(&lookahead, ROW_LOOKAHEAD);
	while (rest.length > PIECE_BYTES && !passes(prefilter, (Span){rest.data, PIECE_BYTES}, width))
	{
		rest.data += PIECE_BYTES - MAX_FINGERPRINT_BYTES;
		rest.length -= PIECE_BYTES - MAX_FINGERPRINT_BYTES;
		arena->check_cancel();
	}
	return rest.length > PIECE_BYTES || passes(prefilter, rest, width);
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
		return passes_portably(prefilter, text, width);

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
row_passes_with_avx2(const void *prefilter, Span row, const Arena *arena, int width)
{
	return row_passes(prefilter, passes_with_avx2, row, arena, width);
}

/* A bit for each of 32 bytes that ends a fingerprint, or passes by itself. */
SPECIALISED TARGET_AVX2 uint64_t
hits_at(const Prefilter *prefilter, const uint8_t *text, int width)
{
	__m256i high_bits = _mm256_set1_epi8(prefilter->passes_non_ascii ? (char) 0x80 : 0);
	__m256i found = _mm256_or_si256(fingerprints_at(prefilter, text - (width - 1), width),
	                                _mm256_and_si256(load(text), high_bits));

	return ~(uint32_t) _mm256_movemask_epi8(_mm256_cmpeq_epi8(found, _mm256_setzero_si256()));
}

SPECIALISED TARGET_AVX2 uint64_t
hits_with_avx2(const void *prefilter, const uint8_t *end, int width)
{
	return hits_at(prefilter, end - 64, width) | hits_at(prefilter, end - 32, width) << 32;
}

/* A prefilter's tables, as a local variable so that they stay in registers. */
typedef struct WideTables
{
	const Prefilter *prefilter;
	__m512i high_bits;
	__m512i halves[MAX_FINGERPRINT_BYTES][2];
} WideTables;

SPECIALISED TARGET_AVX512 uint64_t
hits_with_avx512(const void *filter, const uint8_t *end, int width)
{
	const WideTables *tables = filter;
	__m512i found = _mm512_set1_epi8(-1);
	__m512i bytes = found;

#pragma GCC unroll 4
	for (int i = 0; i < width; i++)
	{
		bytes = _mm512_loadu_si512(end - BLOCK_BYTES - (width - 1) + i);
		found &= _mm512_permutex2var_epi8(tables->halves[i][0], bytes, tables->halves[i][1]);
	}
	found |= bytes & tables->high_bits;
	return _mm512_test_epi8_mask(found, found);
}

SPECIALISED TARGET_AVX512 bool
row_passes_with_avx512(const void *tables, Span row, const Arena *arena, int width)
{
	return row_passes_with_avx2(((const WideTables *) tables)->prefilter, row, arena, width);
}

SPECIALISED FilterParts
at_width(FilterParts parts, int width)
{
	return (FilterParts){parts.hits_before, parts.row_passes, width, BLOCK_BYTES + width - 1,
	                     BLOCK_BYTES};
}

SPECIALISED size_t
search_with(const void *filter, FilterParts parts, const Span *rows, size_t count, uint32_t *passed,
            const Arena *arena)
{
	switch (parts.width)
	{
		case 1:
			return filter_rows(filter, at_width(parts, 1), rows, count, passed, arena);
		case 2:
			return filter_rows(filter, at_width(parts, 2), rows, count, passed, arena);
		case 3:
			return filter_rows(filter, at_width(parts, 3), rows, count, passed, arena);
		default:
			return filter_rows(filter, at_width(parts, MAX_FINGERPRINT_BYTES), rows, count, passed,
			                   arena);
	}
}

static TARGET_AVX2 size_t
search_with_avx2(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Arena *arena)
{
	return search_with(prefilter,
	                   (FilterParts){hits_with_avx2, row_passes_with_avx2, prefilter->width}, rows,
	                   count, passed, arena);
}

static TARGET_AVX512 size_t
search_with_avx512(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                   const Arena *arena)
{
	WideTables tables;

	tables.prefilter = prefilter;
	tables.high_bits = _mm512_set1_epi8(prefilter->passes_non_ascii ? (char) 0x80 : 0);
#pragma GCC unroll 4
	for (int i = 0; i < MAX_FINGERPRINT_BYTES; i++)
	{
		tables.halves[i][0] = _mm512_loadu_si512(prefilter->by_seven_bits[i]);
		tables.halves[i][1] = _mm512_loadu_si512(prefilter->by_seven_bits[i] + 64);
	}
	return search_with(&tables,
	                   (FilterParts){hits_with_avx512, row_passes_with_avx512, prefilter->width},
	                   rows, count, passed, arena);
}

#endif

size_t
prefilter_search(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Arena *arena)
{
#ifdef WITH_AVX2
	if (use_avx2)
		return (use_avx512 ? search_with_avx512 : search_with_avx2)(prefilter, rows, count, passed,
		                                                            arena);
#endif

	size_t found = 0;

	for (size_t row = 0; row < count; row++)
	{
		passed[found] = (uint32_t) row;
		found += row_passes(prefilter, passes_portably, rows[row], arena, prefilter->width);
	}
	return found;
}
