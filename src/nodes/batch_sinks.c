/*
 * Where the node above a GpuBatch wants less than every row, a call's sink says so to the device.
 *
 * Under count(*), the rows that one condition passes are only counted, and then returned empty.
 *
 * Under ORDER BY a number with LIMIT k, the sort would drop any row that is worse than k others.
 * So once the node has returned k rows, it returns none that is worse than all of them. Ties go on
 * to the sort, which therefore gives what it would have given anyway, whatever its other keys.
 */
#include "compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "nodes/batch.h"
#include "planner/plan_tree.h"

static void
plan_count(BatchScan *scan)
{
	const Plan *plan = scan->node.ss.ps.plan;
	Call *call = scan->condition_count == 1 ? find_call(scan, llast(plan->qual)) : NULL;

	if (call == NULL || call->step == NULL || plan->targetlist != NIL || scan->offers != NIL ||
	    scan->demand != DEMAND_ALL || call->shape.function->yield != YIELD_VERDICT)
		return;

	Verdict passing = call->shape.negated ? VERDICT_FALSE : VERDICT_TRUE;

	scan->counted = call;
	scan->count_sink = (Sink){SINK_COUNT, .bounds = {passing, passing}};
}

typedef struct SortSearch
{
	PlanState *node;
	SortState *found;
} SortSearch;

static bool
only_appends(PlanState *above, const PlanState *node) /* NOLINT(misc-no-recursion) */
{
	for (int i = 0; IsA(above, AppendState) && i < ((AppendState *) above)->as_nplans; i++)
		if (only_appends(((AppendState *) above)->appendplans[i], node))
			return true;
	return above == node;
}

static bool
find_sort(PlanState *state, void *context) /* NOLINT(misc-no-recursion) */
{
	SortSearch *search = context;

	if (!IsA(state, SortState) || !only_appends(outerPlanState(state), search->node))
		return planstate_tree_walker(state, find_sort, search);
	search->found = (SortState *) state;
	return true;
}

static bool
has_number_call(const BatchScan *scan)
{
	ListCell *cell;

	foreach (cell, scan->calls)
		if (((Call *) lfirst(cell))->shape.function->yield == YIELD_NUMBER)
			return true;
	return false;
}

/* Whether it would show that some rows never reach the node's expressions. */
static bool
has_side_effects(const PlanState *state)
{
	Node *expressions = (Node *) list_make2(state->plan->targetlist, state->plan->qual);

	return contain_volatile_functions(expressions) ||
	       (contain_subplans(expressions) &&
	        plan_is_volatile(state->plan, state->state->es_plannedstmt));
}

/* A sort learns its bound only as it starts, from the LIMIT above it. */
static void
plan_rank(BatchScan *scan)
{
	const Plan *plan = scan->node.ss.ps.plan;
	PlanState *top = running_plan(scan->node.ss.ps.state);
	SortSearch search = {&scan->node.ss.ps};

	if (top == NULL || !has_number_call(scan) || !find_sort(top, &search) ||
	    !search.found->bounded || search.found->bound < 1 || search.found->bound > MAX_BEST ||
	    has_side_effects(search.node))
		return;

	const Sort *sort = (const Sort *) search.found->ss.ps.plan;
	int column = sort->sortColIdx[0] - 1;
	Call *call =
		find_call(scan, (Node *) list_nth_node(TargetEntry, plan->targetlist, column)->expr);
	Oid order = get_opcode(sort->sortOperators[0]);
	bool ascends = order == F_INT4LT || order == F_FLOAT8LT;

	if (call == NULL || call->step == NULL || call->shape.function->yield != YIELD_NUMBER ||
	    (!ascends && order != F_INT4GT && order != F_FLOAT8GT))
		return;
	scan->ranked = call;
	scan->rank_column = column;

	MemoryContext caller = MemoryContextSwitchTo(scan->pipeline.memory);

	scan->best = best_create(ascends ? SINK_LOWEST : SINK_HIGHEST, (int) search.found->bound,
	                         sink_of_all_rows().bounds);
	MemoryContextSwitchTo(caller);

	/* A chunk's own best k are not enough if a condition may yet drop some of them. */
	if (scan->condition_count > 0)
		scan->best.sink.kind = SINK_ROWS;
}

void
sinks_plan(BatchScan *scan)
{
	/* Each rescan comes here again, so nothing may be left behind. */
	MemoryContext caller =
		MemoryContextSwitchTo(scan->node.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	scan->has_planned_sinks = true;
	plan_count(scan);
	if (scan->demand == DEMAND_ALL)
		plan_rank(scan);
	MemoryContextSwitchTo(caller);
}

void
sinks_forget(BatchScan *scan)
{
	if (scan->ranked != NULL)
		binaryheap_free(scan->best.heap);
	scan->ranked = scan->counted = NULL;
	scan->has_planned_sinks = false;
	scan->empty_rows = 0;
}

/* Returns NULL if the chunk was begun before the call was ready. */
static Pass *
finish_with_sink(Call *call, Chunk *chunk, const Sink *sink)
{
	if (!call_can_start(call, chunk))
		return NULL;
	call->step->sink = sink;
	return chunk->passes[call->step->number].has_sink
	           ? pass_finish(&call->scan->pipeline, call->step, chunk)
	           : NULL;
}

/* Leaves wanted only the rows that the count could not settle. Returns false if it did not run. */
bool
count_apply(BatchScan *scan, Chunk *chunk)
{
	const Pass *pass = finish_with_sink(scan->counted, chunk, &scan->count_sink);

	if (pass == NULL)
		return false;

	const SinkOutput *output = pass->run.output;
	int listed = output != NULL ? (int) output->listed : 0;
	int *wanted = MemoryContextAlloc(chunk->memory,
	                                 (pass->places != NULL ? chunk->count : listed) * sizeof(int));
	int kept = 0;

	for (; pass->places == NULL && kept < listed; kept++)
		wanted[kept] = (int) answers_of(output)[kept].row;
	for (int row = 0; pass->places != NULL && row < chunk->count; row++)
		if (pass->places[row] == PLACE_SINGLE ||
		    (pass->places[row] >= 0 &&
		     pass->run.batch.verdicts[pass->places[row]] == VERDICT_UNSURE))
			wanted[kept++] = row;
	scan->empty_rows = output != NULL ? output->counted : 0;
	scan->counted->rows_asked += chunk->count;
	InstrCountFiltered1(scan, chunk->count - kept - scan->empty_rows);
	chunk->wanted = wanted;
	chunk->wanted_count = kept;
	return true;
}

void
rank_apply(BatchScan *scan, Chunk *chunk)
{
	finish_with_sink(scan->ranked, chunk, &scan->best.sink);
}

bool
rank_rules_out(BatchScan *scan, const Chunk *chunk, int row)
{
	const Pass *pass = &chunk->passes[scan->ranked->step->number];

	if (pass->run.batch.numbers == NULL || place_of(pass, row) < 0)
		return false;

	int32 number = pass->run.batch.numbers[place_of(pass, row)];

	if (number == NUMBER_UNSURE || is_within(scan->best.sink.bounds, number))
		return false;
	scan->ranked->rows_asked++;
	return true;
}

void
rank_note(BatchScan *scan, TupleTableSlot *returned)
{
	bool is_null;
	Datum result = slot_getattr(returned, scan->rank_column + 1, &is_null);

	if (!is_null)
		best_add(&scan->best, number_of_result(scan->ranked->shape.function, result));
}
