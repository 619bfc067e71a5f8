/*
 * Stands in for another extension. It puts a custom node on top of any plan that is a scan of a
 * table, and counts on its child to be one still when it starts. It takes at most 500 rows.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "fmgr.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"

PG_MODULE_MAGIC;

#define MAX_ROWS 500

typedef struct Wrapper
{
	CustomScanState node;
	int rows;
} Wrapper;

static planner_hook_type next_planner;

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	Plan *child = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	if (((Scan *) child)->scanrelid == 0)
		elog(ERROR, "the child is no longer a scan");
	node->custom_ps = list_make1(ExecInitNode(child, state, flags));
	node->ss.ps.resultopsfixed = false;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	return ((Wrapper *) node)->rows++ < MAX_ROWS ? ExecProcNode(linitial(node->custom_ps)) : NULL;
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Wrapper",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(Wrapper), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

static const CustomScanMethods plan_methods = {"Wrapper", create_node};

static PlannedStmt *
plan_query(Query *query, const char *source, int options, ParamListInfo parameters)
{
	PlannedStmt *statement = next_planner(query, source, options, parameters);
	Plan *scan = statement->planTree;
	ListCell *cell;

	if (!IsA(scan, SeqScan) && !IsA(scan, IndexScan))
		return statement;

	CustomScan *node = makeNode(CustomScan);

	foreach (cell, scan->targetlist)
	{
		TargetEntry *column = flatCopyTargetEntry(lfirst(cell));

		column->expr = (Expr *) makeVarFromTargetEntry(INDEX_VAR, column);
		node->scan.plan.targetlist = lappend(node->scan.plan.targetlist, column);
	}
	node->custom_scan_tlist = scan->targetlist;
	node->custom_plans = list_make1(scan);
	node->methods = &plan_methods;
	statement->planTree = &node->scan.plan;
	return statement;
}

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = plan_query;
}
