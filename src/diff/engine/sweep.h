/*
 * Bit-parallel distances, on either device.
 *
 * In the table of distances between prefixes, neighbours differ by at most one. So a row of the
 * table is known from its slopes, a bit for each column, and one addition takes 64 columns to the
 * next row. The longer side of a box gives the rows, and the shorter the columns.
 *
 * A sweep takes a strip of columns at a time down the rows, and leaves the slope at the strip's
 * edge, its carry, for the next strip. Only one strip's tokens need masks of where they stand, so
 * memory is linear however many distinct tokens there are.
 *
 * A script of at most `bound` edits keeps to a band of diagonals, and a strip skips the rows
 * outside it. What is skipped counts as rising, so the result is always the length of some script,
 * and of a shortest one if it is within the bound. If not, the band is widened.
 */
#ifndef GPUGREP_DIFF_SWEEP_H
#define GPUGREP_DIFF_SWEEP_H

#include "diff/engine/box.h"

#define WORD_COLUMNS 64

typedef enum Metric
{
	METRIC_INDEL,       /* tokens are added and removed, as in a diff */
	METRIC_LEVENSHTEIN, /* or replaced */
	METRIC_OSA          /* or two neighbours are swapped, and then edited no further */
} Metric;

/* Under METRIC_INDEL all that does not rise falls, at a token of the longest common subsequence. */
typedef struct Slopes
{
	uint64_t rising;
	uint64_t falling;

	/* Under METRIC_OSA, what a swap needs to know of the row before the next. */
	uint64_t matches;
	uint64_t free; /* the cells that cost no more than the one above and to the left */
} Slopes;

/* The slope down a word's edge, in bit 0. All zeroes is rising, as at the table's edge. */
typedef struct Carry
{
	uint64_t not_rising; /* unused under METRIC_INDEL */
	uint64_t falling;
	uint64_t half_swap; /* under METRIC_OSA: a swap may end in the next word's first column */
} Carry;

/* Takes a word of columns one row down. The carry that it leaves is that of the `last` column. */
ANY_DEVICE Slopes
next_row_up_to(Metric metric, Slopes row, uint64_t matches, Carry *carry, uint32_t last)
{
	if (metric == METRIC_INDEL)
	{
		/* Hyyrö, "Bit-parallel LCS-length computation revisited", 2004. */
		uint64_t taken = row.rising & matches;
		uint64_t sum = row.rising + taken + carry->falling;

		carry->falling = (taken | (row.rising & ~sum)) >> last & 1;
		row.rising = sum | (row.rising ^ taken);
		row.falling = ~row.rising;
		return row;
	}

	/*
	 * A swap spends the edit that the cell above and to the left has spent, so it acts as a match
	 * (Hyyrö, "A bit-vector algorithm for computing Levenshtein and Damerau edit distances", 2003).
	 */
	if (metric == METRIC_OSA)
	{
		uint64_t half_swaps = matches & ~row.free;
		uint64_t swaps = (half_swaps << 1 | carry->half_swap) & row.matches;

		carry->half_swap = half_swaps >> last & 1;
		row.matches = matches;
		matches |= swaps;
	}

	/* Myers, "A fast bit-vector algorithm for approximate string matching", 1999. */
	uint64_t free_from_above = matches | row.falling;
	uint64_t seeds = matches | carry->falling;
	uint64_t free_from_left = (((seeds & row.rising) + row.rising) ^ row.rising) | seeds;
	uint64_t not_rising_down = ~row.falling & (free_from_left | row.rising);
	uint64_t falling_down = row.rising & free_from_left;
	Carry left = {not_rising_down << 1 | carry->not_rising, falling_down << 1 | carry->falling};

	if (metric == METRIC_OSA)
		row.free = free_from_left | free_from_above;
	carry->not_rising = not_rising_down >> last & 1;
	carry->falling = falling_down >> last & 1;
	row.rising = left.falling | (left.not_rising & ~free_from_above);
	row.falling = ~left.not_rising & free_from_above;
	return row;
}

ANY_DEVICE Slopes
next_row(Metric metric, Slopes row, uint64_t matches, Carry *carry)
{
	return next_row_up_to(metric, row, matches, carry, WORD_COLUMNS - 1);
}

/* Between strips a carry is a byte, or these bits of one. */
ANY_DEVICE uint32_t
carry_mask(Metric metric)
{
	return metric == METRIC_INDEL ? 1 : metric == METRIC_LEVENSHTEIN ? 3 : 7;
}

ANY_DEVICE uint32_t
pack_carry(Metric metric, Carry carry)
{
	return (uint32_t) (carry.falling | (metric == METRIC_INDEL ? 0 : carry.not_rising << 1) |
	                   (metric == METRIC_OSA ? carry.half_swap << 2 : 0));
}

ANY_DEVICE Carry
unpack_carry(Metric metric, uint32_t byte)
{
	Carry carry = {metric == METRIC_OSA ? byte >> 1 & 1 : byte >> 1,
	               metric == METRIC_INDEL ? byte : byte & 1, byte >> 2};

	return carry;
}

/* The left edge of a table in which a script may start at any row. */
#define LEVEL_CARRY 2

/* Not under METRIC_INDEL. */
ANY_DEVICE int32_t
slope_down(Carry carry)
{
	return 1 - (int32_t) carry.not_rising - (int32_t) carry.falling;
}

/* The bits of a word that stand for columns, given how many are left from its first on. */
ANY_DEVICE uint64_t
column_bits(int32_t columns)
{
	return columns >= WORD_COLUMNS ? ~0ULL : columns <= 0 ? 0 : (1ULL << columns) - 1;
}

typedef struct Sweep
{
	int32_t first_row; /* the place of its token */
	int32_t first_column;
	int32_t step; /* from one token to the next: 1 or -1 */
	int32_t rows;
	int32_t columns;
	int32_t above; /* how far the band reaches above and below the main diagonal */
	int32_t below;
} Sweep;

typedef enum Portion
{
	WHOLE_BOX,
	BEFORE_CUT,
	AFTER_CUT /* backward */
} Portion;

ANY_DEVICE int32_t
box_columns(Box box)
{
	return lesser(box.length[OLD], box.length[NEW]);
}

ANY_DEVICE int32_t
rows_before_cut(Box box)
{
	return (box_size(box) - box_columns(box)) / 2;
}

/* Where a script crosses the cut after so many columns, having kept so many tokens. */
ANY_DEVICE Split
split_at_cut(Box box, int32_t columns, int32_t kept)
{
	int32_t rows = rows_before_cut(box);
	bool new_is_longer = box.length[NEW] > box.length[OLD];
	Split split = {{new_is_longer ? columns : rows, new_is_longer ? rows : columns},
	               rows + columns - 2 * kept,
	               box.distance};

	return split;
}

/* A swap starts two rows up, so its band is that of a script with two more edits. */
ANY_DEVICE int32_t
band_bound(Metric metric, int32_t bound)
{
	return metric == METRIC_OSA ? bound + 2 : bound;
}

ANY_DEVICE Sweep
sweep_of(Box box, Portion portion, int32_t bound)
{
	bool new_is_longer = box.length[NEW] > box.length[OLD];
	int32_t slack = (bound - box_excess(box)) / 2;
	Sweep sweep = {new_is_longer ? box.start[NEW] : box.start[OLD],
	               new_is_longer ? box.start[OLD] : box.start[NEW],
	               1,
	               box_size(box) - box_columns(box),
	               box_columns(box),
	               slack,
	               box_excess(box) + slack};

	if (portion == AFTER_CUT)
	{
		sweep.first_row += sweep.rows - 1;
		sweep.first_column += sweep.columns - 1;
		sweep.step = -1;
		sweep.rows -= rows_before_cut(box);
	}
	else if (portion == BEFORE_CUT)
		sweep.rows = rows_before_cut(box);
	return sweep;
}

/* The whole table, with the old side as its columns however long that is. */
ANY_DEVICE Sweep
sweep_of_parts(Box box)
{
	Sweep sweep = {box.start[NEW],  box.start[OLD], 1, box.length[NEW], box.length[OLD],
	               box.length[OLD], box.length[NEW]};

	return sweep;
}

typedef struct Strip
{
	int32_t columns;
	int32_t first_row;
	int32_t end_row; /* not past first_row if the strip lies outside the band */
} Strip;

ANY_DEVICE Strip
strip_at(const Sweep *sweep, int32_t column, int32_t width)
{
	int32_t columns = lesser(width, sweep->columns - column);
	Strip strip = {columns, column - lesser(column, sweep->above),
	               column + columns + lesser(sweep->rows - column - columns, sweep->below)};

	return strip;
}

/* The bound to try first. A band much narrower than a strip would save nothing. */
static inline int32_t
first_bound(Box box, int32_t cap, int32_t strip_width)
{
	int32_t spare = box_columns(box) <= strip_width ? 2 * strip_width : strip_width / 2;

	return (int32_t) smaller(cap, (size_t) box_excess(box) + spare);
}

/* The bound to try after a sweep has found only a longer script, which itself is a bound. */
static inline int32_t
wider_bound(Box box, int32_t bound, int32_t found, int32_t cap)
{
	size_t wider = box_excess(box) + 8 * (size_t) (bound - box_excess(box));

	return lesser(cap, (size_t) found <= 2 * wider ? found : (int32_t) wider);
}

#endif
