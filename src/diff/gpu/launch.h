/* What the launch plans in this folder and the kernels in cuda/diff_*.cu agree on. */
#ifndef GPUGREP_DIFF_GPU_LAUNCH_H
#define GPUGREP_DIFF_GPU_LAUNCH_H

#include "diff/engine/sweep.h"

#define DIFF_WARP 32
#define SEARCH_THREADS 512
#define CUT_THREADS 256
#define LAYOUT_THREADS 256

/* Up to this size a box and its parts have the same myers_limit(), so a warp does them all. */
#define SMALL_BOX_TOKENS (MIN_MYERS_LIMIT * TOKENS_PER_MYERS_EDIT)

/* A trimmed box that waits for a kernel. */
typedef struct Task
{
	Box box;
	uint32_t pair;
	int32_t bound;    /* on the distance that is looked for */
	uint32_t scratch; /* where its fronts or slopes start */
	int32_t turns;    /* that a large search has completed */
	bool interrupted; /* in the turn after those */
	Split split;      /* the result; its whole_distance is NOT_KNOWN until then, or TOO_FAR */
} Task;

/* Slopes in memory, where all zeroes are those of the row above the first. */
typedef struct SavedSlopes
{
	uint64_t not_rising;
	uint64_t falling;
} SavedSlopes;

/* All addresses here and below are on the device. */
typedef struct SearchLaunch
{
	const uint32_t *tokens;
	uint8_t *changed; /* for each token, or NULL if only distances are wanted */
	Task *tasks;      /* one for each block */
	int32_t *fronts;
	const SavedSlopes *slopes;
	int32_t steps; /* that a warp may spend on a large search in one launch */
} SearchLaunch;

/* A strip is a word of columns for each lane. Narrow ones share a warp. */
#define STRIP_COLUMNS (DIFF_WARP * WORD_COLUMNS)
#define NARROW_LANES 4
#define TILE_ROWS 1024

/* A tile's rows come in steps of so many, but for a sweep's last. Their carries fill a uint32_t. */
#define STEP_ROWS 4

/* A token is looked up by its hexadecimal digits, in a table for each. */
#define DIGIT_BITS 4
#define DIGIT_VALUES (1 << DIGIT_BITS)
#define BYTE_DIGITS (8 / DIGIT_BITS)
#define TOKEN_DIGITS (4 * BYTE_DIGITS)

/* The shared memory that a warp's tables take. */
static inline size_t
digit_masks_size(size_t digits)
{
	return digits * DIGIT_VALUES * DIFF_WARP * sizeof(uint64_t);
}

/* Some rows of one strip. */
typedef struct Tile
{
	int32_t first_row; /* the place of its token */
	int32_t first_column;
	uint16_t rows;
	uint16_t columns;
	int8_t step;
	bool has_left; /* whether there is a strip on that side to share carries with */
	bool has_right;
	bool is_lowest; /* of its strip */
	uint32_t carries;
	uint32_t slopes;
	uint32_t sweep;
} Tile;

typedef struct TileLaunch
{
	const uint32_t *tokens;
	const Tile *tiles;
	uint32_t count;
	uint32_t lanes;  /* for each tile */
	uint32_t digits; /* of one to four whole bytes */
	uint8_t *carries;
	SavedSlopes *slopes;
	int32_t *rises; /* for each sweep, its distance less its rows */
} TileLaunch;

#define PIECE_TOKENS 2048

/* Part of one text, whose changed tokens a warp lists. */
typedef struct Piece
{
	uint32_t place;  /* of its first token */
	uint32_t number; /* of that token in its text */
	uint32_t tokens;
	uint32_t output; /* where its text's list starts */
} Piece;

typedef struct LayoutLaunch
{
	const uint8_t *changed;
	const Piece *pieces;
	uint32_t count;
	uint32_t *sums; /* for each piece, its changed tokens; then those before it in its text */
	uint32_t *numbers;
	uint32_t capacity; /* of those */
} LayoutLaunch;

#endif
