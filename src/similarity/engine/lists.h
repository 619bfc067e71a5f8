/* Gathers each probe's neighbours, in whatever order they are found. */
#ifndef GPUGREP_SIMILARITY_LISTS_H
#define GPUGREP_SIMILARITY_LISTS_H

#include "common/dynarray.h"
#include "common/probe.h"

typedef struct Lists
{
	Wanted wanted;
	bool is_similarity;
	const Arena *arena;
	DynArray starts;
	DynArray items;

	/* For the open list. */
	size_t first;
	double bound; /* which tightens as the best are found */
	bool has_unsure;
	DynArray best; /* a heap, with the farthest on top */
} Lists;

extern Lists lists_begin(Wanted wanted, bool is_similarity, const Arena *arena);

/* Opening a list again, before it is closed, empties it. */
extern void lists_open(Lists *lists, double bound);

/* Takes a row if it is within the bound, or its value is NaN. */
extern void lists_offer(Lists *lists, Neighbour neighbour);
extern void lists_close(Lists *lists);

/* Whether the open list needs no more. A probe's own copies are found in the order of their rows.
 */
static inline bool
lists_have_enough(const Lists *lists)
{
	if (lists->wanted.kind == WANTED_BEST)
		return lists->best.count == lists->wanted.count &&
		       lists->bound == (lists->is_similarity ? 1 : 0);
	return lists->wanted.kind == WANTED_ANY && !lists->has_unsure &&
	       lists->items.count - lists->first >= lists->wanted.count;
}

static inline bool
wants_best(Wanted wanted)
{
	return wanted.kind == WANTED_BEST || wanted.kind == WANTED_BEST_AND_TIES;
}

static inline Neighbours
lists_so_far(const Lists *lists)
{
	return (Neighbours){lists->starts.count - 1, lists->starts.items, lists->items.items};
}

#endif
