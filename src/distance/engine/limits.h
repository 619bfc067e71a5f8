/* How far a distance is looked for, and what is reported past that, on either device. */
#ifndef GPUGREP_DISTANCE_LIMITS_H
#define GPUGREP_DISTANCE_LIMITS_H

#include "common/sink.h"
#include "diff/engine/box.h"
#include "diff/engine/limits.h"

typedef struct DistanceLimits
{
	double max_cells; /* as in a Comparison */
	double spare_cells;
	int32_t max_distance;
} DistanceLimits;

/* The largest distance worth finding between texts of so many bytes, and characters in all. */
ANY_DEVICE int32_t
distance_cap(DistanceLimits limits, size_t old_bytes, size_t new_bytes, size_t characters)
{
	size_t bytes = old_bytes + new_bytes;
	int32_t most = spare_distance(limits.spare_cells, old_bytes, new_bytes, limits.max_distance);

	return affordable_distance(limits.max_cells, characters,
	                           bytes < (size_t) most ? (int32_t) bytes : most);
}

/* What to report when the search found this, which may be TOO_FAR, with that cap. */
ANY_DEVICE int32_t
reported_distance(int32_t found, int32_t cap, int32_t max_distance)
{
	if (found != TOO_FAR && found <= cap)
		return found;
	return cap == max_distance ? max_distance + 1 : NUMBER_UNSURE;
}

#endif
