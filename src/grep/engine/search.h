/* Finds the lines of a piece of text that a pattern may match. */
#ifndef GPUGREP_GREP_SEARCH_H
#define GPUGREP_GREP_SEARCH_H

#include "device/input.h"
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

/* Without a matcher, every line may match. */
extern Hits grep_search(Matcher *matcher, Span piece, const Arena *scratch);

/* The matcher must have a machine, and the piece must not be empty. */
extern JobInput grep_load(Matcher *matcher, const Span *piece, const Arena *scratch);

/* Returns false if the output makes no sense. */
extern bool grep_unload(Matcher *matcher, Span piece, Span output, Hits *hits,
                        const Arena *scratch);

#endif
