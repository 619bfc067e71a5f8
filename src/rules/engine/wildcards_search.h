/* Wildcards on the CPU. */
#ifndef GPUGREP_RULES_WILDCARDS_SEARCH_H
#define GPUGREP_RULES_WILDCARDS_SEARCH_H

#include "regex/engine/automaton.h"
#include "rules/engine/wildcards.h"

/* What only the server knows of a text's characters. All zeroes is for plain bytes. */
typedef struct Characters
{
	Encoding encoding;
	const void *context;

	/* For ENCODING_OTHER_MULTIBYTE, in which there can be no edges of words. */
	size_t (*length_at)(const uint8_t *character);

	/* Asked only beyond ASCII. If NULL, no such character is part of a word. */
	bool (*is_word)(const void *context, Span character);

	/*
	 * If set, a row that is not ASCII is searched as this gives it, in memory to be released. With
	 * `lowers_ascii_oddly`, as in Turkish, so is every row.
	 */
	Span (*lower)(const void *context, Span row, const Arena *arena);
	bool lowers_ascii_oddly;
} Characters;

/* The 32 bytes after the row must be readable. */
extern bool wildcards_search(const Wildcards *wildcards, Span row, const Characters *characters,
                             const Arena *arena);

/* Whether a piece matches at a place, which may leave no room for it. */
extern bool piece_matches_at(const Piece *piece, Span row, size_t place,
                             const Characters *characters);

#endif
