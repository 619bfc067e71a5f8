#include "common/lookahead.h"
#include "common/simd.h"
#include "regex/engine/prefilter.h"
#include "regex/engine/recode.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

/* A long row is searched in pieces, so as to stop at a hit or a cancel. */
#define PIECE_BYTES 4096

/* Rows that are searched as one text, without looking for a cancel. */
#define MAX_STRETCH_BYTES 65536

/* More than a vector, since a page is not all text and a hit skips the rest of its row. */
#define VECTOR_LOOKAHEAD 40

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

/* A bit for each of the 32 bytes before `end` that ends a fingerprint, or passes by itself. */
SPECIALISED TARGET_AVX2 uint32_t
hits_before(const Prefilter *prefilter, const uint8_t *end, __m256i high_bits, int width)
{
	const uint8_t *text = end - sizeof(__m256i);
	__m256i found = _mm256_or_si256(fingerprints_at(prefilter, text - (width - 1), width),
	                                _mm256_and_si256(load(text), high_bits));

	return ~(uint32_t) _mm256_movemask_epi8(_mm256_cmpeq_epi8(found, _mm256_setzero_si256()));
}

/* How many rows, from the first, each end at the start of the one before. */
static inline size_t
stretch_rows(const Span *rows, size_t count)
{
	size_t bytes = rows[0].length;
	size_t row = 1;

	while (row < count && rows[row].data + rows[row].length == rows[row - 1].data &&
	       (bytes += rows[row].length) <= MAX_STRETCH_BYTES)
		row++;
	return row;
}

/*
 * An index page holds its rows as a stretch, which is searched backwards as one text. That saves a
 * mispredicted branch for each row, and a hit across two rows only passes one more. Leaves *next at
 * the first row that it has not settled, since the last bytes are too few for a vector.
 */
SPECIALISED TARGET_AVX2 size_t
search_stretch(const Prefilter *restrict prefilter, const Span *rows, size_t *next,
               const uint8_t *start, uint32_t *restrict passed, int width)
{
	__m256i high_bits = _mm256_set1_epi8(prefilter->passes_non_ascii ? (char) 0x80 : 0);
	size_t row = *next;
	const uint8_t *end = rows[row].data + rows[row].length;
	Lookahead ahead = lookahead; /* a copy stays in registers */
	size_t found = 0;

	while (end - start >= (ptrdiff_t) sizeof(__m256i) + width)
	{
		uint32_t hits = hits_before(prefilter, end, high_bits, width);

		lookahead_fetch(&ahead, VECTOR_LOOKAHEAD);
		if (__builtin_expect(hits == 0, 1))
		{
			end -= sizeof(__m256i);
			continue;
		}
		for (end -= __builtin_clz(hits); rows[row].data >= end;)
			row++;
		passed[found++] = (uint32_t) row;
		end = rows[row++].data;
	}
	while (end > start && rows[row].data >= end)
		row++;
	lookahead = ahead;
	*next = row;
	return found;
}

SPECIALISED TARGET_AVX2 size_t
search_at_width(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                const Arena *arena, int width)
{
	size_t found = 0;

	for (size_t row = 0; row < count;)
	{
		size_t stop = row + stretch_rows(&rows[row], count - row);

		if (stop > row + 1)
			found +=
				search_stretch(prefilter, rows, &row, rows[stop - 1].data, passed + found, width);
		for (; row < stop; row++)
		{
			passed[found] = (uint32_t) row;
			found += row_passes(prefilter, passes_with_avx2, rows[row], arena, width);
		}
	}
	return found;
}

static TARGET_AVX2 size_t
search_with_avx2(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Arena *arena)
{
	switch (prefilter->width)
	{
		case 1:
			return search_at_width(prefilter, rows, count, passed, arena, 1);
		case 2:
			return search_at_width(prefilter, rows, count, passed, arena, 2);
		case 3:
			return search_at_width(prefilter, rows, count, passed, arena, 3);
		default:
			return search_at_width(prefilter, rows, count, passed, arena, MAX_FINGERPRINT_BYTES);
	}
}

#endif

size_t
prefilter_search(const Prefilter *prefilter, const Span *rows, size_t count, uint32_t *passed,
                 const Arena *arena)
{
#ifdef WITH_AVX2
	if (use_avx2)
		return search_with_avx2(prefilter, rows, count, passed, arena);
#endif

	size_t found = 0;

	for (size_t row = 0; row < count; row++)
	{
		passed[found] = (uint32_t) row;
		found += row_passes(prefilter, passes_portably, rows[row], arena, prefilter->width);
	}
	return found;
}
