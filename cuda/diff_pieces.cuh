/* Finding one's way among the pairs of a ReduceLaunch. */
#pragma once

#include "diff_text.cuh"

/* The last pair of which this is true, as it is of the first. */
template <typename Test>
__device__ __forceinline__ uint32_t
last_pair(const ReduceLaunch &launch, Test has_begun)
{
	uint32_t pair = 0;

	for (uint32_t count = launch.pairs.count; count > 1; count -= count / 2)
		if (has_begun(launch.reductions[pair + count / 2]))
			pair += count / 2;
	return pair;
}

__device__ __forceinline__ uint32_t
token_count(const ReduceLaunch &launch)
{
	return launch.first_tokens[launch.piece_count];
}

/* One block does a scan. Each thread takes so many items in a row, whose loads overlap. */
constexpr uint32_t SCAN_ITEMS = 16;

/* Turns counts into the sums before them, and puts their total after the last. */
__device__ __forceinline__ void
scan_counts(uint32_t *counts, uint32_t count)
{
	uint32_t total = 0;

	for (uint32_t done = 0; done < count; done += DIFF_SCAN_THREADS * SCAN_ITEMS)
	{
		uint32_t first = done + threadIdx.x * SCAN_ITEMS;
		uint32_t before[SCAN_ITEMS];
		uint32_t own = 0;

#pragma unroll
		for (uint32_t i = 0; i < SCAN_ITEMS; i++)
		{
			before[i] = own;
			own += first + i < count ? counts[first + i] : 0;
		}

		BlockSum sum = block_sum<DIFF_SCAN_THREADS>(own);

#pragma unroll
		for (uint32_t i = 0; i < SCAN_ITEMS; i++)
			if (first + i < count)
				counts[first + i] = total + sum.before + before[i];
		total += sum.total;
	}
	if (threadIdx.x == 0)
		counts[count] = total;
}
