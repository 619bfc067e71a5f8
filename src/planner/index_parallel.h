/* Partial paths through a gpugrep index, in which the processes take its segments in turn. */
#ifndef GPUGREP_PLANNER_INDEX_PARALLEL_H
#define GPUGREP_PLANNER_INDEX_PARALLEL_H

#include "nodes/pathnodes.h"

/*
 * A partial form of an IndexPath or a GpuIndexScan's path, or NULL. The pass reads `share_read` of
 * the index, and the processes divide `shared` of the path's cost.
 */
extern Path *index_partial_path(const Path *serial, const IndexOptInfo *index, double share_read,
                                Cost shared);

/* Offers one for each of the table's ordinary scans of such an index. */
extern void add_partial_index_scans(PlannerInfo *root, RelOptInfo *table);

#endif
