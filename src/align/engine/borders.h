/* Sweeps a whole table in any mode, by setting its first borders and reading its last. */
#ifndef GPUGREP_ALIGN_BORDERS_H
#define GPUGREP_ALIGN_BORDERS_H

#include "align/engine/sweep.h"

/* Its score_range() must fit in 32 bits. */
extern Hit sweep_pair(const Scoring *scoring, const Pair *pair, bool wants_end, const Arena *arena);

/* The border cells that lie from 1 to `count` past the corner, where they are not free. */
extern Edge *border_create(const Scoring *scoring, int32_t bias, size_t count, const Arena *arena);

/* A bias that keeps exact the cells of the alignments with this score, if not the others. */
extern int32_t bias_for_score(const Scoring *scoring, const Pair *pair, int32_t score);

/* The first end of an alignment that starts in the corner and has this score, the best of any. */
extern Hit sweep_from_corner(const Scoring *scoring, const Pair *pair, int32_t score, Band band,
                             const Arena *arena);

#endif
