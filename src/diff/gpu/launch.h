/* What the launch plans in this folder and the kernels in cuda/diff_*.cu agree on. */
#ifndef GPUGREP_DIFF_GPU_LAUNCH_H
#define GPUGREP_DIFF_GPU_LAUNCH_H

#include "device/column.h"
#include "diff/engine/limits.h"
#include "diff/engine/sweep.h"
#include "diff/engine/units.h"

#define DIFF_WARP 32
#define SEARCH_THREADS 512
#define CUT_THREADS 256
#define TRIM_THREADS 512
#define REDUCE_THREADS 64
#define DIFF_SCAN_THREADS 64

/* Up to this size a box and its parts have the same myers_limit(), so a warp does them all. */
#define SMALL_BOX_TOKENS (MIN_MYERS_LIMIT * TOKENS_PER_MYERS_EDIT)

/* A box that waits for a kernel. */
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

typedef struct SavedSwaps
{
	uint64_t matches;
	uint64_t free;
} SavedSwaps;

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

/* How a sweep's last column has gone so far, where its left edge is level. */
typedef struct SavedEdge
{
	int32_t rise;
	int32_t lowest_rise;
	int32_t lowest_end; /* just past the place of that row's token */
} SavedEdge;

typedef struct TileLaunch
{
	const uint32_t *tokens;
	const Tile *tiles;
	uint32_t count;
	uint32_t lanes;  /* for each tile */
	uint32_t digits; /* of one to four whole bytes */
	uint8_t *carries;
	SavedSlopes *slopes;
	SavedSwaps *swaps; /* beside each of those, under METRIC_OSA */
	int32_t *rises;    /* for each sweep, its distance less its rows */
	SavedEdge *edges;  /* for each sweep, if they search for parts */
} TileLaunch;

typedef struct Encoding
{
	uint32_t is_multibyte;
	uint8_t character_lengths[256]; /* by first byte */
} Encoding;

typedef struct DevicePairs
{
	DeviceColumn columns[SIDES]; /* one of a single row serves every pair */
	uint32_t count;
	const uint8_t *character_lengths; /* NULL if every byte is a character */
} DevicePairs;

/* The rest of a Comparison. */
typedef struct DiffOptions
{
	double max_cells;
	double spare_cells;
	uint32_t unit;
	uint32_t spacing;
	uint32_t ignore_case;
} DiffOptions;

/* A warp's share of a text. */
#define PIECE_BYTES (DIFF_WARP * PACKED_UNIT)

/* A thread reads a whole token, in 15 ms by calculation. A pair past these is left to the CPU. */
#define MAX_TOKEN_BYTES (1 << 17)
#define MAX_PROBES 512

enum
{
	HEAD,
	TAIL,
	ENDS
};

/* A pair on its way from texts to a box. The host sets the first two, and zeroes the rest. */
typedef struct Reduction
{
	uint32_t first_piece[SIDES];
	uint32_t equal_bytes[ENDS]; /* at most */
	uint32_t cut_bytes[ENDS];
	uint32_t all_tokens; /* those that were cut included */
	uint32_t alphabet;   /* the highest number */
	uint32_t is_skipped;

	Box middle; /* the listed tokens, between the cuts */
	int32_t set_aside;
	int32_t cap; /* on the distance of the others, and negative if that is already too far */
} Reduction;

/* The words of a bitmap of so many tokens, with a bit to spare. */
ANY_DEVICE size_t
token_words(size_t tokens)
{
	return tokens / 32 + 1;
}

typedef struct ReduceLaunch
{
	DevicePairs pairs;
	DiffOptions options;
	uint64_t seed;
	uint32_t hash_bits;
	Reduction *reductions; /* and one more, whose first piece ends the last */

	/* For each piece. */
	uint32_t piece_count;
	uint16_t *piece_maps;   /* only for multibyte characters */
	uint16_t *start_bits;   /* for each of its units */
	uint32_t *first_tokens; /* and then the count of all */

	/* For each listed token. */
	uint32_t *offsets; /* in its text */
	uint32_t *table;   /* two entries */
	uint32_t *holders;
	uint32_t *numbers;

	/* For each 32 of those. */
	uint32_t *kept_bits;
	uint32_t *first_kept;
	uint32_t *changed_bits;

	/* For each kept token. */
	uint32_t *tokens; /* these overwrite the offsets */
	const uint8_t *changed;

	Task *tasks; /* for each pair */
} ReduceLaunch;

#endif
