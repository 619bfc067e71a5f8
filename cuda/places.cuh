/*
 * Where a unit's first character starts depends on all that came before, since in some encodings
 * any byte above 127 may start one. But it starts at one of four places. A unit's map tells where
 * the next unit's starts, in a hexadecimal digit for each of them, and a scan composes the maps.
 */
#pragma once

#include "common/text.h"
#include "scan.cuh"

constexpr uint32_t SAME_PLACES = 0x3210;

__device__ __forceinline__ uint32_t
mapped(uint32_t map, uint32_t place)
{
	return map >> 4 * place & 3;
}

__device__ __forceinline__ uint32_t
compose(uint32_t first, uint32_t second)
{
	uint32_t map = 0;

#pragma unroll
	for (uint32_t place = 0; place < MAX_CHARACTER_BYTES; place++)
		map |= mapped(second, mapped(first, place)) << 4 * place;
	return map;
}

/* The map of this lane's unit and those below it. */
__device__ __forceinline__ uint32_t
warp_inclusive_map(uint32_t map)
{
#pragma unroll
	for (uint32_t distance = 1; distance < WARP; distance *= 2)
	{
		uint32_t below = __shfl_up_sync(WHOLE_WARP, map, distance);

		map = threadIdx.x % WARP >= distance ? compose(below, map) : map;
	}
	return map;
}

/* And from that, the map of only those below it. */
__device__ __forceinline__ uint32_t
map_before(uint32_t inclusive)
{
	uint32_t below = __shfl_up_sync(WHOLE_WARP, inclusive, 1);

	return threadIdx.x % WARP == 0 ? SAME_PLACES : below;
}

/* Takes `place` through the maps of the whole block. Returns what it was before this thread's. */
template <uint32_t THREADS>
__device__ __forceinline__ uint32_t
scan_places(uint32_t map, uint32_t &place)
{
	__shared__ uint32_t warp_maps[THREADS / WARP];
	uint32_t inclusive = warp_inclusive_map(map);
	uint32_t before = map_before(inclusive);
	uint32_t own = 0;

	if (threadIdx.x % WARP == WARP - 1)
		warp_maps[threadIdx.x / WARP] = inclusive;
	__syncthreads();
	for (uint32_t warp = 0; warp < THREADS / WARP; warp++)
	{
		if (warp == threadIdx.x / WARP)
			own = mapped(before, place);
		place = mapped(warp_maps[warp], place);
	}
	__syncthreads(); /* the next call reuses warp_maps */
	return own;
}
