/* Turns the GPU's answers for segments, which are by row number, into matches. */
#ifndef GPUGREP_INDEX_RESOLVE_H
#define GPUGREP_INDEX_RESOLVE_H

#include "index/visibility.h"

/* One step's run over some segments, and how far its answers have been taken. */
typedef struct Progress
{
	Run run;
	uint32 first_row; /* of the next segment that the GPU had */
	uint32 next_answer;
} Progress;

/* These are about the next segment that the GPU had, which has so many rows. */
extern bool has_answers(const Progress *progress, uint32 rows);
extern void skip_answers(Progress *progress, uint32 rows);
extern SinkOutput *take_answers(Progress *progress, uint32 rows); /* with its own row numbers */

/*
 * Sets the search's matches from each step's output, and adds to its count those that need no TID.
 * `sink` is the one that gave the outputs, if not each step's own. Returns false, with no match and
 * nothing counted, if the segment has changed and the row numbers no longer hold.
 */
extern bool resolve_answers(IndexSearch *search, const ListedSegment *listed,
                            const SinkOutput **outputs, const Sink *sink);

/* The same for all that a run with SINK_COUNT has listed. If false, its total is of no use. */
extern bool resolve_count(IndexSearch *search, Progress *progress, const ListedSegment *segments);

#endif
