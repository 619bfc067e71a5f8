/* The parts of a scan's cost, for every kind of path through the index. */
#ifndef GPUGREP_INDEX_COST_H
#define GPUGREP_INDEX_COST_H

#include "nodes/pathnodes.h"

/* How much of the index the GPU's cache can hold, from 0 to 1. */
extern double index_resident_share(const IndexOptInfo *index);

/*
 * The share of its pages that a pass on the CPU reads, if a row must meet all these conditions on
 * its text. In cost_summaries.c.
 */
extern double index_share_read(PlannerInfo *root, const IndexOptInfo *index,
                               const List *conditions);
extern double index_scan_share_read(PlannerInfo *root, const IndexPath *path);

/* By how much to multiply that share, for a pass that cannot use workers where a table scan can. */
extern double index_serial_handicap(const IndexOptInfo *index);

/* One pass over its pages or their cached copy, and finding the matches' TIDs. Not the matching. */
extern Cost index_search_cost(const IndexOptInfo *index, double share_read, double matches);

/* Matching one pattern in such a pass. */
extern Cost index_pattern_cost(const IndexOptInfo *index, double share_read);

/* The share of its rows that a count need not fetch. */
extern double index_visible_share(const IndexOptInfo *index);

/* Fetching a row by its TID, from a page in memory. */
extern Cost index_fetch_cost(void);

#endif
