/* Alignment on the GPU. The job is a search_input(), and its output a Hit for each pair. */
#ifndef GPUGREP_ALIGN_GPU_PLAN_H
#define GPUGREP_ALIGN_GPU_PLAN_H

#include "align/gpu/launch.h"
#include "align/engine/search.h"
#include "device/gpu.h"

extern const GpuFamily align_family;

extern bool align_self_check(const Arena *arena);

/* A step may fill this many cells on each multiprocessor: calculated as 30 ms on the slowest. */
#define STEP_CELLS 5e7

/* A strip of tiles saves 2.3 kB of registers, so pairs take turns: this many to a multiprocessor.
 */
#define ROUND_STRIPS 128

/* What the job's two stages share. */
typedef struct GpuSearch
{
	GpuJob *job;
	const Scoring *scoring;
	PackedColumn seqs; /* on the device */
	PackedColumn queries;
	Pair *pairs; /* with the device's addresses */
	Hit *hits;

	/* The pairs that the first stage cannot score, to which it adds those that overflow. */
	uint32_t *hard;
	size_t hard_count;
} GpuSearch;

/* Each stage's step queues more work, or returns true once its pairs have their hits. */
typedef struct RowsStage RowsStage;
extern RowsStage *rows_begin(GpuSearch *search, bool wants_ends);
extern bool rows_step(GpuSearch *search, RowsStage *stage);

typedef struct TilesStage TilesStage;
extern TilesStage *tiles_begin(GpuSearch *search);
extern bool tiles_step(GpuSearch *search, TilesStage *stage);

#endif
