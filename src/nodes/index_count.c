/*
 * The GpuIndexCount node. Its one row is a partial count(*) of its child, for an aggregate above it
 * to finish. Most of those rows are never returned to it, since GpuIndexScans count them.
 */
#include "compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "nodes/index_scan.h"
#include "planner/index_plan.h"

typedef struct IndexCount
{
	CustomScanState node;
	bool is_done;
} IndexCount;

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), state, flags);
}

/* A count further down has already taken its own scans' rows. */
static bool
take_counts(PlanState *node, void *rows) /* NOLINT(misc-no-recursion) */
{
	*(uint64 *) rows += index_scan_take_count(node);
	return planstate_tree_walker(node, take_counts, rows);
}

static TupleTableSlot *
count_rows(ScanState *node)
{
	IndexCount *count = (IndexCount *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);
	uint64 rows = 0;

	if (count->is_done)
		return slot;
	for (;; rows++)
	{
		const TupleTableSlot *row = ExecProcNode(outerPlanState(node));

		if (TupIsNull(row))
			break;
	}
	take_counts(outerPlanState(node), &rows);
	count->is_done = true;
	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		slot->tts_values[i] = Int64GetDatum((int64) rows);
		slot->tts_isnull[i] = false;
	}
	return ExecStoreVirtualTuple(slot);
}

/* No query that locks rows has this node, so it needs no way to recheck one. */
static TupleTableSlot *
next_row(CustomScanState *node)
{
	return ExecScan(&node->ss, count_rows, NULL);
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static void
rescan_node(CustomScanState *node)
{
	((IndexCount *) node)->is_done = false;
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GpuIndexCount",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(IndexCount), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods index_count_methods = {"GpuIndexCount", create_node};
