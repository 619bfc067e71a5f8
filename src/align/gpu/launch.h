/* What the launch plans in this folder and the kernels in cuda/align_*.cu agree on. */
#ifndef GPUGREP_ALIGN_GPU_LAUNCH_H
#define GPUGREP_ALIGN_GPU_LAUNCH_H

#include "align/gpu/request.h"
#include "common/sink.h"
#include "device/column.h"

#define WARP_LANES 32
#define ALIGN_WARPS 4
#define ALIGN_THREADS (ALIGN_WARPS * WARP_LANES)

/* The columns that a thread holds in registers, in the kernels for rows and for tiles. */
#define ROWS_LANE_COLUMNS 16
#define TILE_LANE_COLUMNS 8

/* The threads that encode a text together: if it is within LONG_ROW_BYTES, and if not. */
#define ENCODE_THREADS WARP_LANES
#define LONG_ENCODE_THREADS 512

/* Here and below, all addresses are on the device. */
typedef struct Side
{
	DeviceColumn column;
	uint8_t *symbols; /* a row's lie where its text does in the column, less first_byte */
	uint64_t first_byte;
} Side;

typedef struct EncodedText
{
	Sequence sequence;
	uint32_t has_strays; /* characters that are not in the alphabet */
} EncodedText;

/* A hash table of the characters that are not ASCII. A character's slot gives its symbol. */
typedef uint32_t Alphabet[MAX_NUMBERED];

typedef struct SharedText
{
	EncodedText text;
	Alphabet alphabet;
} SharedText;

typedef struct EncodeLaunch
{
	const AlignProgram *program;
	Side lead; /* its text makes a pair's alphabet */
	Side other;
	SharedText *shared; /* set if the lead has one row for many pairs */
	uint32_t is_lead_seq;

	/* The slice. A pair that the GPU leaves is made empty. */
	uint32_t first_row;
	uint32_t rows;
	Pair *pairs;
	int32_t *numbers;    /* if set, each gets hit_of_no_match(), or is unsure or skipped */
	uint32_t *long_rows; /* if set, how many rows are left to the wider blocks, and then those */
} EncodeLaunch;

/* Two pairs that share each register, a half for each. */
typedef struct Duo
{
	uint32_t pairs[2];
	uint32_t first_edge;
} Duo;

/* Of the length_bin() of a pair's seq, and of its query's last strip. */
#define SEQ_PRECISION 5
#define STRIP_PRECISION 2

/* Pairs of like shape. */
typedef struct Bin
{
	uint32_t pairs;
	uint32_t first_duo;
	uint32_t first_edge;
} Bin;

typedef struct SortLaunch
{
	const Pair *pairs;
	int32_t *scores; /* INT32_MAX is set for a pair with a longer side than these */
	uint32_t count;
	uint32_t longest_seq;
	uint32_t longest_query;

	uint32_t strip_columns;
	uint32_t seq_bins;
	uint32_t bin_count;
	Bin *bins;
	uint32_t *ranks; /* of each pair within its bin */
	Duo *duos;
	uint32_t *duo_count;
} SortLaunch;

/* Scores are in the kernel's own 16-bit format. */
typedef struct RowsLaunch
{
	const Pair *pairs;
	const Duo *duos;
	const uint32_t *duo_count;
	uint32_t group_lanes; /* that work on one duo */

	uint32_t first_column; /* of this launch's strip of the queries */
	Edge *edges;           /* between the strips, for each row of each duo */
	int32_t *scores;       /* for each pair, its best so far */

	/* The same in both halves. The gaps' are negative. */
	uint32_t open;
	uint32_t extend;
	uint32_t match;
	uint32_t mismatch;
	const uint16_t *matrix;

	const int8_t *against;    /* the matrix in bytes, by the query's letter first */
	uint32_t profile_symbols; /* a multiple of 4; those of seq beyond it score as the last */

	const Scoring *scoring;
	int32_t most_exact;
} RowsLaunch;

/* A pair that the host must plan for. */
typedef struct HardPair
{
	Pair pair;
	Answer answer; /* its row is counted within the slice */
} HardPair;

typedef struct HardLaunch
{
	const Pair *pairs; /* of a slice */
	int32_t *numbers;
	uint32_t threads; /* one for each of those, or to settle, for each in the list */
	int32_t least;    /* the number from which on a pair is hard */
	uint32_t *count;
	HardPair *list; /* or NULL, only to count */
} HardLaunch;

#define TILE_COLUMNS (WARP_LANES * TILE_LANE_COLUMNS)
#define TILE_STEPS 256

/* A strip runs this many rows behind the one to its left: a tile, and the lag within a warp. */
#define STRIP_LAG (TILE_STEPS + WARP_LANES - 1)

/* A thread's registers, kept from one wave to the next. */
typedef struct TileLane
{
	Edge above[TILE_LANE_COLUMNS];
	int32_t diagonal;
	int32_t gap; /* that leaves its last column */
} TileLane;

typedef struct TiledPair
{
	Pair pair;
	Edge *edges;     /* for each row, if there is more than one strip */
	TileLane *lanes; /* for each strip, WARP_LANES of them */
	Hit *hits;       /* for each strip */
	uint32_t strips;
	uint32_t first_warp;
	int32_t bias;
} TiledPair;

typedef struct TilesLaunch
{
	const Scoring *scoring;
	const TiledPair *pairs;
	const uint32_t *pair_of_warp;
	uint32_t warps;
	uint32_t wave;
} TilesLaunch;

#endif
