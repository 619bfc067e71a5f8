/*
 * Scores of many pairs, in 16 bits. A group of up to 32 lanes takes two pairs, one in each half of
 * its registers. Each lane holds 16 columns, and runs one row behind the lane to its left, whose
 * last cell it gets by a shuffle:
 *
 *                lane 0    lane 1    lane 2
 *     step 0     row 0     padding   padding
 *     step 1     row 1     row 0     padding
 *     step 2     row 2     row 1     row 0
 *
 * Padding leaves zeros as they are, so a local alignment has no special first or last steps. A
 * query that is wider than the group takes a launch for each strip, with the edge between them in
 * memory.
 */
#include "align_borders.cuh"

constexpr uint32_t ALL_LANES = ~0u;

/* A pointer that moves down with a lane's row, so that no load has an address to work out. */
template <typename T>
struct Cursor
{
	T *here;
	uint32_t rows;

	__device__ Cursor(T *first, uint32_t rows, uint32_t lag) : here(first - lag), rows(rows) {}

	__device__ uint32_t symbol(uint32_t row, int ahead) const
	{
		return row + ahead < rows ? __ldg(here + ahead) : PADDING;
	}
};

template <typename Math, typename Gains, template <typename> class Mode>
__device__ __forceinline__ void
score_rows(const RowsLaunch &launch)
{
	uint32_t lanes = launch.group_lanes;
	uint32_t groups = WARP_LANES / lanes;
	uint32_t group = threadIdx.x % WARP_LANES / lanes;
	uint32_t member = threadIdx.x % WARP_LANES % lanes;
	uint32_t first_duo = blockIdx.x * ALIGN_WARPS * groups;
	uint32_t duo_count = *launch.duo_count;

	/* The host knows only how many duos there could be, and how many could reach this strip. */
	if (first_duo >= duo_count)
		return;

	uint32_t number = first_duo + threadIdx.x / WARP_LANES * groups + group;
	bool is_spare = group >= groups || number >= duo_count;
	Duo duo = launch.duos[is_spare ? first_duo : number];
	Pair pairs[2] = {launch.pairs[duo.pairs[0]], launch.pairs[duo.pairs[1]]};
	Text seqs[2] = {pairs[0].seq, pairs[1].seq};
	Text queries[2] = {pairs[0].query, pairs[1].query};
	uint32_t columns = max(queries[0].length, queries[1].length);
	bool is_idle = is_spare || columns <= launch.first_column;

	if (__syncthreads_and(is_idle))
		return;

	const Gains source(launch, queries, launch.first_column + member * COLUMNS);

	if (is_idle)
		seqs[0].length = seqs[1].length = 0;

	uint32_t rows = max(seqs[0].length, seqs[1].length);
	bool has_left = member == 0 && launch.first_column > 0;
	bool has_right = member == lanes - 1 && launch.first_column + lanes * COLUMNS < columns;
	uint2 *edges = reinterpret_cast<uint2 *>(launch.edges) + duo.first_edge;
	Cursor<const uint8_t> low(seqs[0].symbols, seqs[0].length, member);
	Cursor<const uint8_t> high(seqs[1].symbols, seqs[1].length, member);
	Cursor<uint2> left(edges, has_left ? rows : 0, member);
	uint32_t right_rows = has_right ? rows : 0;
	Cells<Math> cells;
	Mode<Math> mode(launch, pairs, launch.first_column + member * COLUMNS, cells);
	constexpr int UNROLLED_STEPS = Mode<Math>::UNROLLED_STEPS;

	/* Each step loads what the next one needs. Rows before the first wrap around to padding. */
	uint32_t row = -member;
	uint32_t symbols[2] = {low.symbol(row, 0), high.symbol(row, 0)};
	uint2 edge = left.rows > 0 ? *left.here : mode.first_left();

#pragma unroll 1
	for (; __any_sync(ALL_LANES, (int32_t) row < (int32_t) rows); row += UNROLLED_STEPS)
	{
#pragma unroll
		for (int step = 0; step < UNROLLED_STEPS; step++)
		{
			uint32_t gains[COLUMNS];
			uint2 neighbour = make_uint2(__shfl_up_sync(ALL_LANES, cells.scores[COLUMNS - 1], 1),
			                             __shfl_up_sync(ALL_LANES, cells.gap_across, 1));

			if (member == 0)
				neighbour = edge;
			source.find(symbols[0], symbols[1], gains);
			symbols[0] = low.symbol(row, step + 1);
			symbols[1] = high.symbol(row, step + 1);
			edge = row + step + 1 < left.rows ? left.here[step + 1] : mode.next_left(edge);
			if (mode.is_filled(row + step))
				cells.fill_row(launch, gains, neighbour);
			mode.see_row(cells, row + step);
			if (row + step < right_rows)
				left.here[step] = make_uint2(cells.scores[COLUMNS - 1], cells.gap_across);
		}
		low.here += UNROLLED_STEPS;
		high.here += UNROLLED_STEPS;
		left.here += UNROLLED_STEPS;
	}
	if (rows > 0)
	{
		atomicMax(&launch.scores[duo.pairs[0]], mode.score(launch, cells, 0));
		atomicMax(&launch.scores[duo.pairs[1]], mode.score(launch, cells, 1));
	}
}

/* Four blocks keep a multiprocessor busy. Left to itself, the compiler spills to fit six. */
/* clang-format off */
#define KERNEL extern "C" __global__ void __launch_bounds__(ALIGN_THREADS, 4)

KERNEL align_profile_dpx(RowsLaunch launch) { score_rows<Dpx, ByProfile, Anywhere>(launch); }
KERNEL align_own_profile_dpx(RowsLaunch launch) { score_rows<Dpx, ByOwnProfile, Anywhere>(launch); }
KERNEL align_matrix_dpx(RowsLaunch launch) { score_rows<Dpx, ByMatrix, Anywhere>(launch); }
KERNEL align_equality_dpx(RowsLaunch launch) { score_rows<Dpx, ByEquality, Anywhere>(launch); }

KERNEL align_profile_fp16(RowsLaunch launch) { score_rows<Fp16, ByProfile, Anywhere>(launch); }
KERNEL align_matrix_fp16(RowsLaunch launch) { score_rows<Fp16, ByMatrix, Anywhere>(launch); }
KERNEL align_equality_fp16(RowsLaunch launch) { score_rows<Fp16, ByEquality, Anywhere>(launch); }

KERNEL align_profile_dpx_borders(RowsLaunch launch) { score_rows<Dpx, ByProfile, AtBorders>(launch); }
KERNEL align_own_profile_dpx_borders(RowsLaunch launch) { score_rows<Dpx, ByOwnProfile, AtBorders>(launch); }
KERNEL align_matrix_dpx_borders(RowsLaunch launch) { score_rows<Dpx, ByMatrix, AtBorders>(launch); }
KERNEL align_equality_dpx_borders(RowsLaunch launch) { score_rows<Dpx, ByEquality, AtBorders>(launch); }

KERNEL align_profile_fp16_borders(RowsLaunch launch) { score_rows<Fp16, ByProfile, AtBorders>(launch); }
KERNEL align_matrix_fp16_borders(RowsLaunch launch) { score_rows<Fp16, ByMatrix, AtBorders>(launch); }
KERNEL align_equality_fp16_borders(RowsLaunch launch) { score_rows<Fp16, ByEquality, AtBorders>(launch); }
/* clang-format on */
