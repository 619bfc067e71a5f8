/* The GpuBatch node's life: see state.h for how it works. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "nodes/batch.h"

/* Enough for a small chunk's arrays, so that resetting it frees nothing. */
#define CHUNK_BLOCK_BYTES ((size_t) 64 * 1024)

/* Gives back pins and memory, which a finished partition must not hold while others are read. */
static void
release_all(BatchScan *scan)
{
	ListCell *cell;

	ExecClearTuple(scan->slot);
	for (Chunk *chunk = scan->chunks; chunk < scan->chunks + lengthof(scan->chunks); chunk++)
	{
		chunk_release(chunk);
		if (chunk->memory != NULL)
			MemoryContextDelete(chunk->memory);
		chunk->memory = NULL;
	}
	foreach (cell, scan->calls)
		call_forget(lfirst(cell));
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	BatchScan *scan = (BatchScan *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	outerPlanState(node) = ExecInitNode(outerPlan(plan), state, flags);
	if (outerPlanState(node) != NULL)
		scan->feeder = plan_feeder_create(outerPlanState(node));
	scan->demand = list_nth_int(plan->custom_private, PLAN_DEMAND);
	scan->must_drain = list_nth_int(plan->custom_private, PLAN_MUST_DRAIN);
	scan->current = &scan->chunks[0];
	scan->following = &scan->chunks[1];
	scan->allowance = BLCKSZ;
	compile_expressions(scan, list_nth_int(plan->custom_private, PLAN_HARMLESS_QUALS),
	                    list_nth_int(plan->custom_private, PLAN_DRAINED_QUALS));
}

/* Gathers a chunk and starts its first call. Returns whether the GPU is now working on that. */
static bool
load_chunk(BatchScan *scan, Chunk *chunk)
{
	if (scan->exhausted)
		return false;
	if (chunk->memory == NULL)
		chunk->memory =
			AllocSetContextCreate(scan->node.ss.ps.state->es_query_cxt, "gpugrep chunk",
		                          CHUNK_BLOCK_BYTES, CHUNK_BLOCK_BYTES, ALLOCSET_DEFAULT_MAXSIZE);
	chunk_gather(scan, chunk);

	Call *first = scan->calls != NIL ? linitial(scan->calls) : NULL;

	if (first == NULL || !call_can_start(first, chunk))
		return false;
	call_start(first, chunk, 0);
	return chunk->passes[0].run.ticket != NULL;
}

/* Returns false at the end of the scan. */
static bool
next_chunk(BatchScan *scan)
{
	Chunk *spent = scan->current;
	ListCell *cell;

	foreach (cell, scan->calls)
		call_review(lfirst(cell), spent);
	chunk_release(spent);
	parallel_share_tally(&scan->node);
	scan->current = scan->following;
	scan->following = spent;

	Chunk *chunk = scan->current;
	bool in_flight =
		chunk->count > 0 ? chunk->passes[0].run.device == DEVICE_GPU : load_chunk(scan, chunk);

	if (chunk->count == 0)
		return false;
	if (in_flight && !scan->turned)
		load_chunk(scan, scan->following);
	foreach (cell, scan->offers)
		call_offer(lfirst(cell), chunk);

	/* A filter may not drop rows that an earlier condition has yet to see. */
	foreach (cell, chunk->drained || scan->drained_quals == NULL ? scan->filters : NIL)
		if (!filter_apply(lfirst(cell), scan, chunk))
			break;
	return true;
}

static void
rescan_node(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;

	release_all(scan);
	scan->exhausted = scan->turned = false;
	scan->allowance = BLCKSZ;
	if (scan->feeder != NULL)
	{
		scan->feeder->rewind(scan->feeder);
		scan->feeder->next = scan->feeder->count = 0;
	}
}

/* Batches only run forwards. So the scan finds its current row again, and goes on without them. */
static void
turn_around(BatchScan *scan)
{
	ItemPointerData current = scan->tuple.t_self;
	bool has_row = !TupIsNull(scan->slot);

	rescan_node(&scan->node);
	heap_feeder_turn(scan->feeder, has_row ? &current : NULL,
	                 &scan->node.ss.ps.state->es_direction);
	scan->turned = true;
}

static inline bool
passes_conditions(BatchScan *scan, const Chunk *chunk)
{
	PlanState *state = &scan->node.ss.ps;

	return (chunk->drained || ExecQual(scan->drained_quals, state->ps_ExprContext)) &&
	       (chunk->settled_filters == scan->condition_count ||
	        ExecQual(state->qual, state->ps_ExprContext));
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;
	PlanState *state = &node->ss.ps;

	if (scan->feeder == NULL)
		scan->feeder =
			heap_feeder_create(node->ss.ss_currentRelation, state->state->es_snapshot, NULL);
	if (ScanDirectionIsBackward(state->state->es_direction) && !scan->turned)
		turn_around(scan);
	scan->exhausted &= !scan->turned;
	do
	{
		Chunk *chunk = scan->current;

		while (chunk->next < chunk->wanted_count)
		{
			CHECK_FOR_INTERRUPTS();
			ResetExprContext(state->ps_ExprContext);
			scan->row = wanted_row(chunk, chunk->next++);
			store_row(scan, &chunk->rows[scan->row]);
			if (passes_conditions(scan, chunk))
				return state->ps_ProjInfo != NULL ? ExecProject(state->ps_ProjInfo) : scan->slot;
			InstrCountFiltered1(node, 1);
		}
	} while (next_chunk(scan));

	release_all(scan);
	return NULL;
}

static void
end_node(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;

	release_all(scan);
	if (scan->feeder != NULL)
		scan->feeder->end(scan->feeder);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GpuBatch",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.EstimateDSMCustomScan = parallel_estimate,
	.InitializeDSMCustomScan = parallel_begin,
	.ReInitializeDSMCustomScan = parallel_restart,
	.InitializeWorkerCustomScan = parallel_join,
	.ShutdownCustomScan = parallel_shutdown,
	.ExplainCustomScan = explain_batches,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(BatchScan), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods gpu_batch_methods = {"GpuBatch", create_node};
