/* The nearest part of a text to a needle, on the CPU. */
#ifndef GPUGREP_DISTANCE_PARTS_H
#define GPUGREP_DISTANCE_PARTS_H

#include "distance/engine/needle.h"

/* For distances_on_cpu(). The old texts are searched for the new ones. */
extern void parts_on_cpu(const Pairs *pairs, Measure measure, int32_t max_distance,
                         int32_t *numbers, const Arena *arena);

typedef struct PartStart
{
	int32_t distance;
	int32_t start; /* from 1 */
} PartStart;

/* The shortest of the nearest parts, given where the first of them ends. */
extern PartStart part_ending_at(const Comparison *comparison, Span text, Span needle, int32_t end,
                                const Arena *arena);

#endif
