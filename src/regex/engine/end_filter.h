/*
 * A quick test for a pattern that is tied to one end of the row. It reads only the eight bytes
 * there: a match of '\d+ ?(ms|sec)$' ends in s or c, after m or e, and so on. A row passes if
 * any of those bytes is not ASCII, since places and characters then differ.
 */
#ifndef GPUGREP_REGEX_END_FILTER_H
#define GPUGREP_REGEX_END_FILTER_H

#include "regex/engine/automaton.h"

#define END_BYTES 8

typedef struct EndFilter
{
	bool at_start;
	uint8_t refused[SYMBOLS]; /* for each byte, a bit for each of the places where it cannot be */
} EndFilter;

/* Returns NULL if a match says nothing about either end. */
extern EndFilter *end_filter_build(const Automaton *automaton, const Arena *keep,
                                   const Arena *scratch);

/* Lists the rows that pass, and returns their number. */
extern size_t end_filter_search(const EndFilter *filter, const Span *rows, size_t count,
                                uint32_t *passed);

#endif
