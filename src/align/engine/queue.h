/* Feeds a list of pairs through the lanes. Needs AVX2. */
#ifndef GPUGREP_ALIGN_QUEUE_H
#define GPUGREP_ALIGN_QUEUE_H

#include "align/engine/search.h"

/* A group with less than this many lanes' worth of real cells is slower than sweeping its pairs. */
#define MIN_BUSY_LANES 5

/*
 * Sets the score of each listed pair, and spoils the list. The pairs must suit lanes.h, and under
 * a matrix their queries must be equal.
 */
extern void queue_score(const Search *search, uint32_t *numbers, size_t count, Hit *hits,
                        const Arena *arena);

#endif
