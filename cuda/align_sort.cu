/*
 * Sorts pairs for align_rows.cu, so that a warp's work is of like shape and the longest starts
 * first. It is a counting sort by the query's strips, and then by the seq's length to within 3%.
 * Neighbours in a bin make a duo, and an odd pair out is its own partner.
 *
 * The pairs that those kernels cannot score are set aside here too. A thread takes one pair or bin.
 */
#include "align/gpu/launch.h"
#include "scan.cuh"

constexpr uint32_t UNRANKED = ~0u;

__device__ __forceinline__ uint32_t
thread_number()
{
	return blockIdx.x * ALIGN_THREADS + threadIdx.x;
}

__device__ __forceinline__ uint32_t
bin_of(const SortLaunch &launch, const Pair &pair)
{
	uint32_t last_strip = (pair.query.length - 1) / launch.strip_columns;

	return length_bin(last_strip, STRIP_PRECISION) * launch.seq_bins +
	       length_bin(pair.seq.length, SEQ_PRECISION);
}

/* The longest seq that the bin could have. */
__device__ __forceinline__ uint32_t
edges_of_duo(const SortLaunch &launch, uint32_t bin)
{
	uint32_t seq_bin = bin % launch.seq_bins;
	uint32_t exponent = max(seq_bin >> SEQ_PRECISION, 1u) - 1;

	return ((seq_bin - (exponent << SEQ_PRECISION) + 1) << exponent) - 1;
}

#define KERNEL extern "C" __global__ void __launch_bounds__(ALIGN_THREADS)

KERNEL
align_rank_pairs(SortLaunch launch)
{
	uint32_t i = thread_number();

	if (i >= launch.count)
		return;

	Pair pair = launch.pairs[i];

	launch.ranks[i] = UNRANKED;
	if (pair.seq.length == 0 || pair.query.length == 0)
		return;
	if (pair.seq.length > launch.longest_seq || pair.query.length > launch.longest_query)
		launch.scores[i] = INT32_MAX;
	else
		launch.ranks[i] = atomicAdd(&launch.bins[bin_of(launch, pair)].pairs, 1);
}

/* One block, which starts from the last bin. */
KERNEL
align_place_bins(SortLaunch launch)
{
	uint32_t duo_count = 0;
	uint32_t edge_count = 0;

	for (uint32_t done = 0; done < launch.bin_count; done += ALIGN_THREADS)
	{
		bool has_bin = done + threadIdx.x < launch.bin_count;
		uint32_t bin = has_bin ? launch.bin_count - 1 - done - threadIdx.x : 0;
		uint32_t own = has_bin ? (launch.bins[bin].pairs + 1) / 2 : 0;
		BlockSum duos = block_sum<ALIGN_THREADS>(own);
		BlockSum edges = block_sum<ALIGN_THREADS>(own * edges_of_duo(launch, bin));

		if (has_bin)
		{
			launch.bins[bin].first_duo = duo_count + duos.before;
			launch.bins[bin].first_edge = edge_count + edges.before;
		}
		duo_count += duos.total;
		edge_count += edges.total;
	}
	if (threadIdx.x == 0)
		*launch.duo_count = duo_count;
}

KERNEL
align_make_duos(SortLaunch launch)
{
	uint32_t i = thread_number();
	uint32_t rank = i < launch.count ? launch.ranks[i] : UNRANKED;

	if (rank == UNRANKED)
		return;

	uint32_t number = bin_of(launch, launch.pairs[i]);
	Bin bin = launch.bins[number];
	Duo &duo = launch.duos[bin.first_duo + rank / 2];

	if (rank % 2 == 0)
	{
		duo.pairs[0] = i;
		duo.first_edge = bin.first_edge + rank / 2 * edges_of_duo(launch, number);
	}
	if (rank % 2 == 1 || rank == bin.pairs - 1)
		duo.pairs[1] = i;
}

KERNEL
align_list_hard(HardLaunch launch)
{
	uint32_t i = thread_number();

	if (i >= launch.threads || launch.numbers[i] < launch.least)
		return;

	uint32_t place = atomicAdd(launch.count, 1);

	if (launch.list != nullptr)
		launch.list[place] = {launch.pairs[i], {i, launch.numbers[i]}};
}

KERNEL
align_settle_hard(HardLaunch launch)
{
	uint32_t i = thread_number();

	if (i < launch.threads)
		launch.numbers[launch.list[i].answer.row] = launch.list[i].answer.number;
}
