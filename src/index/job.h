/* What a backend asks of the GPU's cache. The two families are in gpu_store.c and gpu_search.c. */
#ifndef GPUGREP_INDEX_JOB_H
#define GPUGREP_INDEX_JOB_H

#include "device/cache.h"

/*
 * The program of "index_store", whose column is a segment's rows. The output is a uint64_t: the
 * bytes that now hold them, or 0 if they were not worth the room.
 */
typedef struct StoreRequest
{
	CacheKey key;
	int64_t statement;
	uint64_t insist;
} StoreRequest;

typedef struct SegmentRequest
{
	CacheKey key;
	uint64_t rows;
} SegmentRequest;

/* The program of "index_search". A Machine follows, unless it only asks what is cached. */
typedef struct SearchRequest
{
	int64_t statement;
	uint64_t count;
	SegmentRequest segments[];
} SearchRequest;

/* Its output. In the bitmaps, each segment's rows start a new word. */
typedef struct SearchResult
{
	uint64_t *held_bytes; /* for each segment; 0 if it is not cached, and so was not searched */
	uint64_t *matched;    /* by the machine, reading the text as it is */
	uint64_t *non_ascii;
} SearchResult;

static inline size_t
bitmap_words(size_t rows)
{
	return divide_up(rows, 64);
}

static inline bool
bitmap_has(const uint64_t *bitmap, size_t row)
{
	return bitmap[row / 64] >> row % 64 & 1;
}

static inline size_t
search_request_size(size_t segments)
{
	return sizeof(SearchRequest) + segments * sizeof(SegmentRequest);
}

static inline size_t
search_result_size(size_t segments, size_t words)
{
	return (segments + 2 * words) * sizeof(uint64_t);
}

static inline SearchResult
search_result_in(const uint8_t *output, size_t segments, size_t words)
{
	uint64_t *first = (uint64_t *) output;

	return (SearchResult){first, first + segments, first + segments + words};
}

#endif
