/* What is derived from a column as it arrives. */
#include "device/launch.h"
#include "packed.cuh"

__device__ __forceinline__ bool
has_non_ascii(uint4 unit)
{
	return ((unit.x | unit.y | unit.z | unit.w) & 0x80808080) != 0;
}

/*
 * Threads take units in turn, whatever the rows' lengths. Only one that begins a stretch of
 * non-ASCII units has to find its row.
 */
extern "C" __global__ void
__launch_bounds__(COLUMN_THREADS) column_non_ascii(NonAsciiLaunch launch)
{
	const uint4 *units = reinterpret_cast<const uint4 *>(launch.column.text);
	uint32_t first = blockIdx.x * COLUMN_BLOCK_UNITS + threadIdx.x;
	uint32_t count = launch.column.size / PACKED_UNIT;
	uint32_t turns = 0;

#pragma unroll
	for (uint32_t turn = 0; turn < COLUMN_BLOCK_UNITS / COLUMN_THREADS; turn++)
		if (first + turn * COLUMN_THREADS < count)
			turns |= (uint32_t) has_non_ascii(__ldg(units + first + turn * COLUMN_THREADS)) << turn;

	for (; turns != 0; turns &= turns - 1)
	{
		uint32_t unit = first + (__ffs((int) turns) - 1) * COLUMN_THREADS;
		uint4 before = unit > 0 ? __ldg(units + unit - 1) : make_uint4(0, 0, 0, 0);

		if (has_non_ascii(before) && before.w >> 24 != 0)
			continue;

		uint32_t row = first_row_from(launch.column, (uint64_t) unit * PACKED_UNIT + 1) - 1;

		atomicOr(&launch.bitmap[row / 32], 1u << row % 32);
	}
}

/* A thread takes a row. device/process/probe.h says what it gives. */
extern "C" __global__ void
__launch_bounds__(COLUMN_THREADS) column_probe(ProbeLaunch launch)
{
	uint32_t row = blockIdx.x * COLUMN_THREADS + threadIdx.x;

	if (row < launch.column.rows)
	{
		RowText text = text_of_row(launch.column, row);
		int32_t number = (int32_t) (text.length % (1u << 22) << 8 | text.bytes[0]);

		launch.numbers[row] = text.is_ascii ? number : -number;
	}
}
