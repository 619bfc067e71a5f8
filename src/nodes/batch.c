/* The GpuBatch node's life: see batch.h for how it works. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "nodes/batch.h"

/* Drops those of the source's remaining rows that fail the conditions. */
static void
test_ahead(BatchScan *scan, ExprState *conditions)
{
	TupleSource *source = scan->tuples;
	int kept = source->next;

	if (conditions == NULL)
		return;
	for (int i = source->next; i < source->count; i++)
	{
		tuple_source_show(source, &source->rows[i], scan->slot);
		source->rows[kept] = source->rows[i];
		kept += ExecQualAndReset(conditions, scan->node.ss.ps.ps_ExprContext);
	}
	InstrCountFiltered1(scan, source->count - kept);
	source->count = kept;
}

static void
sift(void *context, TupleSource *source, const Chunk *chunk, bool is_new_page)
{
	BatchScan *scan = context;

	if (is_new_page)
		test_ahead(scan, scan->harmless_quals);
	scan->drain_tested &= !is_new_page;
	if (chunk->is_drained && !scan->drain_tested)
		test_ahead(scan, scan->drained_quals);
	scan->drain_tested |= chunk->is_drained;
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	BatchScan *scan = (BatchScan *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	if (state->es_epq_active != NULL && outerPlan(plan) == NULL)
	{
		stock_begin_scan(node, flags);
		return;
	}
	outerPlanState(node) = ExecInitNode(outerPlan(plan), state, flags);
	scan->demand = list_nth_int(plan->custom_private, PLAN_DEMAND);
	scan->must_drain = list_nth_int(plan->custom_private, PLAN_MUST_DRAIN);
	pipeline_init(&scan->pipeline, NULL, &scan->tally);
	if (outerPlanState(node) != NULL)
		node->ss.ss_currentRelation = table_scanned_by(outerPlanState(node));
	else if (node->ss.ps.ps_ProjInfo == NULL)
		node->ss.ps.resultops = &TTSOpsHeapTuple;
}

void
batch_compile(BatchScan *scan)
{
	if (scan->slot != NULL)
		return;

	const CustomScan *plan = (CustomScan *) scan->node.ss.ps.plan;
	MemoryContext caller = MemoryContextSwitchTo(scan->node.ss.ps.state->es_query_cxt);

	create_slot(scan);
	compile_expressions(scan, list_nth_int(plan->custom_private, PLAN_HARMLESS_QUALS),
	                    list_nth_int(plan->custom_private, PLAN_DRAINED_QUALS), plan->custom_exprs);
	MemoryContextSwitchTo(caller);
}

/* Not before it is needed, since most of a table's partitions may be pruned. */
void
batch_open(BatchScan *scan)
{
	if (scan->pipeline.source != NULL)
		return;
	batch_compile(scan);
	if (outerPlanState(scan) != NULL)
	{
		scan->pipeline.source = plan_source_create(outerPlanState(scan), scan->texts, NULL, NULL);
		return;
	}
	scan->tuples = heap_source_create(scan->node.ss.ss_currentRelation,
	                                  scan->node.ss.ps.state->es_snapshot, scan->texts);
	scan->tuples->context = scan;
	if (scan->harmless_quals != NULL || scan->drained_quals != NULL)
		scan->tuples->sift = sift;
	scan->pipeline.source = &scan->tuples->source;
}

/* Gives back pins and memory, which a finished partition must not hold while others are read. */
static void
release_all(BatchScan *scan)
{
	ListCell *cell;

	if (scan->slot == NULL)
		return;
	ExecClearTuple(scan->slot);
	pipeline_reset(&scan->pipeline);
	if (scan->tuples != NULL)
		tuple_source_reset(scan->tuples);
	sinks_forget(scan);
	windows_forget(scan);
	foreach (cell, scan->calls)
		call_forget(lfirst(cell));
	scan->next = 0;
}

static ReadAhead
read_ahead_of(const BatchScan *scan)
{
	if (scan->turned || scan->node.ss.ps.state->es_epq_active != NULL)
		return READ_NOTHING_AHEAD;
	if (scan->demand == DEMAND_ALL ||
	    (scan->demand == DEMAND_AS_CLIENT && client_reads_to_end(scan->node.ss.ps.state)))
		return READ_TO_END;
	return scan->must_drain ? READ_NOTHING_AHEAD : READ_SOME_AHEAD;
}

/* Returns false at the end of the scan. */
static bool
next_chunk(BatchScan *scan)
{
	ListCell *cell;

	if (scan->pipeline.is_exhausted && scan->pipeline.current->count == 0)
		return false;
	batch_open(scan);
	if (!scan->has_planned_sinks)
		sinks_plan(scan);
	foreach (cell, scan->calls)
		call_review(lfirst(cell), scan->pipeline.current, read_ahead_of(scan) == READ_TO_END);
	windows_forget(scan);
	parallel_share_tally(&scan->node);
	scan->next = scan->settled_filters = 0;

	Chunk *chunk = pipeline_next(&scan->pipeline, read_ahead_of(scan));

	if (chunk == NULL)
		return false;
	foreach (cell, scan->offers)
		call_offer(lfirst(cell), chunk);
	if (scan->counted != NULL && count_apply(scan, chunk))
		return true;

	/* A filter may not drop rows that an earlier condition has yet to see. */
	foreach (cell, chunk->is_drained || scan->drained_quals == NULL ? scan->filters : NIL)
		if (!filter_apply(lfirst(cell), scan, chunk))
			break;
	if (scan->ranked != NULL)
		rank_apply(scan, chunk);
	return true;
}

void
batch_rescan(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;
	ListCell *cell;

	release_all(scan);
	scan->turned = false;
	scan->passes_through = outerPlanState(node) != NULL && scan->pipeline.source != NULL;
	foreach (cell, scan->calls)
		scan->passes_through &= call_rescan(lfirst(cell));
	if (scan->pipeline.source != NULL)
		scan->pipeline.source->rewind(scan->pipeline.source);
	else if (outerPlanState(node) != NULL && outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

/* Batches only run forwards. So the scan finds its current row again, and goes on without them. */
static void
turn_around(BatchScan *scan)
{
	batch_open(scan);

	ItemPointerData current = scan->tuples->stored.t_self;
	bool has_row = !TupIsNull(scan->slot);

	batch_rescan(&scan->node);
	heap_source_turn(scan->tuples, has_row ? &current : NULL,
	                 &scan->node.ss.ps.state->es_direction);
	scan->turned = true;
}

static inline bool
passes_conditions(BatchScan *scan, const Chunk *chunk)
{
	PlanState *state = &scan->node.ss.ps;

	return (chunk->is_drained || ExecQual(scan->drained_quals, state->ps_ExprContext)) &&
	       (scan->settled_filters == scan->condition_count ||
	        ExecQual(state->qual, state->ps_ExprContext));
}

/* Returns NULL at the end of the chunk. */
static inline TupleTableSlot *
next_in_chunk(BatchScan *scan, const Chunk *chunk)
{
	PlanState *state = &scan->node.ss.ps;

	while (scan->next < chunk->wanted_count)
	{
		CHECK_FOR_INTERRUPTS();
		if (unlikely(scan->window_requests > 0))
			windows_open(scan, scan->pipeline.current);
		scan->row = wanted_row(chunk, scan->next++);
		if (scan->ranked != NULL && rank_rules_out(scan, chunk, scan->row))
			continue;
		visit_row(scan, chunk);
		if (!passes_conditions(scan, chunk))
		{
			InstrCountFiltered1(scan, 1);
			continue;
		}

		TupleTableSlot *result =
			state->ps_ProjInfo != NULL ? ExecProject(state->ps_ProjInfo) : scan->slot;

		if (scan->ranked != NULL)
			rank_note(scan, result);
		return result;
	}
	return NULL;
}

/* Takes the child's rows as they come, until there are none or a call runs out of patience. */
static TupleTableSlot *
pass_through(BatchScan *scan)
{
	PlanState *state = &scan->node.ss.ps;

	scan->row = NO_ROW;
	while (scan->passes_through)
	{
		ResetExprContext(state->ps_ExprContext);
		if (!plan_source_pass(scan->pipeline.source, scan->slot))
		{
			scan->pipeline.is_exhausted = true;
			scan->passes_through = false;
		}
		else if (ExecQual(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		else
			InstrCountFiltered1(scan, 1);
	}
	return NULL;
}

TupleTableSlot *
batch_next_row(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;
	TupleTableSlot *result;

	if (unlikely(scan->slot == NULL) && outerPlanState(node) != NULL)
		scan->runs_as_stock = scan->runs_as_stock || read_ahead_of(scan) == READ_NOTHING_AHEAD;
	if (unlikely(scan->runs_as_stock))
		return stock_next_row(node);
	if (ScanDirectionIsBackward(node->ss.ps.state->es_direction) && !scan->turned)
		turn_around(scan);
	scan->pipeline.is_exhausted &= !scan->turned;
	if (unlikely(scan->passes_through) && (result = pass_through(scan)) != NULL)
		return result;
	do
	{
		if (scan->empty_rows > 0)
		{
			scan->empty_rows--;
			return ExecStoreVirtualTuple(ExecClearTuple(node->ss.ps.ps_ResultTupleSlot));
		}
		if ((result = next_in_chunk(scan, scan->pipeline.current)) != NULL)
			return result;
	} while (next_chunk(scan));

	release_all(scan);
	scan->pipeline.is_exhausted = true;
	return NULL;
}

void
batch_end(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;

	release_all(scan);
	if (scan->pipeline.source != NULL)
		scan->pipeline.source->end(scan->pipeline.source);
	else
		ExecEndNode(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GpuBatch",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = batch_next_row,
	.EndCustomScan = batch_end,
	.ReScanCustomScan = batch_rescan,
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
