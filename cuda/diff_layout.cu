/*
 * Lists each text's changed tokens. Texts are cut into pieces, so that a long one has many warps.
 * Each piece is counted; a scan whose segments are the texts finds where in its text's list each
 * piece starts; and each piece is listed there. No block ever waits for another.
 */
#include "diff/gpu/launch.h"
#include "scan.cuh"

__device__ __forceinline__ uint32_t
piece_of_warp()
{
	return blockIdx.x * (LAYOUT_THREADS / WARP) + threadIdx.x / WARP;
}

__device__ __forceinline__ uint32_t
vote_changed(const LayoutLaunch &launch, Piece piece, uint32_t first)
{
	uint32_t token = first + threadIdx.x % WARP;

	return __ballot_sync(WHOLE_WARP, token < piece.tokens && launch.changed[piece.place + token]);
}

extern "C" __global__ void
__launch_bounds__(LAYOUT_THREADS) diff_layout_count(LayoutLaunch launch)
{
	if (piece_of_warp() >= launch.count)
		return;

	Piece piece = launch.pieces[piece_of_warp()];
	uint32_t sum = 0;

	for (uint32_t first = 0; first < piece.tokens; first += WARP)
		sum += __popc(vote_changed(launch, piece, first));
	if (threadIdx.x % WARP == 0)
		launch.sums[piece_of_warp()] = sum;
}

/* One warp, with a lane for each piece. */
extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_layout_scan(LayoutLaunch launch)
{
	uint32_t carried = 0;

	for (uint32_t first = 0; first < launch.count; first += WARP)
	{
		uint32_t index = first + threadIdx.x;
		uint32_t own = index < launch.count ? launch.sums[index] : 0;
		bool starts_text = index < launch.count && launch.pieces[index].number == 0;
		uint32_t sum = warp_segmented_sum(own, starts_text, carried);

		if (index < launch.count)
			launch.sums[index] = sum - own;
		carried = __shfl_sync(WHOLE_WARP, sum, WARP - 1);
	}
}

extern "C" __global__ void
__launch_bounds__(LAYOUT_THREADS) diff_layout_list(LayoutLaunch launch)
{
	if (piece_of_warp() >= launch.count)
		return;

	Piece piece = launch.pieces[piece_of_warp()];
	uint32_t lane = threadIdx.x % WARP;
	uint32_t listed = piece.output + launch.sums[piece_of_warp()];

	for (uint32_t first = 0; first < piece.tokens; first += WARP)
	{
		uint32_t ballot = vote_changed(launch, piece, first);
		uint32_t slot = listed + __popc(ballot & ((1u << lane) - 1));

		if ((ballot >> lane & 1) && slot < launch.capacity)
			launch.numbers[slot] = piece.number + first + lane;
		listed += __popc(ballot);
	}
}
