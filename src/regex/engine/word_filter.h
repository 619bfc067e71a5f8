/*
 * A quick test for patterns that have no rare literal, such as those for hashes, keys and UUIDs.
 * Their matches hold a long word: every match of '[0-9a-f]{8}(-[0-9a-f]{4}){3}' has 23 bytes in a
 * row from [0-9a-f-], and few other lines do.
 */
#ifndef GPUGREP_REGEX_WORD_FILTER_H
#define GPUGREP_REGEX_WORD_FILTER_H

#include "regex/engine/automaton.h"

/* Most rows have a shorter word. A longer one would not fit in a vector. */
#define MIN_WORD_BYTES 8
#define MAX_WORD_BYTES 32

typedef struct WordFilter
{
	int length;
	uint8_t ascii[16]; /* for each low nibble, a bit for each high nibble that the word allows */
	bool non_ascii;    /* it allows all other bytes */
} WordFilter;

/* Returns NULL if a match needs no long word. */
extern WordFilter *word_filter_build(const Automaton *automaton, const Arena *keep,
                                     const Arena *scratch);

/* Takes rows that cannot match off an ascending list, and returns how many are left. */
extern size_t word_filter_search(const WordFilter *filter, const Span *rows, uint32_t *chosen,
                                 size_t count, const Arena *arena);

#endif
