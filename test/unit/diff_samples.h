/* Generated pairs of texts, and plain tables to judge diffs and distances by. */
#ifndef GPUGREP_DIFF_SAMPLES_H
#define GPUGREP_DIFF_SAMPLES_H

#include "diff/engine/edits.h"
#include "distance/engine/distances.h"

typedef struct Shape
{
	size_t tokens;     /* in the old text */
	uint32_t alphabet; /* at most 60,000 */
	size_t edits;      /* of a few tokens each, now and then of many; or UNRELATED */
} Shape;

#define UNRELATED SIZE_MAX

/* By character in UTF-8, with no limit. */
extern Comparison by_character(void);

/* Texts of characters, of which those past the first 90 have several bytes. */
extern void random_pair(Shape shape, Span *old, Span *new, const Arena *arena);

/* `shape` is the largest. */
extern Pairs random_pairs(const Comparison *comparison, size_t count, Shape shape,
                          const Arena *arena);

/* Returns how many there are. */
extern size_t decode_characters(Span text, uint32_t **characters, const Arena *arena);

/* Between the texts' characters, from the whole table. */
extern int32_t plain_distance(Metric metric, Span old, Span new, const Arena *arena);

/* Whether the unchanged tokens are the same on both sides, and the others as many as it says. */
extern bool is_script(const Comparison *comparison, Span old, Span new, const Edits *edits,
                      const Arena *arena);

#endif
