/* Batches of pairs: edit distances on the CPU, and the backend's half of the work on a GPU. */
#ifndef GPUGREP_DIFF_PAIRS_H
#define GPUGREP_DIFF_PAIRS_H

#include "device/input.h"
#include "diff/engine/edits.h"

typedef struct Pairs
{
	const Comparison *comparison;
	const Span *texts[SIDES];
	size_t count;
} Pairs;

/*
 * Levenshtein distances; the comparison's unit must be the character. One that is past
 * max_distance is given as max_distance + 1, and one that the cell limits forbid as TOO_FAR.
 */
extern void distances_on_cpu(const Pairs *pairs, int32_t max_distance, int32_t *distances,
                             const Arena *arena);

/* The largest distance that is worth finding. */
extern int32_t distance_cap(const Pairs *pairs, size_t row, int32_t max_distance,
                            const Arena *arena);

/* What to report when the search found this, which may be TOO_FAR, with that cap. */
static inline int32_t
reported_distance(int32_t found, int32_t cap, int32_t max_distance)
{
	if (found != TOO_FAR && found <= cap)
		return found;
	return cap == max_distance ? max_distance + 1 : TOO_FAR;
}

/* What is kept of a batch while the GPU has it. */
typedef struct PairsJob PairsJob;

extern PairsJob *diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input,
                            const Arena *arena);
extern PairsJob *distances_load(const Pairs *pairs, int32_t max_distance, JobInput *input,
                                const Arena *arena);

/* These return false if the output makes no sense. */
extern bool diffs_unload(const PairsJob *sent, Span output, Edits *edits, const Arena *arena);
extern bool distances_unload(const PairsJob *sent, Span output, int32_t *distances);

#endif
