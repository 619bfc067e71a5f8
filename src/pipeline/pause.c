#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "pipeline/pause.h"

typedef struct Wrapper
{
	ExprState state;
	ExprState *condition;
	Pause *pause;
	List *nodes; /* from the scan up to the child */
	bool is_recheck;
} Wrapper;

/* For EXPLAIN, since the nodes are about to count the row as returned. */
static void
count_as_rejected(const Wrapper *wrapper)
{
	ListCell *cell;

	foreach (cell, wrapper->nodes)
		if (((PlanState *) lfirst(cell))->instrument != NULL)
			((PlanState *) lfirst(cell))->instrument->tuplecount -= 1;
	if (wrapper->is_recheck)
		InstrCountFiltered2(linitial(wrapper->nodes), 1);
	else
		InstrCountFiltered1(linitial(wrapper->nodes), 1);
}

static Datum
test_row(ExprState *state, ExprContext *context, bool *is_null)
{
	const Wrapper *wrapper = (Wrapper *) state;
	Pause *pause = wrapper->pause;

	*is_null = false;
	if (pause->has_paused || DatumGetBool(ExecEvalExpr(wrapper->condition, context, is_null)))
		return BoolGetDatum(true);
	if (++pause->source->work < pause->source->work_limit)
		return BoolGetDatum(false);
	count_as_rejected(wrapper);
	pause->has_paused = true;
	return BoolGetDatum(true);
}

static void
wrap(ExprState **condition, Pause *pause, List *nodes, bool is_recheck)
{
	if (*condition == NULL)
		return;

	Wrapper *wrapper = palloc(sizeof(Wrapper));

	*wrapper = (Wrapper){**condition, *condition, pause, nodes, is_recheck};
	wrapper->state.evalfunc = test_row;
	*condition = &wrapper->state;
}

static void
wrap_scans(PlanState *node, Pause *pause, const List *above) /* NOLINT(misc-no-recursion) */
{
	List *nodes = lcons(node, list_copy(above));

	check_stack_depth();
	for (int i = 0; IsA(node, AppendState) && i < ((AppendState *) node)->as_nplans; i++)
		wrap_scans(((AppendState *) node)->appendplans[i], pause, nodes);
	if (IsA(node, ResultState) && outerPlanState(node) != NULL)
		wrap_scans(outerPlanState(node), pause, nodes);

	if (IsA(node, BitmapHeapScanState))
		wrap(&((BitmapHeapScanState *) node)->bitmapqualorig, pause, nodes, true);
	else if (IsA(node, IndexOnlyScanState))
		wrap(&((IndexOnlyScanState *) node)->recheckqual, pause, nodes, true);
	else if (IsA(node, IndexScanState) && ((IndexScanState *) node)->iss_NumOrderByKeys == 0)
		wrap(&((IndexScanState *) node)->indexqualorig, pause, nodes, true);
	else if (!IsA(node, IndexScanState) && !IsA(node, SeqScanState))
		return;
	wrap(&node->qual, pause, nodes, false);
}

void
pause_install(Pause *pause, Source *source, PlanState *child)
{
	MemoryContext caller = MemoryContextSwitchTo(child->state->es_query_cxt);

	pause->source = source;
	wrap_scans(child, pause, NIL);
	MemoryContextSwitchTo(caller);
}
