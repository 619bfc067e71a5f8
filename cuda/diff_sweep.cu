/*
 * Sweeps, as diff/engine/sweep.h describes them. A group of lanes takes a tile, each lane a word of
 * its columns. A step takes four rows, whose loads are in flight together. Each lane works a step
 * behind the last, so that its carries are one shuffle away.
 *
 * With PARTS the table's left edge is level, and the lane that has its last column follows that.
 */
#include "diff_masks.cuh"

__device__ __forceinline__ int32_t
warp_most(int32_t value)
{
#pragma unroll
	for (unsigned distance = 1; distance < WARP; distance *= 2)
		value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
	return value;
}

/* Takes a step's rows, or as many as are left. `carries` has a byte for each. */
template <Metric METRIC, bool PARTS, uint32_t DIGITS>
__device__ __forceinline__ void
take_step(const uint32_t *tokens, int32_t place, int32_t step, int32_t left,
          const DigitMasks &masks, Slopes &slopes, uint32_t &carries, uint32_t last,
          RightEdge &edge)
{
	uint64_t matches[STEP_ROWS];
	uint32_t passed = 0;

#pragma unroll
	for (int32_t row = 0; row < STEP_ROWS; row++)
		matches[row] = masks.matches<DIGITS>(__ldg(tokens + (place + min(row, left - 1) * step)));
#pragma unroll
	for (int32_t row = 0; row < STEP_ROWS; row++)
	{
		Carry carry = unpack_carry(METRIC, carries >> 8 * row & carry_mask(METRIC));
		Slopes next = next_row_up_to(METRIC, slopes, matches[row], &carry, last);

		if (row < left)
			slopes = next;
		if (PARTS && row < left)
			edge.follow(carry);
		passed |= pack_carry(METRIC, carry) << 8 * row;
	}
	carries = passed;
}

template <Metric METRIC, bool PARTS, uint32_t DIGITS>
__device__ __forceinline__ Slopes
sweep_rows(const TileLaunch &launch, const Tile &tile, const DigitMasks &masks, Slopes slopes,
           int32_t lane, int32_t rows, RightEdge &edge)
{
	int32_t lag = lane * STEP_ROWS;
	int32_t end = warp_most(rows > 0 ? rows + lag : 0) - lag;
	uint32_t *saved = (uint32_t *) (launch.carries + tile.carries);
	bool loads = lane == 0 && tile.has_left;
	bool stores = lane == WARP - 1 && tile.has_right;
	uint32_t last =
		(PARTS ? min(tile.columns - lane * WORD_COLUMNS, WORD_COLUMNS) : WORD_COLUMNS) - 1;
	uint32_t carries = 0;

#pragma unroll 1
	for (int32_t row = -lag; row < end; row += STEP_ROWS)
	{
		carries = __shfl_up_sync(WHOLE_WARP, carries, 1);
		if ((uint32_t) row >= (uint32_t) rows)
			continue;
		if (lane == 0)
			carries = loads   ? saved[(uint32_t) row / STEP_ROWS]
			          : PARTS ? LEVEL_CARRY * 0x01010101
			                  : 0;
		take_step<METRIC, PARTS, DIGITS>(launch.tokens, tile.first_row + row * tile.step, tile.step,
		                                 rows - row, masks, slopes, carries, last, edge);
		if (stores)
			saved[(uint32_t) row / STEP_ROWS] = carries;
	}
	return slopes;
}

__device__ __forceinline__ void
save_edge(RightEdge edge, const Tile &tile, SavedEdge &saved)
{
	if (saved.rise + edge.rise_to(edge.lowest) < saved.lowest_rise)
	{
		saved.lowest_rise = saved.rise + edge.rise_to(edge.lowest);
		saved.lowest_end = tile.first_row + edge.rows_to(edge.lowest);
	}
	saved.rise += edge.rise_to(edge.cell);
}

template <Metric METRIC, bool PARTS = false>
__device__ __forceinline__ void
sweep_tile(const TileLaunch &launch)
{
	uint32_t index = (blockIdx.x * WARP + threadIdx.x) / launch.lanes;
	int32_t lane = threadIdx.x % launch.lanes;
	const Tile tile = launch.tiles[min(index, launch.count - 1)];
	int32_t columns =
		index < launch.count ? min(tile.columns - lane * WORD_COLUMNS, WORD_COLUMNS) : 0;
	int32_t rows = columns > 0 ? tile.rows : 0;
	DigitMasks masks = {threadIdx.x * (uint32_t) sizeof(uint64_t), launch.digits};
	SavedSlopes *saved = launch.slopes + tile.slopes + lane;
	Slopes slopes = {};
	RightEdge edge;

	if (columns > 0)
	{
		masks.fill(launch.tokens + (tile.first_column + lane * WORD_COLUMNS * tile.step), tile.step,
		           columns);
		slopes = {~saved->not_rising, saved->falling};
		if constexpr (METRIC == METRIC_OSA)
		{
			slopes.matches = launch.swaps[tile.slopes + lane].matches;
			slopes.free = launch.swaps[tile.slopes + lane].free;
		}
	}
	if (launch.digits == BYTE_DIGITS)
		slopes =
			sweep_rows<METRIC, PARTS, BYTE_DIGITS>(launch, tile, masks, slopes, lane, rows, edge);
	else if (launch.digits == 2 * BYTE_DIGITS)
		slopes = sweep_rows<METRIC, PARTS, 2 * BYTE_DIGITS>(launch, tile, masks, slopes, lane, rows,
		                                                    edge);
	else if (launch.digits == 3 * BYTE_DIGITS)
		slopes = sweep_rows<METRIC, PARTS, 3 * BYTE_DIGITS>(launch, tile, masks, slopes, lane, rows,
		                                                    edge);
	else
		slopes =
			sweep_rows<METRIC, PARTS, TOKEN_DIGITS>(launch, tile, masks, slopes, lane, rows, edge);
	if (columns <= 0)
		return;
	*saved = {~slopes.rising, slopes.falling};
	if constexpr (METRIC == METRIC_OSA)
		launch.swaps[tile.slopes + lane] = {slopes.matches, slopes.free};
	if (PARTS && !tile.has_right && lane == (tile.columns - 1) / WORD_COLUMNS)
		save_edge(edge, tile, launch.edges[tile.sweep]);
	if (tile.is_lowest)
		atomicAdd(launch.rises + tile.sweep, rise_of(slopes, columns));
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_sweep_indel(TileLaunch launch)
{
	sweep_tile<METRIC_INDEL>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_sweep_levenshtein(TileLaunch launch)
{
	sweep_tile<METRIC_LEVENSHTEIN>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_sweep_osa(TileLaunch launch)
{
	sweep_tile<METRIC_OSA>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_sweep_parts(TileLaunch launch)
{
	sweep_tile<METRIC_LEVENSHTEIN, true>(launch);
}

/* The 64 falling bits that end just below bit `end`. Those below the first are 0. */
__device__ __forceinline__ uint64_t
falling_below(const SavedSlopes *slopes, int32_t end)
{
	int32_t word = (end - 1) / WORD_COLUMNS;
	int32_t shift = (word + 1) * WORD_COLUMNS - end;
	uint64_t low = word > 0 && shift > 0 ? slopes[word - 1].falling >> (WORD_COLUMNS - shift) : 0;

	return slopes[word].falling << shift | low;
}

/*
 * A block finds where a shortest script crosses one box's cut, as sweep_split() does. A thread
 * takes a word of columns, and prefix sums of popcounts tell it what was kept and lost before it.
 */
extern "C" __global__ void
__launch_bounds__(CUT_THREADS) diff_cut(SearchLaunch launch)
{
	__shared__ unsigned long long winner;
	Task &task = launch.tasks[blockIdx.x];
	int32_t columns = box_columns(task.box);
	int32_t words = (columns + WORD_COLUMNS - 1) / WORD_COLUMNS;
	const SavedSlopes *slopes = launch.slopes + task.scratch;
	int32_t all_kept = 0, all_lost = 0;
	int32_t best = 0, best_columns = 0, best_kept = 0;

	if (threadIdx.x == 0)
		winner = 0;
	for (int32_t first = 0; first < words; first += CUT_THREADS)
	{
		int32_t word = first + threadIdx.x;
		uint64_t before = word < words ? slopes[word].falling : 0;
		uint64_t after =
			word < words ? falling_below(slopes + words, columns - word * WORD_COLUMNS) : 0;
		BlockSum kept_sum = block_sum<CUT_THREADS>(__popcll(before));
		BlockSum lost_sum = block_sum<CUT_THREADS>(__popcll(after));
		int32_t kept = all_kept + kept_sum.before;
		int32_t lost = all_lost + lost_sum.before;

		for (int32_t bit = 0; before != 0; bit++, before >>= 1, after <<= 1)
		{
			kept += before & 1;
			lost += after >> 63;
			if (kept - lost > best)
			{
				best = kept - lost;
				best_columns = word * WORD_COLUMNS + bit + 1;
				best_kept = kept;
			}
		}
		all_kept += kept_sum.total;
		all_lost += lost_sum.total;
	}

	/* The best place wins, then the first, then the first thread. */
	unsigned long long rank = (unsigned long long) best << 32 | (uint32_t) ~best_columns;

	atomicMax(&winner, rank);
	__syncthreads();
	if (rank == winner && (best > 0 || threadIdx.x == 0))
		task.split = split_at_cut(task.box, best_columns, best_kept);
}
