/* A PairFinder's work for any function of two texts that yields a number: it tries every pair. */
#ifndef GPUGREP_PIPELINE_BATCH_FINDER_H
#define GPUGREP_PIPELINE_BATCH_FINDER_H

#include "pipeline/finder.h"

extern FinderCosts batch_finder_costs(const FinderCall *call, WantedKind wanted);
extern void *batch_finder_prepare(const FinderCall *call, void *program, const Probe *rows,
                                  int count);
extern Neighbours batch_finder_search(void *table, const Probe *probes, int count, Wanted wanted,
                                      Tally *tally);

/* A probe is much work, so none is read before it is needed: another worker may be free first. */
/* clang-format off */
#define BATCH_FINDER_MEMBERS \
	.costs = batch_finder_costs, \
	.chunk_rows = 1, \
	.tries_every_pair = true, \
	.bytes_per_row = 48, \
	.prepare = batch_finder_prepare, \
	.search = batch_finder_search
/* clang-format on */

#endif
