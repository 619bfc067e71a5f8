/* Counting rows without fetching them, where the table's visibility map allows. */
#ifndef GPUGREP_INDEX_VISIBILITY_H
#define GPUGREP_INDEX_VISIBILITY_H

#include "index/search.h"

/* A segment as the directory listed it. */
typedef struct ListedSegment
{
	uint32 number;
	bool is_visible; /* the snapshot is known to see every row that its id stands for */
	SegmentState state;
} ListedSegment;

extern void mark_visible_segments(IndexSearch *search, ListedSegment *segments, int count);

/* Takes the sure matches that are known to be visible out of the search's, and counts them. */
extern void count_visible_matches(IndexSearch *search);

#endif
