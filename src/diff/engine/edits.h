/* From two texts to the tokens that differ between them. */
#ifndef GPUGREP_DIFF_EDITS_H
#define GPUGREP_DIFF_EDITS_H

#include "diff/engine/tokens.h"

/* Changed tokens in a row. */
typedef struct Stretch
{
	int32_t start;
	int32_t count;
} Stretch;

/* A shortest script, in little memory, so that a batch can hold one for each row. */
typedef struct Edits
{
	int32_t distance; /* or TOO_FAR */
	int32_t added;

	/* Only if the script was asked for. */
	size_t skipped_bytes; /* the stretches count tokens from here */
	Stretch *stretches[SIDES];
	size_t stretch_count[SIDES];
} Edits;

extern Edits diff_on_cpu(const Comparison *comparison, Span old, Span new, bool with_script,
                         const Arena *arena);

extern bool edits_are_same(const Edits *a, const Edits *b);

#endif
