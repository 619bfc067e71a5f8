/* Counts of the work done, for gpugrep_stats and EXPLAIN ANALYZE. */
#ifndef GPUGREP_PIPELINE_STATS_H
#define GPUGREP_PIPELINE_STATS_H

#include "pipeline/function.h"

typedef enum Counter
{
	COUNT_BATCHES,
	COUNT_ROWS,
	COUNT_BYTES,
	COUNT_COPIED_BYTES,
	COUNT_RECHECKS,
	COUNT_FALLBACKS,
	COUNT_PACK_MS,
	COUNT_COPY_MS,
	COUNT_KERNEL_MS,
	COUNTERS
} Counter;

typedef struct Tally
{
	double of[DEVICES][COUNTERS];
} Tally;

/* Adds one tally to another, and clears the first. */
extern void tally_move(Tally *from, Tally *to);

/* This process's own counts. A parallel worker hands them to its leader when it ends. */
extern Tally process_tallies[FAMILIES];

extern void stats_init(void);

/* Moves what this backend's parallel workers have left into process_tallies. */
extern void stats_collect(void);

#endif
