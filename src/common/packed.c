#include "common/lookahead.h"
#include "common/packed.h"
#include "common/simd.h"

#ifdef WITH_AVX2
#include <immintrin.h>

/* A unit of this from n on, as a shuffle, moves a unit's bytes down by n and fills it with NULs. */
static const int8_t shifts[2 * PACKED_UNIT] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                               11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
                                               -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

/* Nothing outside the value is read, so the last unit's load overlaps the one before it. */
static TARGET_AVX2 inline void
stream_value(Span value, __m128i *target)
{
	size_t units = value.length / PACKED_UNIT;
	__m128i last = _mm_setzero_si128();

	for (size_t i = 0; i < units; i++)
		_mm_stream_si128(target + i, _mm_loadu_si128((const __m128i *) value.data + i));
	if (units == 0)
		memcpy(&last, value.data, value.length);
	else
		last = _mm_shuffle_epi8(
			_mm_loadu_si128((const __m128i *) (value.data + value.length - PACKED_UNIT)),
			_mm_loadu_si128((const __m128i *) &shifts[PACKED_UNIT - value.length % PACKED_UNIT]));
	_mm_stream_si128(target + units, last);
}

static TARGET_AVX2 size_t
stream_with_avx2(ColumnWriter *writer, Span *values, size_t count)
{
	ColumnWriter column = *writer;
	Lookahead ahead = lookahead;
	size_t i = 0;

	for (; i < count && values[i].data != NULL && packed_has_room(&column, values[i].length); i++)
	{
		uint32_t end = column.size + (uint32_t) values[i].length;

		lookahead_fetch(&ahead, ROW_LOOKAHEAD);
		if (values[i].length > ROW_LOOKAHEAD)
			lookahead_fetch(&ahead, smaller(values[i].length / CACHE_LINE, 64) * CACHE_LINE -
			                            2 * CACHE_LINE);
		stream_value(values[i], (__m128i *) (column.text + column.size));
		values[i].data = column.text + column.size;
		column.ends[column.rows++] = end;
		column.size = (end | (PACKED_UNIT - 1)) + 1;
	}
	lookahead = ahead;
	*writer = column;
	return i;
}
#endif

size_t
packed_stream(ColumnWriter *column, Span *values, size_t count)
{
	size_t i = 0;

#ifdef WITH_AVX2
	if (use_avx2)
		return stream_with_avx2(column, values, count);
#endif
	for (; i < count && values[i].data != NULL && packed_has_room(column, values[i].length); i++)
		values[i] = packed_append(column, values[i]);
	return i;
}

void
packed_publish(void)
{
#ifdef WITH_AVX2
	_mm_sfence();
#endif
}

size_t
packed_size(const Span *values, size_t rows)
{
	size_t size = 0;

	for (size_t row = 0; row < rows; row++)
		size += round_up(values[row].length + 1, PACKED_UNIT);
	return size;
}

void
packed_write(const Span *values, size_t rows, uint8_t *text, uint32_t *ends)
{
	ColumnWriter column = {text, ends};

	for (size_t row = 0; row < rows; row++)
		packed_append(&column, values[row]);
}
