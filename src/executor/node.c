/* The GpuBatch node's life: see state.h for how it works. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "executor/node.h"
#include "executor/state.h"

/* Enough for a small chunk's arrays, so that resetting it frees nothing. */
#define CHUNK_BLOCK_BYTES ((size_t) 64 * 1024)

/* Gives back pins and memory, which a finished partition must not hold while others are read. */
static void
release_all(BatchScan *scan)
{
	ListCell *cell;

	ExecClearTuple(scan->node.ss.ss_ScanTupleSlot);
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
prepare_pass(BatchScan *scan)
{
	scan->exhausted = false;
	scan->allowance = scan->drained ? batch_limit() : BLCKSZ;
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	BatchScan *scan = (BatchScan *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	if (plan->custom_plans != NIL)
	{
		node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), state, flags));
		scan->feeder = plan_feeder_create(linitial(node->custom_ps));
	}
	else
		scan->tuple.t_tableOid = RelationGetRelid(node->ss.ss_currentRelation);
	scan->drained = list_nth_int(plan->custom_private, PLAN_DRAINED);
	scan->current = &scan->chunks[0];
	scan->following = &scan->chunks[1];
	rewrite_expressions(scan, list_nth_int(plan->custom_private, PLAN_AHEAD_QUALS));
	prepare_pass(scan);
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

	if (first == NULL || first->program == NULL)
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

	chunk_release(spent);
	parallel_share_tally(&scan->node);
	scan->current = scan->following;
	scan->following = spent;

	Chunk *chunk = scan->current;
	bool in_flight =
		chunk->count > 0 ? chunk->passes[0].run.device == DEVICE_GPU : load_chunk(scan, chunk);

	if (chunk->count == 0)
		return false;
	if (in_flight)
		load_chunk(scan, scan->following);
	foreach (cell, scan->filters)
	{
		const Filter *filter = lfirst(cell);

		if (filter->call->program == NULL)
			break;
		filter_apply(filter, chunk);
	}
	return true;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;
	PlanState *state = &node->ss.ps;

	if (scan->feeder == NULL)
		scan->feeder =
			heap_feeder_create(node->ss.ss_currentRelation, state->state->es_snapshot, NULL);
	do
	{
		Chunk *chunk = scan->current;

		while (chunk->next < chunk->wanted_count)
		{
			CHECK_FOR_INTERRUPTS();
			ResetExprContext(state->ps_ExprContext);
			scan->row = wanted_row(chunk, chunk->next++);
			store_row(scan, &chunk->rows[scan->row]);
			if (ExecQual(state->qual, state->ps_ExprContext))
				return state->ps_ProjInfo != NULL ? ExecProject(state->ps_ProjInfo)
				                                  : node->ss.ss_ScanTupleSlot;
			InstrCountFiltered1(node, 1);
		}
	} while (next_chunk(scan));

	release_all(scan);
	return NULL;
}

static void
rescan_node(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;

	release_all(scan);
	prepare_pass(scan);
	if (node->custom_ps != NIL && node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(linitial(node->custom_ps), node->ss.ps.chgParam);
	if (scan->feeder != NULL)
	{
		scan->feeder->rewind(scan->feeder);
		scan->feeder->next = scan->feeder->count = 0;
	}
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
