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

/* What is left to search once the common ends and the tokens without a match are set aside. */
typedef struct Reduced
{
	Numbered pair;
	int32_t cap; /* on the distance of `pair`, and negative if that is already too far */

	size_t skipped_bytes;
	Box middle;         /* between the common ends */
	uint8_t *set_aside; /* for each token there */
} Reduced;

extern Reduced reduce(const Comparison *comparison, Span old, Span new, const Arena *arena);

/* `changed` has a flag for each token of reduced->pair, or is NULL if no script is wanted. */
extern Edits edits_of(const Reduced *reduced, int32_t distance, const uint8_t *changed,
                      const Arena *arena);

extern Edits diff_on_cpu(const Comparison *comparison, Span old, Span new, bool with_script,
                         const Arena *arena);

extern bool edits_are_same(const Edits *a, const Edits *b);

#endif
