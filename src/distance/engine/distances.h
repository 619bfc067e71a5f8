/* Levenshtein distances, and the limits that both devices put on them. */
#ifndef GPUGREP_DISTANCE_DISTANCES_H
#define GPUGREP_DISTANCE_DISTANCES_H

#include "common/sink.h"
#include "diff/engine/pairs.h"

/*
 * The comparison's unit must be the character. A distance that is past max_distance is given as
 * max_distance + 1, and one that the cell limits forbid as NUMBER_UNSURE.
 */
extern void distances_on_cpu(const Pairs *pairs, int32_t max_distance, int32_t *distances,
                             const Arena *arena);

/* Returns TOO_FAR for a distance past the cap. */
extern int32_t search_levenshtein(const Numbered *pair, int32_t cap, const Arena *arena);

/* The largest distance that is worth finding. */
extern int32_t distance_cap(const Pairs *pairs, size_t row, int32_t max_distance,
                            const Arena *arena);

/* What to report when the search found this, which may be TOO_FAR, with that cap. */
static inline int32_t
reported_distance(int32_t found, int32_t cap, int32_t max_distance)
{
	if (found != TOO_FAR && found <= cap)
		return found;
	return cap == max_distance ? max_distance + 1 : NUMBER_UNSURE;
}

extern PairsJob *distances_load(const Pairs *pairs, int32_t max_distance, JobInput *input,
                                const Arena *arena);
extern bool distances_unload(const PairsJob *sent, Span output, int32_t *distances);

#endif
