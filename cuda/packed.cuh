/* Finding one's way in a packed column. */
#pragma once

#include "device/column.h"

__device__ __forceinline__ const uint4 *
first_unit(const PackedColumn &column, uint32_t row)
{
	return reinterpret_cast<const uint4 *>(column.text + packed_start(column.ends, row));
}

/* The first row that starts at or after an offset in the text. */
__device__ __forceinline__ uint32_t
first_row_from(const PackedColumn &column, uint64_t offset)
{
	uint32_t low = 0;
	uint32_t high = column.rows;

	while (low < high)
	{
		uint32_t middle = low + (high - low) / 2;

		if (packed_start(column.ends, middle) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Of a part's own rows, from `first` up to `stop`. */
__device__ __forceinline__ bool
are_ascii(const ColumnPart &part, uint32_t first, uint32_t stop)
{
	uint32_t marked = 0;

#pragma unroll 1
	for (uint32_t row = first; row < stop; row = (row | 31) + 1)
		marked |= part.non_ascii[row / 32] >> row % 32 << (32 - min(stop - row, 32u));
	return marked == 0;
}
