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

static inline void
write_span(const Writer *writer, Span bytes)
{
	writer->write(writer->target, bytes.data, bytes.length);
}

static inline void
write_text(const Writer *writer, const char *text)
{
	writer->write(writer->target, text, strlen(text));
}

/* Writes the hunks of a unified diff of lines. */
extern void script_write_hunks(const Script *script, int32_t context, const Writer *writer);

enum
{
	OURS,
	THEIRS,
	BRANCHES
};

/* Writes the merge of two scripts of lines that have the same old text. Returns its conflicts. */
extern int32_t scripts_merge(const Script scripts[BRANCHES], const Writer *writer,
                             const Arena *arena);

#endif
