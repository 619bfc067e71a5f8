/*
 * Alignment on the GPU, for the job in request.h. plan.c says how these stages fit together.
 *
 * A stage is created once, and begun for each list of pairs. Its step function queues more work,
 * and returns false if it needs another of the job's steps.
 */
#ifndef GPUGREP_ALIGN_GPU_PLAN_H
#define GPUGREP_ALIGN_GPU_PLAN_H

#include "align/gpu/launch.h"
#include "align/gpu/scratch.h"

extern const GpuFamily align_family;

extern bool align_self_check(const Arena *arena);

/* One warp would take too long over a longer side. Tiles spread such a pair over many. */
#define MAX_ROWS_SIDE 16384

/* A strip of tiles saves 2.3 kB of registers, so pairs take turns: this many to a multiprocessor.
 */
#define ROUND_STRIPS 128

/* What the stages share. */
typedef struct GpuSearch
{
	GpuJob *job;
	AlignProgram program; /* transposed, if the sides have changed places */
	const AlignProgram *on_device;
	double spent; /* the share of this step's time that is taken */
} GpuSearch;

/* Takes a share of this step's time, or returns false if that work must wait for the next. */
static inline bool
step_has_time(GpuSearch *search, double share)
{
	if (search->spent > 0 && search->spent + share > 1)
		return false;
	search->spent += share;
	return true;
}

/* The text that is worked on at once. Symbols, pairs and edges take up to 9 times as much. */
static inline size_t
slice_bytes(void)
{
	size_t megabytes = smaller(32, 2 * (size_t) gpu_info()->multiprocessors);

	return smaller(megabytes << 20, gpu_info()->memory_bytes / 256);
}

typedef struct Lengths
{
	uint64_t total;
	uint32_t longest;
} Lengths;

/* Pairs on the device, and what the host knows of them. Their lengths may be less. */
typedef struct DevicePairs
{
	const Pair *pairs;
	int32_t *scores;
	uint32_t count;
	Lengths seqs;
	Lengths queries;
	bool share_query;
} DevicePairs;

/* Some parts of the column that varies. */
typedef struct Slice
{
	uint32_t first_row;
	uint32_t rows;
	uint64_t first_byte;
	uint64_t extent;
	uint64_t bytes;
} Slice;

/* The job's columns as pairs. */
typedef struct Texts
{
	const GpuColumn *lead;
	const GpuColumn *other;
	bool is_transposed;
	Slice *slices;
	uint32_t slice_count;
	EncodeLaunch launch;
} Texts;

/* Returns false if the columns make no pairs. */
extern bool texts_open(GpuJob *job, bool wants_ends, Texts *texts);
extern void texts_begin(const GpuSearch *search, Texts *texts);

/* The share of a step that encoding a slice takes. */
extern double texts_cost(const Texts *texts, const Slice *slice);

/* The pairs last until the next call. Unless `scores` is NULL, each gets its first value there. */
extern DevicePairs texts_encode(GpuJob *job, const Texts *texts, const Slice *slice,
                                int32_t *scores);

/* Raises each score to the best in 16 bits. It is done once its last launch is queued. */
typedef struct RowsStage RowsStage;
extern RowsStage *rows_create(const GpuSearch *search);
extern void rows_begin(const GpuSearch *search, RowsStage *stage, DevicePairs pairs);
extern bool rows_step(GpuSearch *search, RowsStage *stage);

/* A higher score from that stage means that it failed. If this is 0, it is of no use. */
extern int32_t rows_most_exact(const AlignProgram *program);

/* Hits in 32 bits, for a list on the host of pairs that are not empty. */
typedef struct TilesStage TilesStage;
extern TilesStage *tiles_create(const GpuSearch *search);
extern void tiles_begin(const GpuSearch *search, TilesStage *stage, const Pair *pairs, size_t count,
                        Hit *hits);
extern bool tiles_step(GpuSearch *search, TilesStage *stage);

/* Hits for a list on the host of any pairs, through those two stages. */
typedef struct HardStage HardStage;
extern HardStage *hard_create(const GpuSearch *search, RowsStage *rows);
extern void hard_begin(HardStage *stage, const HardPair *pairs, size_t count, Hit *hits);
extern bool hard_step(GpuSearch *search, HardStage *stage);

#endif
