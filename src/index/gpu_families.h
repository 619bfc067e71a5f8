/* The index's side of the device process. job.h has the formats of its jobs. */
#ifndef GPUGREP_INDEX_GPU_FAMILIES_H
#define GPUGREP_INDEX_GPU_FAMILIES_H

#include "index/job.h"

extern const GpuFamily index_store_family;
extern const GpuFamily index_search_family;

/* What the host remembers of a cached segment. */
typedef struct SegmentNotes
{
	uint32_t long_count;
	uint32_t *long_rows;  /* points past the bitmap */
	uint64_t non_ascii[]; /* a bit for each row */
} SegmentNotes;

extern bool index_store_self_check(const Arena *arena);
extern bool index_search_self_check(const Arena *arena);

#endif
