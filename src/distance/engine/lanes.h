/* Edit distances of several short pairs at once, one in each lane of a vector. */
#ifndef GPUGREP_DISTANCE_LANES_H
#define GPUGREP_DISTANCE_LANES_H

#include "diff/engine/vector.h"

#define LANE_WORDS 4

/* Beyond these a band saves more than the lanes do, or one lane keeps the others waiting. */
#define MAX_LANE_COLUMNS (LANE_WORDS * WORD_COLUMNS - 1)
#define MAX_LANE_ROWS 1024

/* A byte is a character here. There is at least one column. */
typedef struct Lane
{
	Span rows;
	Span columns;
} Lane;

/* For each byte, where it stands in each lane's columns. All zeroes between calls. */
typedef uint64_t LaneMasks[LANES][256][LANE_WORDS];

/* Needs use_avx2. No lane's columns may take more than so many words. */
extern void lanes_measure(Metric metric, const Lane lanes[LANES], int words, LaneMasks masks,
                          int32_t distances[LANES]);

#endif
