/*
 * GpuBatch nodes are put into a plan as its execution starts, not by the planner. The planner then
 * picks the same indexes and joins as ever, cached plans follow the settings, and a connection's
 * first query is served although this library is loaded only while that query is being planned.
 */
#include "compat.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "optimizer/planner.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"

#include "planner/batch_plan.h"
#include "planner/lone_calls.h"
#include "planner/plan_cache.h"

bool gpugrep_enable_batching = true;
bool gpugrep_enable_operators = true;

static planner_hook_type next_planner;
static ExecutorStart_hook_type next_start;
static ExecutorRun_hook_type next_run;

typedef struct Running
{
	const EState *state;
	PlanState *top;
	bool reads_to_end;
} Running;

/* The innermost query. */
static Running running;

/* The plan that has just been made for a cursor, until any plan starts. */
static const PlannedStmt *cursor_plan;
static int cursor_options;

static PlannedStmt *
plan_query(Query *query, const char *source, int options, ParamListInfo parameters)
{
	PlannedStmt *statement = next_planner(query, source, options, parameters);

	cursor_plan = (options & CURSOR_OPT_FAST_PLAN) != 0 ? statement : NULL;
	cursor_options = options;
	return statement;
}

/* EXECUTE has a named portal too, but a hidden one. A running portal's functions have none. */
static bool
is_opening_cursor(void)
{
	return ActivePortal != NULL && ActivePortal->status == PORTAL_DEFINED &&
	       ActivePortal->visible && ActivePortal->name[0] != '\0';
}

/* What DECLARE would decide. */
static bool
would_scroll(const PlannedStmt *statement, int options)
{
	if ((options & (CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) != 0)
		return (options & CURSOR_OPT_SCROLL) != 0;
	return statement->rowMarks == NIL && ExecSupportsBackwardScan(statement->planTree);
}

static void
start_query(QueryDesc *query, int flags)
{
	PlannedStmt *original = query->plannedstmt;
	MemoryContext memory = NULL;

	/* A real cursor runs a copy of its plan, but EXPLAIN runs the plan itself, with no portal. */
	bool explains_cursor = original == cursor_plan;

	cursor_plan = NULL;

	/* A worker's plan has its nodes already. */
	if (gpugrep_enable_batching && !IsParallelWorker())
		query->plannedstmt =
			batched_statement(original, explains_cursor || is_opening_cursor(),
		                      (flags & EXEC_FLAG_BACKWARD) != 0 ||
		                          (explains_cursor && would_scroll(original, cursor_options)),
		                      &memory);
	next_start(query, flags);
	if (query->plannedstmt != original || (gpugrep_enable_batching && IsParallelWorker()))
		redirect_lone_calls(query->planstate);

	/* The copy may go with the executor's state, which the QueryDesc outlives. */
	query->plannedstmt = original;
	if (memory != NULL)
		MemoryContextSetParent(memory, query->estate->es_query_cxt);
}

static void
run_query(QueryDesc *query, ScanDirection direction, uint64 count EXECUTE_ONCE_PARAMETER)
{
	Running outer = running;

	running = (Running){query->estate, query->planstate, count == 0};
	PG_TRY();
	{
		next_run(query, direction, count EXECUTE_ONCE_ARGUMENT);
	}
	PG_FINALLY();
	{
		running = outer;
	}
	PG_END_TRY();
}

bool
client_reads_to_end(const EState *state)
{
	return state == running.state && running.reads_to_end;
}

PlanState *
running_plan(const EState *state)
{
	return state == running.state ? running.top : NULL;
}

void
executor_hooks_init(void)
{
	RegisterCustomScanMethods(&gpu_batch_methods);
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	next_start = ExecutorStart_hook != NULL ? ExecutorStart_hook : standard_ExecutorStart;
	next_run = ExecutorRun_hook != NULL ? ExecutorRun_hook : standard_ExecutorRun;
	planner_hook = plan_query;
	ExecutorStart_hook = start_query;
	ExecutorRun_hook = run_query;
}
