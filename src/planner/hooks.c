/*
 * GpuBatch nodes are put into a plan as its execution starts, not by the planner. The planner then
 * picks the same indexes and joins as ever, cached plans follow the settings, and a connection's
 * first query is served although this library is loaded only while that query is being planned.
 */
#include "compat.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"

#include "planner/batch_plan.h"

bool gpugrep_enable_batching = true;
bool gpugrep_enable_operators = true;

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

static bool
can_batch(PlannedStmt *statement)
{
	/* A worker's plan has its nodes already. */
	return gpugrep_enable_batching && !IsParallelWorker() && statement_has_calls(statement);
}

static void
start_query(QueryDesc *query, int flags)
{
	PlannedStmt *original = query->plannedstmt;

	if (!can_batch(original))
	{
		next_start(query, flags);
		return;
	}

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep plan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	query->plannedstmt =
		place_batch_nodes(original, ActivePortal != NULL && ActivePortal->name[0] != '\0',
	                      (flags & EXEC_FLAG_BACKWARD) != 0);
	MemoryContextSwitchTo(caller);
	next_start(query, flags);

	/* The copy goes with the executor's state, which the QueryDesc outlives. */
	query->plannedstmt = original;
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
	next_start = ExecutorStart_hook != NULL ? ExecutorStart_hook : standard_ExecutorStart;
	next_run = ExecutorRun_hook != NULL ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorStart_hook = start_query;
	ExecutorRun_hook = run_query;
}
