#include "common/simd.h"
#include "regex/engine/recode.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

/* Under an allowance, UTF-8's two-byte codes are always remembered, and the second plane never. */
#define FREE_CODES 0x800

/* Long rows are recoded in pieces, between which a query can be cancelled. */
#define PIECE_BYTES 16384

static bool
is_continuation(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

/* The bits of a code point that a UTF-8 byte holds, by the byte's high four bits. */
static const uint8_t payload_mask[16] = {0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F,
                                         0x3F, 0x3F, 0x3F, 0x3F, 0x1F, 0x1F, 0x0F, 0x07};

/*
 * Words and spaces alternate too often for a branch on each character's length. So every byte
 * looks up the code point as far as it is read, and a character's later bytes overwrite the
 * symbol of its earlier ones. A character not seen before comes out as UNKNOWN_SYMBOL.
 */
static size_t
recode_portably(const uint8_t *known, size_t known_codes, Span piece, uint8_t *symbols)
{
	uint32_t code = 0;
	size_t count = 0;

	for (size_t i = 0; i < piece.length; i++)
	{
		uint8_t byte = piece.data[i];
		uint32_t starts = !is_continuation(byte);

		code = (code << 6 & (starts - 1)) | (byte & payload_mask[byte >> 4]);
		count += starts;
		symbols[count - 1] = known[smaller(code, known_codes)];
	}
	return count;
}

#ifdef WITH_AVX2

#define BLOCK 32
#define BLOCK_REACH (BLOCK + 2)

SPECIALISED TARGET_AVX2 __m256i
widen(const uint8_t *text, int mask)
{
	return _mm256_and_si256(_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *) text)),
	                        _mm256_set1_epi16((short) mask));
}

/* For each of 16 places, the code of a character of up to three bytes that would start there. */
SPECIALISED TARGET_AVX2 __m256i
codes_at(const uint8_t *text)
{
	__m256i one = widen(text, 0xFF);
	__m256i two = _mm256_or_si256(_mm256_slli_epi16(widen(text, 0x1F), 6), widen(text + 1, 0x3F));
	__m256i three = _mm256_or_si256(_mm256_slli_epi16(two, 6), widen(text + 2, 0x3F));
	__m256i code = _mm256_blendv_epi8(one, two, _mm256_cmpgt_epi16(one, _mm256_set1_epi16(0x7F)));

	return _mm256_blendv_epi8(code, three, _mm256_cmpgt_epi16(one, _mm256_set1_epi16(0xDF)));
}

/* Looks up each character once, where the portable loop does so for each of its bytes. */
static TARGET_AVX2 size_t
recode_with_avx2(const uint8_t *known, size_t known_codes, Span piece, uint8_t *restrict symbols)
{
	__m256i last = _mm256_set1_epi16((short) smaller(known_codes, UINT16_MAX));
	size_t done = 0;
	size_t count = 0;

	while (done < piece.length - BLOCK_REACH + BLOCK)
	{
		/* The last block overlaps the one before it, so nothing past the piece is read. */
		size_t first = smaller(done, piece.length - BLOCK_REACH);
		const uint8_t *text = piece.data + first;
		__m256i bytes = _mm256_loadu_si256((const __m256i *) text);
		uint32_t starts = _mm256_movemask_epi8(_mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(-0x41)));
		uint16_t codes[BLOCK];

		/* A character of four bytes starts with 0xF0 or more. */
		if (_mm256_movemask_epi8(_mm256_subs_epu8(bytes, _mm256_set1_epi8(0x70))) != 0)
			break;
		_mm256_storeu_si256((__m256i *) codes, _mm256_min_epu16(codes_at(text), last));
		_mm256_storeu_si256((__m256i *) codes + 1,
		                    _mm256_min_epu16(codes_at(text + BLOCK / 2), last));
		for (starts &= ~0U << (done - first); starts != 0; starts &= starts - 1)
			symbols[count++] = known[codes[__builtin_ctz(starts)]];
		done = first + BLOCK;
	}
	while (done < piece.length && is_continuation(piece.data[done]))
		done++;
	return count + recode_portably(known, known_codes,
	                               (Span){piece.data + done, piece.length - done}, symbols + count);
}

#endif

static size_t
recode_known_utf8(const Recoder *recoder, Span piece, uint8_t *symbols)
{
#ifdef WITH_AVX2
	if (use_avx2 && piece.length >= BLOCK_REACH)
		return recode_with_avx2(recoder->known, recoder->known_codes, piece, symbols);
#endif
	return recode_portably(recoder->known, recoder->known_codes, piece, symbols);
}

/* As the server decodes, even damaged text: its symbol is remembered for this code's character. */
static size_t
code_of(const Recoder *recoder, Span character)
{
	bool is_utf8 = recoder->encoding == ENCODING_UTF8;
	size_t code = character.data[0];

	if (is_utf8 && character.length > 1)
		code &= payload_mask[code >> 4];
	for (size_t i = 1; i < character.length; i++)
		code = is_utf8 ? code << 6 | (character.data[i] & 0x3F) : code << 8 | character.data[i];
	return smaller(code, KNOWN_CODES);
}

/* A rule set has a table for each rule, so one for Cyrillic must not pay for all of Unicode. */
static void
make_room(Recoder *recoder, size_t code)
{
	size_t codes = FIRST_GROUP;

	while (codes <= code)
		codes *= 2;
	if (recoder->allowance != NULL && codes > FREE_CODES)
	{
		if (codes == KNOWN_CODES || *recoder->allowance < codes - recoder->known_codes)
			return;
		*recoder->allowance -= codes - recoder->known_codes;
	}

	uint8_t *known = arena_zeroed(&recoder->arena, codes + 1, 1);

	for (int ascii = 0; ascii < FIRST_GROUP; ascii++)
		known[ascii] = (uint8_t) ascii;
	if (recoder->known != NULL)
	{
		memcpy(known, recoder->known, recoder->known_codes);
		arena_release(&recoder->arena, recoder->known);
	}
	recoder->known = known;
	recoder->known_codes = codes;
}

/* For a character that the table lacks. */
static uint8_t
learn(Recoder *recoder, size_t code, Span character)
{
	uint32_t *recent = &recoder->recent[code % RECENT_CODES];

	if (code < KNOWN_CODES && *recent != 0 && *recent >> 8 == code)
		return (uint8_t) *recent;

	uint8_t symbol = recoder->symbol_of(recoder->context, character);

	if (code >= recoder->known_codes && code < KNOWN_CODES)
		make_room(recoder, code);
	if (code < recoder->known_codes)
		recoder->known[code] = symbol;
	else
		*recent = (uint32_t) code << 8 | symbol;
	return symbol;
}

/* Recodes the characters that start in text[*offset, stop), and moves *offset past them. */
static size_t
recode_and_learn(Recoder *recoder, Span text, size_t *offset, size_t stop, uint8_t *symbols)
{
	size_t count = 0;

	while (*offset < stop)
	{
		Span character = {text.data + *offset, recoder->length_of[text.data[*offset]]};

		/* Like the server, ignore a last character that is cut short. */
		*offset += character.length;
		if (*offset > text.length)
			break;

		size_t code = code_of(recoder, character);
		uint8_t symbol = recoder->known[smaller(code, recoder->known_codes)];

		symbols[count++] = symbol != UNKNOWN_SYMBOL ? symbol : learn(recoder, code, character);
	}
	return count;
}

static size_t
recode_piece(Recoder *recoder, Span text, size_t *offset, uint8_t *symbols)
{
	size_t stop = smaller(*offset + PIECE_BYTES, text.length);

	if (recoder->encoding == ENCODING_UTF8 && !is_continuation(text.data[*offset]))
	{
		while (stop < text.length && is_continuation(text.data[stop]))
			stop++;

		Span piece = {text.data + *offset, stop - *offset};
		size_t count = recode_known_utf8(recoder, piece, symbols);

		if (memchr(symbols, UNKNOWN_SYMBOL, count) == NULL)
		{
			*offset = stop;
			return count;
		}
	}
	return recode_and_learn(recoder, text, offset, stop, symbols);
}

Span
recode(Recoder *recoder, Span row, const Arena *scratch)
{
	if (is_ascii(row))
		return row;
	if (recoder->known == NULL)
		make_room(recoder, 0);

	uint8_t *symbols = arena_allocate(scratch, row.length, 1);
	size_t count = 0;

	for (size_t offset = 0; offset < row.length;)
	{
		scratch->check_cancel();
		count += recode_piece(recoder, row, &offset, symbols + count);
	}
	return (Span){symbols, count};
}

uint64_t
recoder_blocks_in(const Recoder *recoder, Span text)
{
	uint64_t blocks = 0;

	for (size_t offset = is_ascii(text) ? text.length : 0; offset < text.length;)
	{
		Span character = {text.data + offset, recoder->length_of[text.data[offset]]};

		offset += character.length;

		size_t code = offset <= text.length ? code_of(recoder, character) : 0;

		if (code >= FIRST_GROUP && code < KNOWN_CODES)
			blocks |= UINT64_C(1) << code / BLOCK_CODES;
	}
	return blocks;
}

/* The inverse of code_of(), for a code that is not ASCII. Returns 0 if no character has it. */
static size_t
spell(const Recoder *recoder, size_t code, uint8_t *bytes)
{
	bool is_utf8 = recoder->encoding == ENCODING_UTF8;
	size_t length = is_utf8 ? 2 + (code >= 0x800) + (code >= 0x10000) : 1 + (code >= 0x100);

	for (size_t i = length - 1; i > 0; i--, code >>= is_utf8 ? 6 : 8)
		bytes[i] = is_utf8 ? 0x80 | (code & 0x3F) : code & 0xFF;
	bytes[0] = is_utf8 ? 0xF00 >> length | code : code;
	return code <= UINT8_MAX && bytes[length - 1] != 0 && recoder->length_of[bytes[0]] == length
	           ? length
	           : 0;
}

void
recoder_learn_blocks(Recoder *recoder, uint64_t blocks, const Arena *scratch)
{
	if (recoder->known == NULL)
		make_room(recoder, 0);
	for (blocks &= ~recoder->learnt_blocks; blocks != 0; blocks &= blocks - 1)
	{
		size_t first = (size_t) __builtin_ctzll(blocks) * BLOCK_CODES;

		scratch->check_cancel();
		for (size_t code = first + BLOCK_CODES; code-- > larger(first, FIRST_GROUP);)
		{
			uint8_t bytes[MAX_CHARACTER_BYTES];
			Span character = {bytes, spell(recoder, code, bytes)};

			if (character.length > 0)
				learn(recoder, code, character);
		}
		recoder->learnt_blocks |= blocks & -blocks;
	}
}
