/* Flags to row numbers, in three launches, so that no block ever waits for another. */
#include "device/compact.h"
#include "scan.cuh"

/* A warp votes on 32 rows at a time, and lane i keeps the i-th ballot. A block counts its bits. */
extern "C" __global__ void
__launch_bounds__(COMPACT_THREADS) compact_ballot(Compaction job)
{
	uint32_t word = blockIdx.x * COMPACT_THREADS + threadIdx.x;
	uint32_t lane = threadIdx.x % WARP;
	uint32_t bits = 0;

	for (uint32_t i = 0; i < WARP && (word - lane + i) * WARP < job.rows; i++)
	{
		uint32_t row = (word - lane + i) * WARP + lane;
		uint32_t ballot = __ballot_sync(WHOLE_WARP, row < job.rows && job.flags[row] != 0);

		if (lane == i)
			bits = ballot;
	}
	job.bitmap[word] = bits;

	uint32_t total = block_sum<COMPACT_THREADS>(__popc(bits)).total;

	if (threadIdx.x == 0)
		job.block_counts[blockIdx.x] = total;
}

/* One block turns the blocks' counts into their starting places. A thread takes 128 at most. */
extern "C" __global__ void
__launch_bounds__(COMPACT_THREADS) compact_scan(Compaction job)
{
	uint32_t share = (job.blocks + COMPACT_THREADS - 1) / COMPACT_THREADS;
	uint32_t first = threadIdx.x * share;
	uint32_t end = min(first + share, job.blocks);
	uint32_t own = 0;

	for (uint32_t block = first; block < end; block++)
		own += job.block_counts[block];

	BlockSum sum = block_sum<COMPACT_THREADS>(own);

	for (uint32_t block = first; block < end; block++)
	{
		uint32_t count = job.block_counts[block];

		job.block_counts[block] = sum.before;
		sum.before += count;
	}
	if (threadIdx.x == 0)
		*job.count = sum.total;
}

/* A thread lists the rows of one word of the bitmap. */
extern "C" __global__ void
__launch_bounds__(COMPACT_THREADS) compact_list(Compaction job)
{
	uint32_t word = blockIdx.x * COMPACT_THREADS + threadIdx.x;
	uint32_t bits = job.bitmap[word];
	uint32_t place = job.block_counts[blockIdx.x] + block_sum<COMPACT_THREADS>(__popc(bits)).before;

	for (; bits != 0; bits &= bits - 1)
		job.numbers[place++] = word * WARP + __ffs((int) bits) - 1;
}
