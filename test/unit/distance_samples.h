/* Pairs with swaps and needles in them, and every measure's numbers from plain tables. */
#ifndef GPUGREP_DISTANCE_SAMPLES_H
#define GPUGREP_DISTANCE_SAMPLES_H

#include "diff_samples.h"
#include "distance/engine/parts.h"

/* A copy in which about so many pairs of neighbouring characters are swapped. */
extern Span with_swaps(Span text, size_t swaps, const Arena *arena);

extern Pairs with_constant(Pairs pairs, int side, Span constant, const Arena *arena);

/* As random_pairs(), with swaps too. */
extern Pairs swapped_pairs(const Comparison *comparison, size_t count, Shape shape,
                           const Arena *arena);

/* Every new text is one of that shape, and most old ones are edited copies of it. */
extern Pairs pairs_near_constant(const Comparison *comparison, size_t count, Shape shape,
                                 const Arena *arena);

/* The same, with up to `margin` other characters on either side of those. */
extern Pairs pairs_around_needle(const Comparison *comparison, size_t count, Shape shape,
                                 size_t margin, const Arena *arena);

typedef struct PlainPart
{
	Nearest nearest;
	int32_t start;
} PlainPart;

extern PlainPart plain_part(Span text, Span needle, const Arena *arena);

/* distances_on_cpu(), or its like. */
typedef void (*Measurer)(const Pairs *pairs, Measure measure, int32_t max_distance,
                         int32_t *numbers, const Arena *arena);

/* Over each measure of its kind, and several bounds. */
extern size_t count_wrong_wholes(Measurer measurer, const Pairs *pairs, const Arena *arena);
extern size_t count_wrong_parts(Measurer measurer, const Pairs *pairs, const Arena *arena);

#endif
