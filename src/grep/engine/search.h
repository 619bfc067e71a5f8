/* Finds the lines of a piece of text that a pattern may match. */
#ifndef GPUGREP_GREP_SEARCH_H
#define GPUGREP_GREP_SEARCH_H

#include "regex/engine/matcher.h"

typedef struct Hit
{
	uint32_t line;   /* from 0 */
	uint32_t offset; /* of its first byte */
} Hit;

typedef struct Hits
{
	size_t lines; /* in the piece, matching or not */
	size_t count;
	size_t capacity;
	Hit *items;
} Hits;

extern void hits_make_room(Hits *hits, size_t more, const Arena *arena);

/* Without a matcher, every line may match. */
extern Hits grep_search(Matcher *matcher, Span piece, const Arena *scratch);

#endif
