/* A backend's use of the GPU's cache of segments. */
#ifndef GPUGREP_INDEX_CACHE_CLIENT_H
#define GPUGREP_INDEX_CACHE_CLIENT_H

#include "index/job.h"
#include "index/rows.h"
#include "regex/engine/machine.h"

typedef struct CacheClient
{
	Reader *reader;
	const BatchFunction *function; /* decides whether a fault is an error */
	TimestampTz statement;
	bool insist;     /* see cache_add() */
	bool is_full;    /* the cache has turned a segment down */
	bool has_failed; /* no more jobs are then sent */
	char error[GPU_ERROR_SIZE];
} CacheClient;

/* Returns the bytes that now hold the segment on the GPU, or 0. */
extern uint64 cache_store(CacheClient *client, const Segment *segment);

/* With no machine, only looks the segments up. The result's held_bytes is NULL after a failure. */
extern SearchResult cache_search(CacheClient *client, const Segment *segments, int count,
                                 const Machine *machine);

#endif
