/* The work for a pair, in cells, is its tokens times its distance. Both devices limit it alike. */
#ifndef GPUGREP_DIFF_LIMITS_H
#define GPUGREP_DIFF_LIMITS_H

#include "common/packed.h"

ANY_DEVICE bool
is_affordable(double cells, size_t tokens, int32_t distance)
{
	return (double) tokens * distance <= cells;
}

/* The largest distance, up to `most`, that so many cells allow. */
ANY_DEVICE int32_t
affordable_distance(double cells, size_t tokens, int32_t most)
{
	return is_affordable(cells, tokens, most) ? most : (int32_t) (cells / (double) tokens);
}

/* The same for Comparison.spare_cells, which allows any pair whose whole table is within it. */
ANY_DEVICE int32_t
spare_distance(double cells, size_t old_tokens, size_t new_tokens, int32_t most)
{
	if (cells == 0 || (double) (old_tokens * new_tokens) <= cells)
		return most;
	return affordable_distance(cells, old_tokens + new_tokens, most);
}

#endif
