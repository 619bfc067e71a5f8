#include "rules/engine/wildcards_search.h"
#include "common/simd.h"
#include "common/text.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

#define CANCEL_WORK 65536
#define CASE_BIT 0x20

typedef struct Context
{
	const Characters *characters;
	const Arena *arena;
} Context;

static inline bool
continues_character(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

static inline size_t
character_length(const Reading *reading, size_t place)
{
	const Characters *characters = ((const Context *) reading->context)->characters;
	Span row = reading->row;
	size_t length = 1;

	if (row.data[place] < 0x80)
		return 1;
	if (characters->encoding == ENCODING_OTHER_MULTIBYTE)
		return characters->length_at(row.data + place);
	while (reading->is_utf8 && place + length < row.length &&
	       continues_character(row.data[place + length]))
		length++;
	return length;
}

static bool
is_word(Reading *reading, size_t place)
{
	const Characters *characters = ((const Context *) reading->context)->characters;

	while (reading->is_utf8 && place > 0 && continues_character(reading->row.data[place]))
		place--;
	return characters->is_word != NULL &&
	       characters->is_word(characters->context,
	                           (Span){reading->row.data + place, character_length(reading, place)});
}

static inline void
obey_cancel(Reading *reading)
{
	if (++reading->work < CANCEL_WORK)
		return;
	reading->work = 0;
	((const Context *) reading->context)->arena->check_cancel();
}

static size_t
find_portably(Reading *reading, const Piece *piece, size_t place)
{
	for (; place + piece->length <= reading->row.length; place += character_length(reading, place))
	{
		obey_cancel(reading);
		if (has_bytes_at(reading, piece, place))
			return place;
	}
	return NOT_FOUND;
}

#ifdef WITH_AVX2

typedef uint8_t Bytes __attribute__((vector_size(32), aligned(1)));

static inline bool
has_same_bytes(Reading *reading, const Piece *piece, size_t place)
{
	if (piece->folds)
		return has_bytes_at(reading, piece, place);
	reading->work += piece->length / sizeof(Bytes);
	return memcmp(reading->row.data + place, piece_bytes(piece).data, piece->length) == 0;
}

/* Looks for the first, middle and last bytes together. In UTF-8, a match starts at a character. */
static TARGET_AVX2 inline size_t
find_with_avx2(Reading *reading, const Piece *piece, size_t place)
{
	const uint8_t *bytes = piece_bytes(piece).data;
	size_t last = piece->length - 1;
	uint8_t blur = piece->folds ? CASE_BIT : 0;

	for (; place + last < reading->row.length; place += sizeof(Bytes))
	{
		const uint8_t *text = reading->row.data + place;
		Bytes differences = (*(const Bytes *) text ^ bytes[0]) |
		                    (*(const Bytes *) (text + last / 2) ^ bytes[last / 2]) |
		                    (*(const Bytes *) (text + last) ^ bytes[last]);

		for (uint32_t hits = _mm256_movemask_epi8((__m256i) ((differences | blur) == blur));
		     hits != 0; hits &= hits - 1)
		{
			size_t start = place + __builtin_ctz(hits);

			obey_cancel(reading);
			if (start + last < reading->row.length && has_same_bytes(reading, piece, start))
				return start;
		}
	}
	return NOT_FOUND;
}

static TARGET_AVX2 bool
match_with_avx2(const Wildcards *wildcards, Reading *reading)
{
	return wildcards_match(wildcards, (Reader){find_with_avx2, character_length, is_word}, reading);
}

#endif

static const Reader portable_reader = {find_portably, character_length, is_word};

bool
wildcards_search(const Wildcards *wildcards, Span row, const Characters *characters,
                 const Arena *arena)
{
	Reading reading = {row, characters->encoding == ENCODING_UTF8,
	                   .context = &(Context){characters, arena}};

#ifdef WITH_AVX2
	if (use_avx2 && (characters->encoding != ENCODING_OTHER_MULTIBYTE || is_ascii(row)))
		return match_with_avx2(wildcards, &reading);
#endif
	return wildcards_match(wildcards, portable_reader, &reading);
}

bool
piece_matches_at(const Piece *piece, Span row, size_t place, const Characters *characters)
{
	Reading reading = {row, characters->encoding == ENCODING_UTF8,
	                   .context = &(Context){characters}};

	return place < row.length && piece->length <= row.length - place &&
	       (piece->folds ? has_bytes_at(&reading, piece, place)
	                     : memcmp(row.data + place, piece_bytes(piece).data, piece->length) == 0) &&
	       has_edges_at(portable_reader, &reading, piece, place);
}
