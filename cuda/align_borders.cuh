/* For align_rows.cu: a lane's columns of the table, and where its alignments start and end. */
#pragma once

#include "align_gains.cuh"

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

/* The mask also clears the sign of a float's -0. */
__device__ __forceinline__ int32_t
score_in(uint32_t halves, int half)
{
	return (int32_t) (halves >> 16 * half & INT16_MAX);
}

/* Local alignment. Its borders are zeros, which padding leaves as they are. */
template <typename Math>
struct Anywhere
{
	static constexpr int UNROLLED_STEPS = 4;

	__device__ Anywhere(const RowsLaunch &, const Pair (&)[2], uint32_t, Cells<Math> &) {}
	__device__ bool is_filled(uint32_t) const { return true; }
	__device__ uint2 first_left() const { return uint2{}; }

	/* Past the last row, its edge will do: padding cannot add to a score that was seen. */
	__device__ uint2 next_left(uint2 edge) const { return edge; }
	__device__ void see_row(const Cells<Math> &, uint32_t) {}

	__device__ int32_t score(const RowsLaunch &, const Cells<Math> &cells, int half) const
	{
		return score_in(cells.best, half);
	}
};

/* The other modes, with the borders and the bias of engine/borders.c. */
template <typename Math>
struct AtBorders
{
	static constexpr int UNROLLED_STEPS = 2;
	static constexpr int COLUMN_BITS = 4;
	static_assert(1 << COLUMN_BITS == COLUMNS);

	uint32_t bias = 0;
	uint32_t left_slope;
	uint2 left = {};
	uint32_t best = 0;

	/* The halves that have each bit set in the place of their last column among the lane's. */
	uint32_t place_bits[COLUMN_BITS] = {};
	uint32_t first_rows[2]; /* of those in which that column counts, */
	uint32_t row_counts[2];
	uint32_t last_rows[2]; /* and the row in which its other columns do */
	int32_t columns[2];

	__device__ AtBorders(const RowsLaunch &launch, const Pair (&pairs)[2], uint32_t first,
	                     Cells<Math> &cells)
	{
		const Scoring *scoring = launch.scoring;
		bool frees_seq = frees_seq_ends(scoring), frees_query = frees_query_ends(scoring);
		uint32_t top = 0;

#pragma unroll
		for (int half = 0; half < 2; half++)
		{
			uint32_t rows = pairs[half].seq.length;
			uint32_t place = pairs[half].query.length - 1 - first;
			int32_t own = (int32_t) min(score_bias(scoring, rows, pairs[half].query.length),
			                            (int64_t) launch.most_exact + 1);

			bias |= own << 16 * half;
			left.x |= border_edge(scoring, own, frees_seq, 1).score << 16 * half;
			cells.left_score |= border_edge(scoring, own, frees_query, first).score << 16 * half;
			top |= border_edge(scoring, own, frees_query, first + 1).score << 16 * half;
#pragma unroll
			for (int bit = 0; bit < COLUMN_BITS; bit++)
				place_bits[bit] |= (place >> bit & 1) * 0xFFFF << 16 * half;
			first_rows[half] = frees_seq ? 0 : rows - 1;
			row_counts[half] = place < COLUMNS ? rows - first_rows[half] : 0;
			last_rows[half] = frees_query ? rows - 1 : INT32_MAX;
			columns[half] = (int32_t) (place + 1);
		}
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
		{
			cells.scores[i] = top;
			cells.gaps_down[i] = less(top, launch.open);
			top = less(top, frees_query ? 0 : launch.extend);
		}
		cells.best = bias;
		left.y = less(left.x, launch.open);
		left_slope = frees_seq ? 0 : launch.extend;
	}

	static __device__ uint32_t less(uint32_t score, uint32_t cost)
	{
		return Math::extend(score, cost, 0);
	}

	/* A lane keeps the top border until the slant brings it to the first row. */
	__device__ bool is_filled(uint32_t row) const
	{
		return (int32_t) row >= 0;
	}
	__device__ uint2 first_left() const
	{
		return left;
	}

	__device__ uint2 next_left(uint2 edge) const
	{
		return make_uint2(less(edge.x, left_slope), less(edge.y, left_slope));
	}

	/* Registers cannot be indexed, so each bit of the place halves the choice. */
	template <int BITS>
	__device__ uint32_t last_column(const uint32_t *scores) const
	{
		if constexpr (BITS == 0)
			return *scores;
		else
			return (last_column<BITS - 1>(scores) & ~place_bits[BITS - 1]) |
			       (last_column<BITS - 1>(scores + (1 << (BITS - 1))) & place_bits[BITS - 1]);
	}

	__device__ void see_row(const Cells<Math> &cells, uint32_t row)
	{
		uint32_t counted = (row - first_rows[0] < row_counts[0] ? 0xFFFF : 0) |
		                   (row - first_rows[1] < row_counts[1] ? 0xFFFF0000 : 0);

		best = Math::best_of(best, best, last_column<COLUMN_BITS>(cells.scores) & counted);
		if (row != last_rows[0] && row != last_rows[1])
			return;

		int32_t low = row == last_rows[0] ? columns[0] : 0;
		int32_t high = row == last_rows[1] ? columns[1] : 0;

#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			best = Math::best_of(best, i < low ? cells.scores[i] & 0xFFFF : 0,
			                     i < high ? cells.scores[i] & 0xFFFF0000 : 0);
	}

	/* A lane that saw no end gives less than hit_of_no_match() has. */
	__device__ int32_t score(const RowsLaunch &launch, const Cells<Math> &cells, int half) const
	{
		return score_in(cells.best, half) > launch.most_exact
		           ? INT32_MAX
		           : score_in(best, half) - score_in(bias, half);
	}
};
