/* Prefix sums. Every thread of the warp or block must call them. */
#pragma once

#include <stdint.h>

constexpr unsigned WARP = 32;
constexpr unsigned WHOLE_WARP = 0xFFFFFFFF;

/* The sum over this lane and those below it. */
__device__ __forceinline__ uint32_t
warp_inclusive_sum(uint32_t value)
{
#pragma unroll
	for (unsigned distance = 1; distance < WARP; distance *= 2)
	{
		uint32_t below = __shfl_up_sync(WHOLE_WARP, value, distance);

		if (threadIdx.x % WARP >= distance)
			value += below;
	}
	return value;
}

struct BlockSum
{
	uint32_t before; /* over the threads before this one */
	uint32_t total;
};

template <unsigned THREADS>
__device__ __forceinline__ BlockSum
block_sum(uint32_t value)
{
	__shared__ uint32_t warp_totals[THREADS / WARP];
	uint32_t inclusive = warp_inclusive_sum(value);
	BlockSum sum = {inclusive - value, 0};

	if (threadIdx.x % WARP == WARP - 1)
		warp_totals[threadIdx.x / WARP] = inclusive;
	__syncthreads();
	for (unsigned warp = 0; warp < THREADS / WARP; warp++)
	{
		sum.before += warp < threadIdx.x / WARP ? warp_totals[warp] : 0;
		sum.total += warp_totals[warp];
	}
	__syncthreads(); /* the next call reuses warp_totals */
	return sum;
}
