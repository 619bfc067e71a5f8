/*
 * Under a matrix, a symbol is its letter's number there. Without one, all that matters is which of
 * seq's characters equal which of the query's. So ASCII text is used as it is, the query's other
 * characters are numbered from 128, and all that the query lacks share one symbol. Only a query
 * with too many different characters for that makes a pair four bytes wide.
 */
#include "align/engine/symbols.h"
#include "common/simd.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

/* A character's bytes as one number, which is all that comparing needs. */
static inline uint32_t
take_number(const Encoder *encoder, Span *text)
{
	Span character = take_character(text, encoder->character_length);
	uint32_t number = 0;

	for (size_t i = 0; i < character.length; i++)
		number = number << 8 | character.data[i];
	return number;
}

#ifdef WITH_AVX2
/* Returns false, with only some done, for text that is short or has more than ASCII letters. */
TARGET_AVX2 static bool
translate_letters(const uint8_t *symbol_of, Span text, uint8_t *symbols)
{
	__m256i first = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *) &symbol_of['A']));
	__m256i rest = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *) &symbol_of['Q']));

	if (text.length < sizeof(__m256i))
		return false;
	for (size_t next = 0; next < text.length; next += sizeof(__m256i))
	{
		size_t at = smaller(next, text.length - sizeof(__m256i));
		__m256i bytes = _mm256_loadu_si256((const __m256i *) (text.data + at));
		__m256i letters = _mm256_sub_epi8(bytes | _mm256_set1_epi8(' '), _mm256_set1_epi8('a'));
		__m256i strays = _mm256_subs_epu8(letters, _mm256_set1_epi8('z' - 'a'));

		if (!_mm256_testz_si256(strays, strays))
			return false;
		_mm256_storeu_si256((__m256i *) (symbols + at),
		                    _mm256_blendv_epi8(_mm256_shuffle_epi8(first, letters),
		                                       _mm256_shuffle_epi8(rest, letters),
		                                       _mm256_slli_epi16(letters, 3)));
	}
	return true;
}
#endif

static Sequence
encode_letters(const Encoder *encoder, Span text)
{
	const uint8_t *symbol_of = encoder->scoring->symbol_of;
	CharacterLength character_length = encoder->character_length;
	uint8_t *symbols = arena_allocate(encoder->arena, text.length, 1);
	size_t length = 0;

	while (text.length > 0)
	{
		Span piece = {text.data, smaller(text.length, TEXT_CANCEL_INTERVAL)};
		size_t stop = text.length - piece.length;

		encoder->arena->check_cancel();
#ifdef WITH_AVX2
		if (use_avx2 && translate_letters(symbol_of, piece, symbols + length))
		{
			text = (Span){text.data + piece.length, stop};
			length += piece.length;
		}
#endif
		while (text.length > stop)
		{
			uint8_t first = *take_character(&text, character_length).data;
			uint8_t symbol = first < 128 ? symbol_of[first] : UNKNOWN_SYMBOL;

			symbols[length] = symbol;
			length += symbol != PADDING;
		}
	}
	return (Sequence){symbols, (uint32_t) length, 1};
}

static Sequence
encode_wide(const Encoder *encoder, Span text)
{
	uint32_t *symbols = arena_allocate(encoder->arena, text.length, sizeof(uint32_t));
	uint32_t length = 0;

	for (; text.length > 0; length++)
	{
		if (length % TEXT_CANCEL_INTERVAL == 0)
			encoder->arena->check_cancel();
		symbols[length] = take_number(encoder, &text);

		/* In a single-byte encoding, a character could pass for padding. */
		if (symbols[length] == QUERY_PADDING)
			symbols[length] = UINT32_MAX;
	}
	return (Sequence){(const uint8_t *) symbols, length, sizeof(uint32_t)};
}

static inline uint8_t
look_up(Encoder *encoder, uint32_t character, bool may_add)
{
	size_t slot = (character * UINT32_C(2654435761)) >> 24;

	for (; encoder->characters[slot] != 0; slot = (slot + 1) % ALPHABET_SLOTS)
		if (encoder->characters[slot] == character)
			return encoder->symbols[slot];
	if (!may_add || encoder->alphabet_size == MAX_NUMBERED)
		return NOT_IN_QUERY;
	encoder->characters[slot] = character;
	return encoder->symbols[slot] = FIRST_NUMBERED + encoder->alphabet_size++;
}

static Sequence
encode_numbered(Encoder *encoder, Span text, bool is_query)
{
	uint8_t *symbols = arena_allocate(encoder->arena, text.length, 1);
	uint32_t length = 0;

	for (Span rest = text; rest.length > 0; length++)
	{
		uint32_t character = take_number(encoder, &rest);

		if (length % TEXT_CANCEL_INTERVAL == 0)
			encoder->arena->check_cancel();
		symbols[length] = character < 128 ? character : look_up(encoder, character, is_query);
		if (is_query && symbols[length] == NOT_IN_QUERY)
		{
			arena_release(encoder->arena, symbols);
			return encode_wide(encoder, text);
		}
	}
	return (Sequence){symbols, length, 1};
}

static inline Sequence
encode(Encoder *encoder, Span text, bool is_query)
{
	if (encoder->scoring->has_matrix)
		return encode_letters(encoder, text);
	if (!is_query && encoder->query.width > 1)
		return encode_wide(encoder, text);
	if (is_ascii(text))
		return (Sequence){text.data, (uint32_t) text.length, 1};
	return encode_numbered(encoder, text, is_query);
}

/* Whether eight bytes are all ASCII, and none is white space or a control character. */
static inline bool
is_visible_word(const uint8_t *bytes)
{
	uint64_t word = load_word(bytes);

	return ((word | (word - UINT64_C(0x2121212121212121))) & TOP_BITS) == 0;
}

size_t
count_symbols(const Encoder *encoder, Span text)
{
	const Scoring *scoring = encoder->scoring;
	size_t count = 0;

	for (size_t step = 0; text.length > 0; step++)
	{
		if (step % TEXT_CANCEL_INTERVAL == 0)
			encoder->arena->check_cancel();
		if (text.length >= sizeof(uint64_t) && is_visible_word(text.data))
		{
			text = (Span){text.data + sizeof(uint64_t), text.length - sizeof(uint64_t)};
			count += sizeof(uint64_t);
		}
		else
			count += !is_skipped(scoring, *take_character(&text, encoder->character_length).data);
	}
	return count;
}

Pair
encode_pair(Encoder *encoder, Span seq, Span query)
{
	if (encoder->query.width == 0 || !texts_are_equal(query, encoder->query_text))
	{
		if (encoder->alphabet_size > 0)
			memset(encoder->characters, 0, sizeof(encoder->characters));
		encoder->alphabet_size = 0;
		encoder->query_text = query;
		encoder->query = encode(encoder, query, true);
	}
	return (Pair){encode(encoder, seq, false), encoder->query};
}
