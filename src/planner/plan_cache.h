#ifndef GPUGREP_PLANNER_PLAN_CACHE_H
#define GPUGREP_PLANNER_PLAN_CACHE_H

#include "nodes/plannodes.h"

/*
 * The statement to run: the original if it has nothing to batch, or else as place_batch_nodes()
 * makes it. Sets *memory to a new context that the caller must keep while it runs, or to NULL.
 */
extern PlannedStmt *batched_statement(PlannedStmt *original, bool is_cursor, bool scrolls,
                                      MemoryContext *memory);

#endif
