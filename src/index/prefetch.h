#ifndef GPUGREP_INDEX_PREFETCH_H
#define GPUGREP_INDEX_PREFETCH_H

#include "index/search.h"

#define PREFETCH_ROWS 64

/* Starts to bring up to PREFETCH_ROWS rows of a table from the disk, or from memory to the cache.
 */
extern void prefetch_rows(Relation table, const Match *matches, int count);

#endif
