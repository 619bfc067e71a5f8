/* Searching the segments that the GPU holds, or can be given to hold. */
#ifndef GPUGREP_INDEX_RESIDENT_H
#define GPUGREP_INDEX_RESIDENT_H

#include "index/cache_client.h"
#include "index/query.h"

typedef struct ResidentScan ResidentScan;

/* Returns NULL if the GPU is not to be used. */
extern ResidentScan *resident_begin(Reader *reader, const IndexQuery *query);

/*
 * Reads a segment's page, for each segment in order. Returns true if it has also added the matches
 * on all the segment's sealed pages; otherwise they are the caller's to search.
 */
extern bool resident_search(ResidentScan *scan, uint32 number, Segment *segment, Rows *matches);

#endif
