/*
 * Sweeps on the CPU. As a script spends its edits, it has fewer left to stray with. So after each
 * strip the band is narrowed to the cells from which the bound can still be kept.
 */
#include <stdlib.h>

#include "diff/engine/strip.h"

#define WIDE_COLUMNS (WIDE_WORDS * WORD_COLUMNS)

/* For a sweep that keeps to its whole band, and so finds some script even if it is too long. */
#define NO_NARROWING (-1)

/* The right edge of the last strip. Rows here are the lines between tokens. */
typedef struct Edge
{
	int32_t column;
	int32_t top;
	int32_t bottom;
	int32_t top_distance;
	int32_t last_distance; /* in the sweep's last row, to which it rises from the bottom */
} Edge;

/* Where each of a strip's tokens stands in it. Mask 0 is that of all other tokens. */
SPECIALISED void
make_masks(uint64_t *masks, size_t words, uint16_t *mask_of, const uint32_t *tokens, ptrdiff_t step,
           int32_t columns)
{
	memset(masks, 0, (columns + 1) * words * sizeof(uint64_t));
	for (int32_t column = 0; column < columns; column++)
		mask_of[tokens[column * step]] = column + 1;
	for (uint32_t column = 0; column < (uint32_t) columns; column++)
		masks[mask_of[tokens[column * step]] * words + column / WORD_COLUMNS] |=
			1ULL << column % WORD_COLUMNS;
}

/* Moves the edge past a strip. `falling`, if not NULL, has a bit for each of the sweep's columns.
 */
static void
cross_strip(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip, Edge *edge,
            uint64_t *falling)
{
	const uint32_t *tokens =
		sweeper->pair->tokens + sweep->first_column + edge->column * sweep->step;
	bool wide = strip.columns > NARROW_WORDS * WORD_COLUMNS;
	uint64_t masks[(WIDE_COLUMNS + 1) * WIDE_WORDS];
	Slopes slopes[WIDE_WORDS];

	make_masks(masks, wide ? WIDE_WORDS : NARROW_WORDS, sweeper->mask_of, tokens, sweep->step,
	           strip.columns);
#ifdef WITH_AVX2
	if (wide)
		strip_sweep_wide(sweeper, metric, sweep, strip, masks, slopes);
	else
#endif
		strip_sweep_narrow(sweeper, metric, sweep, strip, masks, slopes);
	for (ptrdiff_t i = 0; i < strip.columns; i++)
		sweeper->mask_of[tokens[i * sweep->step]] = 0;
	for (int word = 0; word * WORD_COLUMNS < strip.columns; word++)
	{
		uint64_t bits = column_bits(strip.columns - word * WORD_COLUMNS);

		edge->last_distance += __builtin_popcountll(slopes[word].rising & bits) -
		                       __builtin_popcountll(slopes[word].falling & bits);
		if (falling != NULL)
			falling[edge->column / WORD_COLUMNS + word] = slopes[word].falling;
	}
	edge->column += strip.columns;
	edge->top_distance += strip.columns;
	edge->bottom = strip.end_row;
}

/* Cuts the next strip to the rows that a script within the bound can reach, if there are any. */
static bool
narrow_strip(const Sweep *sweep, int64_t bound, const uint8_t *carries, Edge *edge, Strip *strip)
{
	static const int8_t slope_of[] = {1, -1, 0, -1, 1, -1, 0, -1}; /* by packed carry */
	int64_t goal = sweep->below - sweep->above; /* the diagonal of the box's last cell */
	int64_t distance = edge->top_distance;
	int32_t top = edge->top;

	for (; distance + llabs(goal + edge->column - top) > bound;
	     distance += slope_of[carries[top++]])
		if (top == edge->bottom)
			return false;
	edge->top_distance = (int32_t) distance;
	edge->top = strip->first_row = top;

	/* Going down to a diagonal and back to the goal is cheapest from the bottom. */
	int64_t spent = (int64_t) edge->last_distance - sweep->rows + edge->column;
	int64_t end = edge->column + strip->columns + (bound - spent + goal) / 2;

	strip->end_row = end < edge->bottom ? edge->bottom : (int32_t) smaller(end, sweep->rows);
	return true;
}

/* Returns the last cell's distance, or that of changing everything if the band closes. */
static int32_t
run_sweep(Sweeper *sweeper, Metric metric, Sweep sweep, int32_t bound, uint64_t *falling)
{
	int32_t width = (use_avx2 ? WIDE_WORDS : NARROW_WORDS) * WORD_COLUMNS;
	Edge edge = {.last_distance = sweep.rows};

	if (sweeper->mask_of == NULL)
	{
		sweeper->mask_of = arena_zeroed(sweeper->arena, sweeper->pair->alphabet, sizeof(uint16_t));
		sweeper->carries = arena_allocate(sweeper->arena, box_size(sweeper->pair->box), 1);
	}
	memset(sweeper->carries, sweeper->left_edge, sweep.rows);
	while (edge.column < sweep.columns)
	{
		Strip strip = strip_at(&sweep, edge.column, width);

		if (bound != NO_NARROWING && !narrow_strip(&sweep, bound, sweeper->carries, &edge, &strip))
			return sweep.rows + sweep.columns;
		cross_strip(sweeper, metric, &sweep, strip, &edge, falling);
	}
	return edge.last_distance;
}

void
sweep_table(Sweeper *sweeper, Metric metric, Sweep sweep)
{
	run_sweep(sweeper, metric, sweep, NO_NARROWING, NULL);
}

int32_t
sweep_distance(Sweeper *sweeper, Metric metric, Box box, int32_t cap)
{
	if (box_excess(box) > cap)
		return TOO_FAR;

	/* A first script, even a long one, tells how wide a band is sure to be enough. */
	int32_t bound = first_bound(box, cap, WIDE_COLUMNS);
	bool is_last = bound == cap;
	int32_t band = band_bound(metric, bound);
	int32_t found = run_sweep(sweeper, metric, sweep_of(box, WHOLE_BOX, band),
	                          is_last ? band : NO_NARROWING, NULL);

	while (found > bound)
	{
		if (bound == cap)
			return TOO_FAR;
		bound = wider_bound(box, bound, found, cap);
		band = band_bound(metric, bound);
		found =
			lesser(found, run_sweep(sweeper, metric, sweep_of(box, WHOLE_BOX, band), band, NULL));
	}
	return found;
}

static inline int32_t
bit_at(const uint64_t *bits, uint32_t column)
{
	return bits[column / WORD_COLUMNS] >> column % WORD_COLUMNS & 1;
}

Split
sweep_split(Sweeper *sweeper, Box box)
{
	int32_t columns = box_columns(box);
	size_t words = divide_up(columns, WORD_COLUMNS);
	uint64_t *before = arena_zeroed(sweeper->arena, 2 * words, sizeof(uint64_t));
	uint64_t *after = before + words;
	Split split = split_at_cut(box, 0, 0);

	run_sweep(sweeper, METRIC_INDEL, sweep_of(box, BEFORE_CUT, box.distance), box.distance, before);
	run_sweep(sweeper, METRIC_INDEL, sweep_of(box, AFTER_CUT, box.distance), box.distance, after);

	/* Crossing one column later keeps a token more before the cut, or one fewer after it. */
	for (int32_t column = 0, kept = 0, lost = 0, best = 0; column < columns; column++)
	{
		kept += bit_at(before, column);
		lost += bit_at(after, columns - 1 - column);
		if (kept - lost > best)
		{
			best = kept - lost;
			split = split_at_cut(box, column + 1, kept);
		}
	}
	arena_release(sweeper->arena, before);
	return split;
}

void
sweeper_release(const Sweeper *sweeper)
{
	if (sweeper->mask_of == NULL)
		return;
	arena_release(sweeper->arena, sweeper->mask_of);
	arena_release(sweeper->arena, sweeper->carries);
}
