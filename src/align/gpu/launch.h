/* What the launch plans in gpu_*.c and the kernels in cuda/align_*.cu agree on. */
#ifndef GPUGREP_ALIGN_GPU_LAUNCH_H
#define GPUGREP_ALIGN_GPU_LAUNCH_H

#include "align/engine/pair.h"

#define WARP_LANES 32
#define ALIGN_WARPS 4
#define ALIGN_THREADS (ALIGN_WARPS * WARP_LANES)

/* The columns that a thread holds in registers, in the kernels for rows and for tiles. */
#define ROWS_LANE_COLUMNS 16
#define TILE_LANE_COLUMNS 8

/* Two pairs that share each register, a half for each. */
typedef struct Duo
{
	uint32_t pairs[2];
	uint32_t first_edge;
} Duo;

/* All addresses are on the device. Scores are in the kernel's own 16-bit format. */
typedef struct RowsLaunch
{
	PackedColumn seqs;
	PackedColumn queries; /* one for each seq, or one for all */
	const Duo *duos;
	uint32_t duo_count;
	uint32_t group_lanes; /* that work on one duo */

	uint32_t first_column; /* of this launch's strip of the queries */
	Edge *edges;           /* between the strips, for each row of each duo */
	uint32_t *scores;      /* for each pair, its best so far */

	/* The same in both halves. The gaps' are negative. */
	uint32_t open;
	uint32_t extend;
	uint32_t match;
	uint32_t mismatch;
	const uint16_t *matrix;
} RowsLaunch;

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
