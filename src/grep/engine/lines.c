#include <string.h>

#include "common/simd.h"
#include "grep/engine/lines.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 64

/* Blocks whose line ends are listed together. */
#define RUN_BLOCKS 32

static inline Span
line_before(const uint8_t *start, const uint8_t *newline)
{
	return (Span){start, newline - start - (newline > start && newline[-1] == '\r')};
}

static inline void
advance_to(Span *text, const uint8_t *place)
{
	*text = (Span){place, text->data + text->length - place};
}

Span
line_take(Span *text)
{
	const uint8_t *newline = memchr(text->data, '\n', text->length);
	Span line = newline != NULL ? line_before(text->data, newline) : *text;

	advance_to(text, newline != NULL ? newline + 1 : text->data + text->length);
	return line;
}

#ifdef WITH_AVX2

SPECIALISED TARGET_AVX2 uint64_t
newlines_in(const uint8_t *block)
{
	__m256i newline = _mm256_set1_epi8('\n');
	uint32_t low = _mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *) block), newline));
	uint32_t high = _mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *) block + 1), newline));

	return (uint64_t) high << 32 | low;
}

/* Most blocks have one line end or none, and which cannot be predicted. So neither branches. */
static TARGET_AVX2 size_t
take_with_avx2(Span *text, Span *lines, size_t most)
{
	const uint8_t *run = text->data;
	const uint8_t *start = run;
	size_t count = 0;

	for (size_t runs = text->length / (RUN_BLOCKS * BLOCK_BYTES); runs > 0 && count < most; runs--)
	{
		uint16_t ends[RUN_BLOCKS * BLOCK_BYTES + 2];
		size_t found = 0;

		for (size_t block = 0; block < RUN_BLOCKS * BLOCK_BYTES; block += BLOCK_BYTES)
		{
			uint64_t bits = newlines_in(run + block);
			uint16_t *next = &ends[found];

			found += __builtin_popcountll(bits);
			do
			{
				*next++ = block + _tzcnt_u64(bits);
				bits = _blsr_u64(bits);
				*next++ = block + _tzcnt_u64(bits);
				bits = _blsr_u64(bits);
			} while (bits != 0);
		}
		for (size_t i = 0; i < found && count < most; i++)
		{
			lines[count++] = line_before(start, run + ends[i]);
			start = run + ends[i] + 1;
		}
		run += RUN_BLOCKS * BLOCK_BYTES;
	}
	advance_to(text, start);
	return count;
}

/* Stops inside a line, but always before the end of the last that is wanted. */
static TARGET_AVX2 size_t
skip_with_avx2(Span *text, size_t most)
{
	size_t count = 0;

	while (text->length > BLOCK_BYTES)
	{
		size_t found = __builtin_popcountll(newlines_in(text->data));

		if (count + found >= most)
			break;
		count += found;
		advance_to(text, text->data + BLOCK_BYTES);
	}
	return count;
}

#endif

size_t
lines_take(Span *text, Span *lines, size_t most)
{
	size_t count = 0;

#ifdef WITH_AVX2
	if (use_avx2)
		count = take_with_avx2(text, lines, most);
#endif
	while (count < most && text->length > 0)
		lines[count++] = line_take(text);
	return count;
}

size_t
lines_skip(Span *text, size_t most)
{
	size_t count = 0;

#ifdef WITH_AVX2
	if (use_avx2)
		count = skip_with_avx2(text, most);
#endif
	for (; count < most && text->length > 0; count++)
		line_take(text);
	return count;
}

size_t
lines_last_bytes(Span text, size_t count)
{
	size_t start = text.length;

	for (; count > 0 && start > 0; count--)
	{
		const uint8_t *newline = memrchr(text.data, '\n', start - 1);

		start = newline != NULL ? newline + 1 - text.data : 0;
	}
	return text.length - start;
}
