/* The parts of a scan's cost, for every kind of path through the index. */
#ifndef GPUGREP_INDEX_COST_H
#define GPUGREP_INDEX_COST_H

#include "nodes/pathnodes.h"

/* How much of the index the GPU's cache can hold, from 0 to 1. */
extern double index_resident_share(const IndexOptInfo *index);

/* One pass over its pages or their cached copy, and finding the matches' TIDs. Not the matching. */
extern Cost index_search_cost(const IndexOptInfo *index, double matches);

/* Matching one pattern in such a pass. */
extern Cost index_pattern_cost(const IndexOptInfo *index);

/* The share of its rows that a count need not fetch. */
extern double index_visible_share(const IndexOptInfo *index);

/* Fetching a row by its TID, from a page in memory. */
extern Cost index_fetch_cost(void);

#endif
