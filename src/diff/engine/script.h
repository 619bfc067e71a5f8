/* A shortest script laid over the whole of both texts, as it is shown. */
#ifndef GPUGREP_DIFF_SCRIPT_H
#define GPUGREP_DIFF_SCRIPT_H

#include "diff/engine/edits.h"

typedef struct Script
{
	Tokens tokens[SIDES];
	uint8_t *changed[SIDES]; /* for each token, with a 0 before the first and after the last */
} Script;

/*
 * Slides each change to where it reads best. Nothing is released, so give it a short-lived arena.
 * The flags are NULL if the edits do not fit the texts, as those of a faulty GPU may not.
 */
extern Script script_of(const Comparison *comparison, Span old, Span new, const Edits *edits,
                        const Arena *arena);

/* Tokens that are removed, and those added in their place. */
typedef struct Change
{
	int32_t start[SIDES];
	int32_t end[SIDES];
} Change;

/* Moves on from one change, or from all zeroes, to the next. Past the last, to the texts' ends. */
extern bool script_next_change(const Script *script, Change *change);

typedef struct Writer
{
	void (*write)(void *target, const void *bytes, size_t size);
	void *target;
} Writer;

/* Writes the hunks of a unified diff of lines. */
extern void script_write_hunks(const Script *script, int32_t context, const Writer *writer);

#endif
