/*
 * The best cell of any pair, in 32 bits, as a wavefront of tiles across the whole GPU. The query
 * is cut into strips of 256 columns. Each launch is one wave, in which a warp takes a strip 256
 * rows further down, a tile behind the strip to its left:
 *
 *     strip    0 1 2 3
 *     waves    0 1 2 3
 *              1 2 3 4
 *              2 3 4 5
 *
 * So a warp only reads what earlier launches wrote, and never waits for another. Within it, lanes
 * run a row apart as in align_rows.cu. They keep that slant from one wave to the next, by saving
 * their registers, so a tile wastes no steps on starting and finishing.
 *
 * The borders are those of engine/borders.c, and the scores that come back still have their bias.
 */
#include "align/gpu/launch.h"

constexpr uint32_t ALL_LANES = ~0u;
constexpr int COLUMNS = TILE_LANE_COLUMNS;

/* A wave has few warps to hide a load's delay, so each first copies its tile's rows in here. */
struct Stage
{
	uint32_t symbols[STRIP_LAG]; /* from the last lane's first row */
	Edge edges[TILE_STEPS];
};

struct Tile
{
	TiledPair tiled;
	uint32_t strip;
	int32_t first_row; /* of the first lane; negative while the slant enters the table */
	uint32_t steps;    /* 0 if the warp has nothing to do in this wave */
};

/* A pair's warps take the strips that the wave has reached, from the rightmost back. */
__device__ __forceinline__ Tile
find_tile(const TilesLaunch &launch, uint32_t warp)
{
	if (warp >= launch.warps)
		return Tile{};

	TiledPair tiled = launch.pairs[launch.pair_of_warp[warp]];
	int64_t progress = (int64_t) launch.wave * TILE_STEPS;
	int64_t newest = min((progress + TILE_STEPS - 1) / STRIP_LAG, (int64_t) tiled.strips - 1);
	int64_t strip = newest - (warp - tiled.first_warp);
	int64_t first_row = progress - strip * STRIP_LAG;
	int64_t steps = (int64_t) tiled.pair.seq.length + WARP_LANES - 1 - first_row;

	if (strip < 0 || steps <= 0)
		return Tile{};
	return {tiled, (uint32_t) strip, (int32_t) first_row,
	        (uint32_t) min(steps, (int64_t) TILE_STEPS)};
}

__device__ __forceinline__ uint32_t
load_symbol(Sequence sequence, uint32_t position, uint32_t padding)
{
	return position < sequence.length ? __ldg(sequence.symbols + position) : padding;
}

__device__ __forceinline__ void
stage_rows(const Scoring *scoring, Stage &stage, const Tile &tile, uint32_t lane)
{
	Sequence seq = tile.tiled.pair.seq;

	for (uint32_t i = lane; i < STRIP_LAG; i += WARP_LANES)
		stage.symbols[i] = load_symbol(seq, tile.first_row - (WARP_LANES - 1) + i, PADDING);
	for (uint32_t i = lane, row = tile.first_row + i; i < TILE_STEPS;
	     i += WARP_LANES, row += WARP_LANES)
		stage.edges[i] = row >= seq.length ? Edge{}
		                 : tile.strip > 0  ? tile.tiled.edges[row]
		                                   : border_edge(scoring, tile.tiled.bias,
		                                                 frees_seq_ends(scoring), row + 1);
	__syncwarp();
}

__device__ __forceinline__ void
keep_best(Hit *kept, Hit best, uint32_t lane)
{
#pragma unroll
	for (int distance = WARP_LANES / 2; distance > 0; distance /= 2)
	{
		Hit other = {__shfl_xor_sync(ALL_LANES, best.score, distance),
		             __shfl_xor_sync(ALL_LANES, best.seq_end, distance),
		             __shfl_xor_sync(ALL_LANES, best.query_end, distance)};

		if (hit_beats(other, best))
			best = other;
	}
	if (lane == 0 && hit_beats(best, *kept))
		*kept = best;
}

__device__ __forceinline__ TileLane
top_border(const Scoring *scoring, int32_t bias, uint32_t first_column)
{
	bool is_free = frees_query_ends(scoring);
	TileLane cells = {};

	cells.diagonal = border_edge(scoring, bias, is_free, first_column).score;
#pragma unroll
	for (int i = 0; i < COLUMNS; i++)
		cells.above[i] = border_edge(scoring, bias, is_free, first_column + i + 1);
	return cells;
}

/* `matrix` is in shared memory, or NULL. */
template <bool HAS_MATRIX>
__device__ __forceinline__ void
fill_tile(const Scoring *scoring, const int32_t *matrix, const Tile &tile, const Stage &stage,
          uint32_t lane)
{
	const TiledPair &tiled = tile.tiled;
	int32_t open = scoring->gap_open, extend = -scoring->gap_extend;
	int32_t match = scoring->highest, mismatch = scoring->lowest;
	uint32_t first_column = tile.strip * TILE_COLUMNS + lane * COLUMNS;
	bool has_edge = lane == WARP_LANES - 1 && tile.strip + 1 < tiled.strips;
	uint32_t edges_out = has_edge ? tiled.pair.seq.length : 0;
	bool is_local = scoring->mode == ALIGN_LOCAL;
	bool has_last_column = tiled.pair.query.length - 1 - first_column < COLUMNS;
	TileLane cells = tile.first_row > (int32_t) lane
	                     ? tiled.lanes[tile.strip * WARP_LANES + lane]
	                     : top_border(scoring, tiled.bias, first_column);
	uint32_t letters[COLUMNS];
	Hit best = {};

#pragma unroll
	for (int i = 0; i < COLUMNS; i++)
		letters[i] =
			load_symbol(tiled.pair.query, first_column + i, HAS_MATRIX ? PADDING : QUERY_PADDING);

		/* A vote tells the compiler that the warp stays together. */
#pragma unroll 1
	for (uint32_t step = 0, row = tile.first_row - lane; __all_sync(ALL_LANES, step < tile.steps);
	     step++, row++)
	{
		uint32_t symbol = stage.symbols[step + WARP_LANES - 1 - lane];
		Edge left = {__shfl_up_sync(ALL_LANES, cells.above[COLUMNS - 1].score, 1),
		             __shfl_up_sync(ALL_LANES, cells.gap, 1)};
		int32_t diagonal = cells.diagonal;
		int32_t highest = 0;

		/* A lane keeps the top border until the slant brings it to the first row. */
		if ((int32_t) row < 0)
			continue;
		if (lane == 0)
			left = stage.edges[step];
		cells.diagonal = left.score;
		cells.gap = left.gap;
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
		{
			Edge &cell = cells.above[i];
			int32_t gain = HAS_MATRIX             ? matrix[symbol * MATRIX_SYMBOLS + letters[i]]
			               : symbol == letters[i] ? match
			                                      : mismatch;
			int32_t score = __viaddmax_s32(diagonal, gain, cell.gap);

			/* A gap across never pays to close and reopen, so it need not wait for the cell. */
			diagonal = cell.score;
			cell.score = max(score, cells.gap);
			cell.gap = __viaddmax_s32_relu(cell.gap, extend, cell.score - open);
			cells.gap = __viaddmax_s32_relu(cells.gap, extend, score - open);
			highest = max(highest, cell.score);
		}
		if (row < edges_out)
			tiled.edges[row] = {cells.above[COLUMNS - 1].score, cells.gap};
		if (highest <= best.score ||
		    !(is_local || has_last_column || row + 1 == tiled.pair.seq.length))
			continue;
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			if (cells.above[i].score > best.score &&
			    (is_local || may_end_at(scoring, &tiled.pair, row + 1, first_column + i + 1)))
				best = {cells.above[i].score, row + 1, first_column + i + 1};
	}
	tiled.lanes[tile.strip * WARP_LANES + lane] = cells;
	keep_best(&tiled.hits[tile.strip], best, lane);
}

template <bool HAS_MATRIX>
__device__ __forceinline__ void
advance_wave(const TilesLaunch &launch, const int32_t *matrix)
{
	__shared__ Stage stages[ALIGN_WARPS];
	uint32_t warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
	Tile tile = find_tile(launch, blockIdx.x * ALIGN_WARPS + warp);

	if (__all_sync(ALL_LANES, tile.steps == 0))
		return;
	stage_rows(launch.scoring, stages[warp], tile, lane);
	fill_tile<HAS_MATRIX>(launch.scoring, matrix, tile, stages[warp], lane);
}

/* Left to itself, the compiler spills to fit more blocks than a wave has. */
#define KERNEL extern "C" __global__ void __launch_bounds__(ALIGN_THREADS, 4)

KERNEL
align_equality_tiles(TilesLaunch launch)
{
	advance_wave<false>(launch, nullptr);
}

KERNEL
align_matrix_tiles(TilesLaunch launch)
{
	__shared__ int32_t matrix[MATRIX_SYMBOLS * MATRIX_SYMBOLS];

	for (int i = threadIdx.x; i < MATRIX_SYMBOLS * MATRIX_SYMBOLS; i += ALIGN_THREADS)
		matrix[i] = launch.scoring->matrix[i / MATRIX_SYMBOLS][i % MATRIX_SYMBOLS];
	__syncthreads();
	advance_wave<true>(launch, matrix);
}
