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
 * Padding leaves zeros as they are, so the loop has no special first or last steps. A query that
 * is wider than the group takes a launch for each strip, with the edge between them in memory.
 */
#include "align/gpu/launch.h"
#include "align_halves.cuh"

constexpr uint32_t ALL_LANES = ~0u;
constexpr int COLUMNS = ROWS_LANE_COLUMNS;
constexpr int UNROLLED_STEPS = 4;
constexpr uint32_t LOW_HALVES = 0x5410, HIGH_HALVES = 0x7632; /* for __byte_perm */

/* A sequence, with padding before and after it. */
struct Text
{
	const uint8_t *symbols;
	uint32_t length;

	__device__ Text(Sequence sequence) : symbols(sequence.symbols), length(sequence.length) {}

	__device__ uint32_t at(uint32_t position, uint32_t padding = PADDING) const
	{
		return position < length ? __ldg(symbols + position) : padding;
	}
};

/*
 * The three sources of the gains for a lane's columns, given each pair's symbol in one row.
 *
 * A matrix and one query: shared memory has, for each symbol, its scores against each lane's
 * columns. Lanes read neighbouring words whatever their symbols, so no banks conflict.
 */
struct ByProfile
{
	static constexpr int PARTS = COLUMNS * sizeof(uint16_t) / sizeof(uint4);
	const uint4 (*profile)[PARTS][WARP_LANES];

	__device__ ByProfile(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
	{
		__shared__ uint4 shared[MATRIX_SYMBOLS][PARTS][WARP_LANES];

#pragma unroll 1
		for (int word = 0; word < COLUMNS / 2; word++)
		{
			const uint16_t *even = launch.matrix + queries[0].at(first + 2 * word);
			const uint16_t *odd = launch.matrix + queries[0].at(first + 2 * word + 1);

#pragma unroll
			for (int symbol = threadIdx.x / WARP_LANES, i = 0; i < MATRIX_SYMBOLS / ALIGN_WARPS;
			     symbol += ALIGN_WARPS, i++)
				(&shared[symbol][word / 4][threadIdx.x % WARP_LANES].x)[word % 4] =
					even[symbol * MATRIX_SYMBOLS] | (uint32_t) odd[symbol * MATRIX_SYMBOLS] << 16;
		}
		__syncthreads();
		profile = shared;
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
#pragma unroll
		for (int part = 0; part < PARTS; part++)
		{
			uint4 a = profile[low][part][threadIdx.x % WARP_LANES];
			uint4 b = profile[high][part][threadIdx.x % WARP_LANES];
			uint32_t words[2][4] = {{a.x, a.y, a.z, a.w}, {b.x, b.y, b.z, b.w}};

#pragma unroll
			for (int i = 0; i < 8; i++)
				gains[8 * part + i] =
					__byte_perm(words[0][i / 2], words[1][i / 2], i % 2 ? HIGH_HALVES : LOW_HALVES);
		}
	}
};

/* A matrix, and a query for each pair. */
struct ByMatrix
{
	const uint16_t *matrix;
	uint32_t offsets[2][COLUMNS]; /* in bytes, within a row of the matrix */

	__device__ ByMatrix(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
	{
		__shared__ uint16_t shared[MATRIX_SYMBOLS * MATRIX_SYMBOLS];

		for (int i = threadIdx.x; i < MATRIX_SYMBOLS * MATRIX_SYMBOLS; i += ALIGN_THREADS)
			shared[i] = launch.matrix[i];
		__syncthreads();
		matrix = shared;
#pragma unroll
		for (int i = 0; i < 2 * COLUMNS; i++)
			offsets[i % 2][i / 2] = queries[i % 2].at(first + i / 2) * sizeof(uint16_t);
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			gains[i] =
				__byte_perm(entry(low, offsets[0][i]), entry(high, offsets[1][i]), LOW_HALVES);
	}

	__device__ uint32_t entry(uint32_t symbol, uint32_t offset) const
	{
		const char *row = reinterpret_cast<const char *>(matrix + symbol * MATRIX_SYMBOLS);

		return *reinterpret_cast<const uint16_t *>(row + offset);
	}
};

/* No matrix. Comparing the symbols as floats gives a mask for both halves in one instruction. */
struct ByEquality
{
	uint32_t match, mismatch;
	uint32_t letters[COLUMNS];

	__device__ ByEquality(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
		: match(launch.match), mismatch(launch.mismatch)
	{
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			letters[i] = __byte_perm(queries[0].at(first + i, QUERY_PADDING),
			                         queries[1].at(first + i, QUERY_PADDING), LOW_HALVES);
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
		__half2 symbols = as_halves(__byte_perm(low, high, LOW_HALVES));

#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
		{
			uint32_t equal = __heq2_mask(symbols, as_halves(letters[i]));

			gains[i] = (match & equal) | (mismatch & ~equal);
		}
	}
};

/* A lane's columns of the table, in the last row that it filled. */
template <typename Math>
struct Cells
{
	uint32_t scores[COLUMNS] = {};
	uint32_t gaps_down[COLUMNS] = {};
	uint32_t gap_across = 0; /* that leaves the last column */
	uint32_t left_score = 0;
	uint32_t best = 0;

	__device__ void fill_row(const RowsLaunch &launch, uint32_t (&gains)[COLUMNS], uint2 left)
	{
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			gains[i] = Math::add(gains[i], i == 0 ? left_score : scores[i - 1]);
		left_score = left.x;
		gap_across = left.y;
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
		{
			scores[i] = Math::best_of(gains[i], gaps_down[i], gap_across);

			uint32_t opened = Math::open(scores[i], launch.open);

			gaps_down[i] = Math::extend(gaps_down[i], launch.extend, opened);
			gap_across = Math::extend(gap_across, launch.extend, opened);
			if (i % 2 == 1)
				best = Math::best_of(best, scores[i - 1], scores[i]);
		}
	}
};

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

template <typename Math, typename Gains>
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
	Text seqs[2] = {launch.pairs[duo.pairs[0]].seq, launch.pairs[duo.pairs[1]].seq};
	Text queries[2] = {launch.pairs[duo.pairs[0]].query, launch.pairs[duo.pairs[1]].query};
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

	/* Each step loads what the next one needs. Rows before the first wrap around to padding. */
	uint32_t row = -member;
	uint32_t symbols[2] = {low.symbol(row, 0), high.symbol(row, 0)};
	uint2 edge = left.rows > 0 ? *left.here : uint2{};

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

			/* Past the last row, its edge will do: padding cannot add to a score that was seen. */
			if (row + step + 1 < left.rows)
				edge = left.here[step + 1];
			cells.fill_row(launch, gains, neighbour);
			if (row + step < right_rows)
				left.here[step] = make_uint2(cells.scores[COLUMNS - 1], cells.gap_across);
		}
		low.here += UNROLLED_STEPS;
		high.here += UNROLLED_STEPS;
		left.here += UNROLLED_STEPS;
	}
	if (rows > 0)
	{
		/* The masks also clear the sign of a float's -0. */
		atomicMax(&launch.scores[duo.pairs[0]], (int32_t) (cells.best & INT16_MAX));
		atomicMax(&launch.scores[duo.pairs[1]], (int32_t) (cells.best >> 16 & INT16_MAX));
	}
}

/* Four blocks keep a multiprocessor busy. Left to itself, the compiler spills to fit six. */
/* clang-format off */
#define KERNEL extern "C" __global__ void __launch_bounds__(ALIGN_THREADS, 4)

KERNEL align_profile_dpx(RowsLaunch launch) { score_rows<Dpx, ByProfile>(launch); }
KERNEL align_matrix_dpx(RowsLaunch launch) { score_rows<Dpx, ByMatrix>(launch); }
KERNEL align_equality_dpx(RowsLaunch launch) { score_rows<Dpx, ByEquality>(launch); }

KERNEL align_profile_fp16(RowsLaunch launch) { score_rows<Fp16, ByProfile>(launch); }
KERNEL align_matrix_fp16(RowsLaunch launch) { score_rows<Fp16, ByMatrix>(launch); }
KERNEL align_equality_fp16(RowsLaunch launch) { score_rows<Fp16, ByEquality>(launch); }
/* clang-format on */
