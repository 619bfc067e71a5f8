/* Edit distances on the CPU. */
#ifndef GPUGREP_DISTANCE_DISTANCES_H
#define GPUGREP_DISTANCE_DISTANCES_H

#include "diff/engine/tokens.h"
#include "distance/engine/limits.h"

/*
 * The comparison's unit must be the character. A distance that is past max_distance is given as
 * max_distance + 1, and one that the cell limits forbid as NUMBER_UNSURE.
 */
extern void distances_on_cpu(const Pairs *pairs, Measure measure, int32_t max_distance,
                             int32_t *numbers, const Arena *arena);

extern int32_t characters_in(const Comparison *comparison, Span text, const Arena *arena);

/* Returns TOO_FAR for a distance past the cap. */
extern int32_t search_levenshtein(const Numbered *pair, Metric metric, int32_t cap,
                                  const Arena *arena);

#endif
