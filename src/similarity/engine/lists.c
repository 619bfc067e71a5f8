#include <math.h>
#include <stdlib.h>

#include "similarity/engine/lists.h"

Lists
lists_begin(Wanted wanted, bool is_similarity, const Arena *arena)
{
	Lists lists = {wanted, is_similarity, arena};

	dynarray_add(&lists.starts, &lists.first, sizeof(size_t), arena);
	dynarray_reserve(&lists.items, 0, sizeof(Neighbour), arena);
	return lists;
}

void
lists_open(Lists *lists, double bound)
{
	lists->items.count = lists->first;
	lists->best.count = 0;
	lists->bound = bound;
	lists->has_unsure = false;
}

static inline bool
is_farther(const Lists *lists, double a, double b)
{
	return lists->is_similarity ? a < b : a > b;
}

static inline bool
comes_after(const Lists *lists, Neighbour a, Neighbour b)
{
	return a.value == b.value ? a.row > b.row : is_farther(lists, a.value, b.value);
}

static void
push(Lists *lists, Neighbour neighbour)
{
	dynarray_reserve(&lists->best, 1, sizeof(Neighbour), lists->arena);

	Neighbour *heap = lists->best.items;
	size_t hole = lists->best.count++;

	for (; hole > 0 && comes_after(lists, neighbour, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = neighbour;
}

static void
replace_top(Lists *lists, Neighbour neighbour)
{
	Neighbour *heap = lists->best.items;
	size_t hole = 0;

	for (size_t child = 1; child < lists->best.count; hole = child, child = 2 * hole + 1)
	{
		child += child + 1 < lists->best.count && comes_after(lists, heap[child + 1], heap[child]);
		if (!comes_after(lists, heap[child], neighbour))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = neighbour;
}

/* Returns whether it is among the best so far. */
static bool
rank(Lists *lists, Neighbour neighbour)
{
	if (lists->best.count < lists->wanted.count)
		push(lists, neighbour);
	else if (comes_after(lists, *(Neighbour *) lists->best.items, neighbour))
		replace_top(lists, neighbour);
	else
		return lists->wanted.kind == WANTED_BEST_AND_TIES;
	if (lists->best.count == lists->wanted.count)
		lists->bound = ((Neighbour *) lists->best.items)->value;
	return true;
}

void
lists_offer(Lists *lists, Neighbour neighbour)
{
	lists->has_unsure |= isnan(neighbour.value);
	if (isnan(neighbour.value) || (!is_farther(lists, neighbour.value, lists->bound) &&
	                               (!wants_best(lists->wanted) || rank(lists, neighbour))))
		dynarray_add(&lists->items, &neighbour, sizeof(Neighbour), lists->arena);
}

static int
compare_rows(const void *a, const void *b)
{
	return (int) ((const Neighbour *) a)->row - (int) ((const Neighbour *) b)->row;
}

static void
drop_beaten(Lists *lists)
{
	Neighbour *items = lists->items.items;
	Neighbour last = lists->best.count > 0 ? *(Neighbour *) lists->best.items : (Neighbour){0};
	size_t kept = lists->first;

	if (lists->wanted.kind == WANTED_BEST_AND_TIES)
		last.row = UINT32_MAX;
	for (size_t i = kept; i < lists->items.count; i++)
		if (isnan(items[i].value) || !comes_after(lists, items[i], last))
			items[kept++] = items[i];
	lists->items.count = kept;
}

/*
 * Some lists are put in a scan's order. A sort then meets equals as it would have, and a query that
 * stops early does not come to an unsure row, which may be an error, any sooner.
 */
void
lists_close(Lists *lists)
{
	if (wants_best(lists->wanted))
		drop_beaten(lists);
	if (wants_best(lists->wanted) || lists->has_unsure)
		qsort((Neighbour *) lists->items.items + lists->first, lists->items.count - lists->first,
		      sizeof(Neighbour), compare_rows);
	lists->first = lists->items.count;
	dynarray_add(&lists->starts, &lists->first, sizeof(size_t), lists->arena);
}
