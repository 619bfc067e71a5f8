/* Turns text into the symbols that the engines align. */
#ifndef GPUGREP_ALIGN_SYMBOLS_H
#define GPUGREP_ALIGN_SYMBOLS_H

#include "align/engine/pair.h"
#include "common/text.h"

/* Without a matrix, the symbols of the characters that are not ASCII. */
#define FIRST_NUMBERED 128
#define NOT_IN_QUERY (QUERY_PADDING - 1)
#define MAX_NUMBERED (NOT_IN_QUERY - FIRST_NUMBERED)

#define ALPHABET_SLOTS 256

/* Loops over text check for a cancel once in this many steps. */
#define TEXT_CANCEL_INTERVAL (1 << 20)

/* The bytes, at most four, in a character that is not ASCII. No later byte of it is ASCII. */
typedef int (*CharacterLength)(const uint8_t *character);

/* Set the first three members and zero the rest. */
typedef struct Encoder
{
	const Scoring *scoring;
	CharacterLength character_length;
	const Arena *arena;

	Span query_text;
	Sequence query;

	/* Without a matrix, a hash table of the query's characters that are not ASCII. */
	int alphabet_size;
	uint32_t characters[ALPHABET_SLOTS];
	uint8_t symbols[ALPHABET_SLOTS];
} Encoder;

/* The pair may point into the texts. A query that equals the last one shares its symbols. */
extern Pair encode_pair(Encoder *encoder, Span seq, Span query);

/* The length that a text's sequence would have. */
extern size_t count_symbols(const Encoder *encoder, Span text);

static inline bool
is_skipped(const Scoring *scoring, uint8_t first_byte)
{
	return scoring->has_matrix && first_byte < 128 && scoring->symbol_of[first_byte] == PADDING;
}

/* Takes the first character off a text, and returns it. */
static inline Span
take_character(Span *text, CharacterLength character_length)
{
	Span character = {text->data, 1};

	if (*text->data >= 128)
		character.length = smaller(character_length(text->data), text->length);
	text->data += character.length;
	text->length -= character.length;
	return character;
}

#endif
