#include "diff/engine/tokens.h"
#include "common/simd.h"
#include "common/dynarray.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 64

/* Only a first guess at the room that a text's tokens need. */
#define BYTES_PER_LINE 16
#define BYTES_PER_WORD 3

static inline size_t
token_end(const Comparison *comparison, Span text, size_t offset)
{
	if (comparison->unit == UNIT_CHARACTER)
		return offset + character_length(comparison, text, offset);
	if (comparison->unit == UNIT_LINE)
	{
		const uint8_t *newline = memchr(text.data + offset, '\n', text.length - offset);

		return newline == NULL ? text.length : (size_t) (newline - text.data) + 1;
	}

	bool space = is_space(text.data[offset]);

	while (++offset < text.length && is_space(text.data[offset]) == space)
		;
	return offset;
}

#ifdef WITH_AVX2
/* A bit for each of 32 bytes that is a newline, or for words, any white space. */
SPECIALISED TARGET_AVX2 uint64_t
find_separators(Unit unit, const uint8_t *half_block)
{
	typedef uint8_t Bytes __attribute__((vector_size(32)));

	Bytes bytes = (Bytes) _mm256_loadu_si256((const __m256i *) half_block);

	return (uint32_t) _mm256_movemask_epi8(
		(__m256i) (unit == UNIT_LINE ? bytes == '\n'
	                                 : (bytes == ' ') | (bytes - '\t' <= '\r' - '\t')));
}

/* Adds the ends of the lines or words in whole blocks. A word's end shows in the next byte. */
SPECIALISED TARGET_AVX2 void
split_blocks(Unit unit, Span text, DynArray *starts, const Arena *arena)
{
	for (size_t offset = 0; offset + BLOCK_BYTES < text.length; offset += BLOCK_BYTES)
	{
		const uint8_t *block = text.data + offset;
		uint32_t *next = dynarray_reserve(starts, BLOCK_BYTES, sizeof(uint32_t), arena);
		uint64_t ends = find_separators(unit, block) | find_separators(unit, block + 32) << 32;

		if (unit == UNIT_WORD)
			ends ^= ends >> 1 | (uint64_t) is_space(block[BLOCK_BYTES]) << 63;
		check_cancel_at(offset / BLOCK_BYTES, arena);
		starts->count += _mm_popcnt_u64(ends);

		/* Writing four, needed or not, spares a branch that could not be predicted. */
		do
		{
#pragma GCC unroll 4
			for (int i = 0; i < 4; i++, ends = _blsr_u64(ends))
				*next++ = offset + _tzcnt_u64(ends) + 1;
		} while (ends != 0);
	}
}

static TARGET_AVX2 void
split_with_avx2(Unit unit, Span text, DynArray *starts, const Arena *arena)
{
	if (unit == UNIT_LINE)
		split_blocks(UNIT_LINE, text, starts, arena);
	else
		split_blocks(UNIT_WORD, text, starts, arena);
}
#endif

static Tokens
split_characters(const Comparison *comparison, Span text, const Arena *arena)
{
	Tokens tokens = {text.data, arena_allocate(arena, text.length + 1, sizeof(uint32_t))};

	for (size_t offset = 0; offset < text.length;)
	{
		check_cancel_at(tokens.count, arena);
		tokens.starts[tokens.count++] = offset;
		offset += character_length(comparison, text, offset);
	}
	tokens.starts[tokens.count] = text.length;
	return tokens;
}

Tokens
tokens_split(const Comparison *comparison, Span text, const Arena *arena)
{
	if (comparison->unit == UNIT_CHARACTER)
		return split_characters(comparison, text, arena);

	size_t guess = text.length / (comparison->unit == UNIT_LINE ? BYTES_PER_LINE : BYTES_PER_WORD);
	DynArray starts = {0};

	*(uint32_t *) dynarray_reserve(&starts, guess + BLOCK_BYTES + 1, sizeof(uint32_t), arena) = 0;
	starts.count = 1;
#ifdef WITH_AVX2
	if (use_avx2)
		split_with_avx2(comparison->unit, text, &starts, arena);
#endif
	for (uint32_t offset = ((uint32_t *) starts.items)[starts.count - 1]; offset < text.length;)
	{
		offset = token_end(comparison, text, offset);
		dynarray_add(&starts, &offset, sizeof(offset), arena);
		check_cancel_at(starts.count, arena);
	}
	return (Tokens){text.data, starts.items, (int32_t) starts.count - 1};
}

static uint8_t *
write_key(const Comparison *comparison, Span token, uint8_t *key, const Arena *arena)
{
	while (comparison->spacing != IGNORE_NO_SPACE && token.length > 0 &&
	       is_space(token.data[token.length - 1]))
		token.length--;
	for (size_t i = 0; i < token.length; i++)
	{
		uint8_t byte = token.data[i];

		check_cancel_at(i, arena);
		if (comparison->spacing < IGNORE_SPACE_AMOUNT || !is_space(byte))
			*key++ = comparison->ignore_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
		else if (comparison->spacing == IGNORE_SPACE_AMOUNT && !is_space(token.data[i + 1]))
			*key++ = ' ';
	}
	return key;
}

Tokens
tokens_keys(const Comparison *comparison, Tokens tokens, const Arena *arena)
{
	if (comparison->spacing == IGNORE_NO_SPACE && !comparison->ignore_case)
		return tokens;

	/* The keys follow their starts in one allocation. */
	size_t starts_size = ((size_t) tokens.count + 1) * sizeof(uint32_t);
	uint32_t *starts = arena_allocate(arena, starts_size + tokens.starts[tokens.count], 1);
	uint8_t *text = (uint8_t *) starts + starts_size;

	starts[0] = 0;
	for (int32_t i = 0; i < tokens.count; i++)
	{
		check_cancel_at(i, arena);
		starts[i + 1] = write_key(comparison, token_at(&tokens, i), text + starts[i], arena) - text;
	}
	return (Tokens){text, starts, tokens.count};
}

/* The compiler vectorises a loop whose count it knows. */
void
widen_bytes(Span text, uint32_t *restrict tokens, const Arena *arena)
{
	size_t offset = 0;

	for (uint8_t block[16]; offset + sizeof(block) <= text.length; offset += sizeof(block))
	{
		check_cancel_at(offset / sizeof(block), arena);
		memcpy(block, text.data + offset, sizeof(block));
		for (size_t i = 0; i < sizeof(block); i++)
			tokens[offset + i] = block[i];
	}
	for (; offset < text.length; offset++)
		tokens[offset] = text.data[offset];
}

/* How many bytes are equal from two places on, or with a step of -1, just before them. */
SPECIALISED size_t
count_equal(const uint8_t *a, const uint8_t *b, ptrdiff_t step, size_t room)
{
	ptrdiff_t count = 0;

#pragma GCC unroll 2
	for (ptrdiff_t size = sizeof(uint64_t); size > 0; size /= sizeof(uint64_t))
	{
		ptrdiff_t back = step < 0 ? size : 0;

		while (count + size <= (ptrdiff_t) room &&
		       memcmp(a + count * step - back, b + count * step - back, size) == 0)
			count += size;
	}
	return count;
}

size_t
trim_texts(const Comparison *comparison, Span texts[SIDES])
{
	const uint8_t *old = texts[OLD].data;
	const uint8_t *old_end = old + texts[OLD].length;
	size_t room = smaller(texts[OLD].length, texts[NEW].length);
	size_t head = count_equal(old, texts[NEW].data, 1, room);

	if (head < larger(texts[OLD].length, texts[NEW].length))
		while (head > 0 && --head > 0 && !starts_token(comparison->unit, old + head))
			;

	size_t tail = count_equal(old_end, texts[NEW].data + texts[NEW].length, -1, room - head);

	while (tail > 0 && --tail > 0 && !starts_token(comparison->unit, old_end - tail))
		;
	for (int side = OLD; side < SIDES; side++)
		texts[side] = (Span){texts[side].data + head, texts[side].length - head - tail};
	return head;
}

int32_t
allowed_distance(const Comparison *comparison, const Span texts[SIDES], int32_t most,
                 const Arena *arena)
{
	size_t bytes = texts[OLD].length + texts[NEW].length;
	size_t tokens = 0;

	most = (int32_t) smaller(most, bytes);
	if (is_affordable(comparison->max_cells, bytes, most))
		return most;
	for (int side = OLD; side < SIDES; side++)
		for (size_t offset = 0; offset < texts[side].length; tokens++)
		{
			check_cancel_at(tokens, arena);
			offset = token_end(comparison, texts[side], offset);
		}
	return affordable_distance(comparison->max_cells, tokens, most);
}
