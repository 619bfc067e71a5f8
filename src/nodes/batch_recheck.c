/*
 * When a row that is to be locked or changed has a newer version, the server runs a second copy of
 * the plan, in which each scan must return just the row under test. A GpuBatch that reads a heap
 * leaves that to the sequential scan that it replaced. One that has a child needs only to not read
 * ahead.
 */
#include "compat.h"

#include "executor/executor.h"

#include "nodes/batch.h"

static TupleTableSlot *
next_row(CustomScanState *node)
{
	return ExecProcNode(outerPlanState(node));
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static void
rescan(CustomScanState *node)
{
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GpuBatch",
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan,
};

void
recheck_begin(CustomScanState *node, int flags)
{
	PlanState *state = &node->ss.ps;
	Scan *stock = (Scan *) makeNode(SeqScan);

	*stock = *(Scan *) state->plan;
	stock->plan.type = T_SeqScan;
	stock->plan.initPlan = NIL;
	stock->plan.extParam = stock->plan.allParam;

	node->methods = &exec_methods;
	state->subPlan = NIL;
	outerPlanState(state) = ExecInitNode(&stock->plan, state->state, flags);
	state->resultops = ExecGetResultSlotOps(outerPlanState(state), &state->resultopsfixed);
	state->resultopsset = true;
}
