/* Turns the GPU's answers for a segment, which are by row number, into matches. */
#ifndef GPUGREP_INDEX_RESOLVE_H
#define GPUGREP_INDEX_RESOLVE_H

#include "index/visibility.h"

/*
 * Sets the search's matches from each step's output, and adds to its count those that need no TID.
 * `sink` is the one that gave the outputs, if not each step's own. Returns false, with no match and
 * nothing counted, if the segment has changed and the row numbers no longer hold.
 */
extern bool resolve_answers(IndexSearch *search, const ListedSegment *listed,
                            const SinkOutput **outputs, const Sink *sink);

#endif
