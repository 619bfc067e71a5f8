/*
 * A pattern that needs no automaton: literal text, with gaps of any length or of so many
 * characters. Every LIKE pattern is one, and so are most indicators and log templates. Making one
 * takes about as long as copying it, and it is hardly larger than its text.
 *
 * It is a list of pieces. '%user_from %', or the regex 'user.from ', is
 *
 *     FIND "user"    SKIP 1    HERE "from "
 *
 * A FIND and the pieces up to the next have a fixed length, so their first match leaves the most
 * room for the rest. When a piece fails, only the last FIND need look further.
 *
 * It is one block without pointers, which both devices read with wildcards_match().
 */
#ifndef GPUGREP_RULES_WILDCARDS_H
#define GPUGREP_RULES_WILDCARDS_H

#include "common/sink.h"
#include "regex/engine/machine.h"

typedef enum PieceKind
{
	PIECE_FIND, /* its bytes, here or further on */
	PIECE_HERE, /* its bytes */
	PIECE_SKIP, /* `length` characters */
	PIECE_END
} PieceKind;

/* What may lie at one end of a piece's bytes. If neither is set, anything may. */
#define WORD_START 1
#define WORD_END 2

#define MAX_PIECE_LENGTH 0xFFFFFF

/* The bytes of a FIND or a HERE follow it, padded to a multiple of four. There is at least one. */
typedef struct Piece
{
	uint32_t length : 24;
	uint32_t kind : 2;
	uint32_t folds : 1; /* the bytes are in lower case, and match ASCII letters in either */
	uint32_t before : 2;
	uint32_t after : 2;
} Piece;

/* Its kind is MACHINE_WILDCARDS, and its states are the pieces that follow it. */
typedef Machine Wildcards;

ANY_DEVICE const Piece *
first_piece(const Wildcards *wildcards)
{
	return (const Piece *) (wildcards + 1);
}

ANY_DEVICE const Piece *
end_of_pieces(const Wildcards *wildcards)
{
	return first_piece(wildcards) + (wildcards->size - sizeof(Wildcards)) / sizeof(Piece);
}

ANY_DEVICE Span
piece_bytes(const Piece *piece)
{
	Span bytes = {(const uint8_t *) (piece + 1), piece->kind <= PIECE_HERE ? piece->length : 0u};

	return bytes;
}

ANY_DEVICE const Piece *
next_piece(const Piece *piece)
{
	return piece + 1 + (piece_bytes(piece).length + sizeof(Piece) - 1) / sizeof(Piece);
}

/* A row as one device reads it. */
typedef struct Reading
{
	Span row;
	uint32_t is_utf8;
	size_t work;         /* in bytes compared */
	bool has_given_up;   /* then the answer means nothing */
	const void *context; /* the device's own */
} Reading;

#define NOT_FOUND SIZE_MAX

/* What each device does in its own way. They are constants, so that calls of them are inlined. */
typedef struct Reader
{
	/* Where the piece's bytes next start, at a character from this one on; or NOT_FOUND. */
	size_t (*find)(Reading *reading, const Piece *piece, size_t place);

	size_t (*character_length)(const Reading *reading, size_t place);

	/* Whether the character that has this byte, which is not ASCII, is part of a word. */
	bool (*is_word)(Reading *reading, size_t place);
} Reader;

ANY_DEVICE uint8_t
ascii_lower(uint8_t byte)
{
	return (uint8_t) (byte - 'A') < 26 ? byte + ('a' - 'A') : byte;
}

/* The row must have room for them. */
ANY_DEVICE bool
has_bytes_at(Reading *reading, const Piece *piece, size_t place)
{
	const uint8_t *text = reading->row.data + place;
	Span bytes = piece_bytes(piece);
	size_t same = 0;

	while (same < bytes.length &&
	       bytes.data[same] == (piece->folds ? ascii_lower(text[same]) : text[same]))
		same++;
	reading->work += same + 1;
	return same == bytes.length;
}

/* The place may be one before the row or one after it. */
ANY_DEVICE bool
is_word_at(Reader reader, Reading *reading, size_t place)
{
	uint8_t byte = place < reading->row.length ? reading->row.data[place] : 0;

	if (byte >= 0x80)
		return reader.is_word(reading, place);
	return (uint8_t) (ascii_lower(byte) - 'a') < 26 || (uint8_t) (byte - '0') < 10 || byte == '_';
}

ANY_DEVICE bool
has_edge_at(Reader reader, Reading *reading, uint32_t allowed, size_t place)
{
	if (allowed == 0)
		return true;

	bool follows_word = is_word_at(reader, reading, place - 1);

	return follows_word != is_word_at(reader, reading, place) &&
	       (allowed & (follows_word ? WORD_END : WORD_START));
}

ANY_DEVICE bool
has_edges_at(Reader reader, Reading *reading, const Piece *piece, size_t place)
{
	return has_edge_at(reader, reading, piece->before, place) &&
	       has_edge_at(reader, reading, piece->after, place + piece->length);
}

ANY_DEVICE bool
wildcards_match(const Wildcards *wildcards, Reader reader, Reading *reading)
{
	const Piece *end = end_of_pieces(wildcards);
	const Piece *last_find = NULL;
	size_t length = reading->row.length;
	size_t found = 0;
	size_t place = 0;

	for (const Piece *piece = first_piece(wildcards); piece < end;)
	{
		bool holds = true;

		if (piece->kind == PIECE_FIND)
		{
			last_find = piece;
			if ((found = place = reader.find(reading, piece, place)) == NOT_FOUND)
				return false;
		}
		if (piece->kind == PIECE_END)
			holds = place == length;
		else if (piece->length > length - place)
			return false;
		else if (piece->kind == PIECE_SKIP)
		{
			uint32_t left = piece->length;

			for (; left > 0 && place < length; left--)
				place += reader.character_length(reading, place);
			reading->work += piece->length;
			if (left > 0 || place > length)
				return false;
		}
		else
		{
			holds = (piece->kind == PIECE_FIND || has_bytes_at(reading, piece, place)) &&
			        has_edges_at(reader, reading, piece, place);
			place += piece->length;
		}

		if (holds)
			piece = next_piece(piece);
		else if ((piece = last_find) == NULL)
			return false;
		else
			place = found + reader.character_length(reading, found);
	}
	return true;
}

#endif
