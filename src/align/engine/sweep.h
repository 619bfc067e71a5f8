/* Fills the table of scores for one pair, or for a block of that table, in linear memory. */
#ifndef GPUGREP_ALIGN_SWEEP_H
#define GPUGREP_ALIGN_SWEEP_H

#include "align/engine/pair.h"

/* A block is swept in strips of this many columns, whose rows stay in the first-level cache. */
#define STRIP_COLUMNS 2048
#define ROWS_BETWEEN_CANCEL_CHECKS 1024

/* The most lanes in a strip's vectors. */
#define COLUMN_UNIT 16

/* The cells whose row, less their column, is from `first` to `last`. */
typedef struct Band
{
	int64_t first;
	int64_t last;
} Band;

#define WHOLE_BAND ((Band){INT32_MIN, INT32_MAX})

typedef struct Block
{
	Pair pair;
	int32_t ceiling; /* no cell scores more */
	bool wants_end;

	/*
	 * The cells around the block, or NULL and 0 at the table's own sides. A sweep leaves the last
	 * row in `top`, and the last column in `left`, with its gaps only if the width is a multiple of
	 * COLUMN_UNIT.
	 */
	Edge *top;
	Edge *left;
	int32_t corner;

	const Band *band; /* if set, cells outside it may be taken as 0 */
} Block;

/* A copy of some edges, or zeros if `source` is NULL. */
extern Edge *edges_create(const Edge *source, size_t count, const Arena *arena);

extern Hit sweep(const Scoring *scoring, const Block *block, const Arena *arena);

/*
 * The engines behind sweep(), for one strip. They may overlook cells that score below `least`,
 * and without `top` they may stop at the first row that reaches the ceiling.
 */
typedef Hit (*StripEngine)(const Scoring *scoring, const Block *strip, int32_t least,
                           const Arena *arena);

extern Hit striped_16(const Scoring *scoring, const Block *strip, int32_t least,
                      const Arena *arena);
extern Hit striped_32(const Scoring *scoring, const Block *strip, int32_t least,
                      const Arena *arena);

/* striped_32() lets a gap's score fall all along a strip, and it must not wrap around. */
#define STRIPED_32_LIMIT (1 << 20)

static inline int32_t
better(int32_t a, int32_t b)
{
	return a > b ? a : b;
}

static inline uint32_t
clamp(int64_t position, uint32_t length)
{
	return position < 0 ? 0 : (uint32_t) smaller(position, length);
}

/* The recurrence, which every engine computes. `above` and `left` become this cell's edges. */
static inline int32_t
fill_cell(const Scoring *scoring, int32_t by_diagonal, Edge *above, Edge *left)
{
	int32_t score = better(by_diagonal, better(above->gap, left->gap));
	int32_t opened = better(score - scoring->gap_open, 0);

	*above = (Edge){score, better(opened, above->gap - scoring->gap_extend)};
	*left = (Edge){score, better(opened, left->gap - scoring->gap_extend)};
	return score;
}

#endif
