/*
 * A GpuBatch that may not read its child ahead at all does as the server would have, with the
 * expressions that the server compiled.
 *
 * That is also how a row is rechecked, if it is to be locked or changed and has a newer version.
 * The server then runs a second copy of the plan, in which each scan must return just the row under
 * test. A node that reads a heap leaves that to the sequential scan that it replaced.
 */
#include "compat.h"

#include "executor/executor.h"

#include "nodes/batch.h"

void
stock_begin_scan(CustomScanState *node, int flags)
{
	PlanState *state = &node->ss.ps;
	Scan *stock = (Scan *) makeNode(SeqScan);

	*stock = *(Scan *) state->plan;
	stock->plan.type = T_SeqScan;
	stock->plan.initPlan = NIL;
	stock->plan.extParam = stock->plan.allParam;

	state->subPlan = NIL;
	outerPlanState(state) = ExecInitNode(&stock->plan, state->state, flags);
	state->resultops = ExecGetResultSlotOps(outerPlanState(state), &state->resultopsfixed);
	state->resultopsset = true;
}

TupleTableSlot *
stock_next_row(CustomScanState *node)
{
	PlanState *state = &node->ss.ps;
	ExprContext *context = state->ps_ExprContext;

	if (outerPlan(state->plan) == NULL)
		return ExecProcNode(outerPlanState(state));
	for (;;)
	{
		ResetExprContext(context);
		context->ecxt_outertuple = ExecProcNode(outerPlanState(state));
		if (TupIsNull(context->ecxt_outertuple))
			return NULL;
		if (ExecQual(state->qual, context))
			break;
		InstrCountFiltered1(state, 1);
	}
	if (state->ps_ProjInfo == NULL)
		return ExecStoreVirtualTuple(ExecClearTuple(state->ps_ResultTupleSlot));
	return ExecProject(state->ps_ProjInfo);
}
