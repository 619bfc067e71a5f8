/* box_trim() by a whole block, which may itself have written the tokens. */
#pragma once

#include "diff/engine/sweep.h"

/* How many tokens match, from these two on. */
template <int32_t THREADS>
__device__ __forceinline__ int32_t
common_run(const uint32_t *a, const uint32_t *b, int32_t step, int32_t room)
{
	constexpr int32_t LOADS = 4; /* in flight together */
	__shared__ int32_t run;

	__syncthreads(); /* the tokens are written, and the last run has been read */
	if (threadIdx.x == 0)
		run = room;
	__syncthreads();
	for (int32_t first = threadIdx.x; first < *(volatile int32_t *) &run; first += LOADS * THREADS)
	{
		int32_t own = room;

#pragma unroll
		for (int32_t load = 0; load < LOADS; load++)
		{
			int32_t i = lesser(first + load * THREADS, room - 1);

			own = a[i * step] != b[i * step] ? lesser(own, i) : own;
		}
		if (own < room)
			atomicMin(&run, own);
	}
	__syncthreads();
	return run;
}

template <int32_t THREADS>
__device__ __forceinline__ Box
block_trim(const uint32_t *tokens, Box box)
{
	const uint32_t *a = tokens + box.start[OLD];
	const uint32_t *b = tokens + box.start[NEW];
	int32_t head = common_run<THREADS>(a, b, 1, box_columns(box));
	int32_t tail = common_run<THREADS>(a + box.length[OLD] - 1, b + box.length[NEW] - 1, -1,
	                                   box_columns(box) - head);

	return box_without_ends(box, head, tail);
}
