/*
 * The server's heap scan passes over any number of pages with nothing visible on them. So a scan
 * that may be cut short is given its blocks a range at a time, in their usual order, and seems to
 * end after each range.
 */
#ifndef GPUGREP_PIPELINE_BLOCK_RANGES_H
#define GPUGREP_PIPELINE_BLOCK_RANGES_H

#include "access/heapam.h"

#include "pipeline/source.h"

typedef struct BlockRanges
{
	bool has_begun;
	HeapScanDesc scan; /* NULL if it is left whole */
	BlockNumber first;
	BlockNumber given;
} BlockRanges;

/* Before the scan's first row, which is for this chunk. The scan may be NULL, or of any kind. */
extern void ranges_begin(BlockRanges *ranges, TableScanDesc scan, const Chunk *chunk);

/* When the scan seems to end. Returns false if it has, and ends a chunk that is reading ahead. */
extern bool ranges_next(BlockRanges *ranges, const Source *source, Chunk *chunk);

/* Before the scan is rewound or ended. */
extern void ranges_forget(BlockRanges *ranges);

#endif
