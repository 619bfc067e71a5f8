#include "compat.h"

#include "executor/executor.h"
#include "utils/datum.h"

#include "nodes/sides.h"
#include "pipeline/function.h"

#define FIRST_CAPACITY 64

Side
begin_side(CustomScanState *node, Plan *plan, int first_column, int flags)
{
	PlanState *child = ExecInitNode(plan, node->ss.ps.state, flags);

	node->custom_ps = lappend(node->custom_ps, child);
	return (Side){child, first_column, list_length(plan->targetlist)};
}

void
begin_scan_tuple(CustomScanState *node)
{
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	/* The scan tuple is overwritten in place, so the parent, which might change it, gets a copy. */
	ExecStoreAllNullTuple(slot);
	node->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
	if (node->ss.ps.ps_ProjInfo == NULL)
		ExecAssignProjectionInfo(&node->ss.ps, slot->tts_tupleDescriptor);
}

static void *
resize(void *array, size_t size)
{
	return array == NULL ? palloc(size) : repalloc_huge(array, size);
}

/* There may be millions of short texts, which a header each would double. */
static Datum
copy_value(Rows *rows, Datum value, Form_pg_attribute column)
{
	if (column->attbyval || column->attlen != -1 || VARATT_IS_EXTERNAL(DatumGetPointer(value)))
		return datumCopy(value, column->attbyval, column->attlen);

	Arena arena = arena_in(rows->memory);

	return PointerGetDatum(bump_copy(&rows->copies, DatumGetPointer(value),
	                                 VARSIZE_ANY(DatumGetPointer(value)), &arena));
}

void
copy_row(Rows *rows, TupleTableSlot *slot, int width)
{
	slot_getallattrs(slot);

	MemoryContext caller = MemoryContextSwitchTo(rows->memory);
	size_t first = (size_t) rows->count * width;

	if (rows->count++ == rows->capacity)
	{
		rows->capacity = Max(2 * rows->capacity, FIRST_CAPACITY);
		rows->values = resize(rows->values, (size_t) rows->capacity * width * sizeof(Datum));
		rows->nulls = resize(rows->nulls, (size_t) rows->capacity * width);
	}
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);

		rows->nulls[first + i] = slot->tts_isnull[i];
		rows->values[first + i] =
			slot->tts_isnull[i] ? 0 : copy_value(rows, slot->tts_values[i], column);
	}
	MemoryContextSwitchTo(caller);
}

const char *
join_type_name(JoinType type)
{
	static const char *const types[] = {[JOIN_INNER] = "Inner",
	                                    [JOIN_LEFT] = "Left",
	                                    [JOIN_RIGHT] = "Right",
	                                    [JOIN_SEMI] = "Semi",
	                                    [JOIN_ANTI] = "Anti"};

	return types[type];
}
