/* How a pattern join or a count uses a GpuIndexScan below it. */
#ifndef GPUGREP_NODES_INDEX_SCAN_H
#define GPUGREP_NODES_INDEX_SCAN_H

#include "nodes/execnodes.h"

#include "pipeline/attribute.h"
#include "pipeline/stats.h"

/* Whether the node is one that waits to be given a function that yields lists. */
extern bool index_scan_serves_join(const PlanState *node);

/* Before its first row, and after each rescan. Rows with empty lists are left out unless wanted. */
extern void index_scan_search_for(PlanState *node, const BatchFunction *function, void *program,
                                  bool wants_empty_lists, Tally *tally);

/* The list of the row that it last returned, or NULL if that must be worked out. */
extern const Known *index_scan_known(const PlanState *node);

/* The rows that the node has counted and not returned, since this was last asked. Any node will do.
 */
extern uint64 index_scan_take_count(PlanState *node);

#endif
