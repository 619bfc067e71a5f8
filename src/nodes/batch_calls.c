/* Sets up a batched call, and decides as its scan goes on how it is to be batched. */
#include "compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "nodes/batch.h"
#include "pipeline/chooser.h"
#include "pipeline/patience.h"

/* A smaller chunk says too little about how many rows reach a call. */
#define MIN_REVIEWED_ROWS 32

#define LIKE_PATIENCE_ROWS 1024

static int
column_index(BatchScan *scan, AttrNumber attribute)
{
	ListCell *cell;

	foreach (cell, scan->texts)
		if (lfirst_int(cell) == attribute)
			return foreach_current_index(cell);
	scan->texts = lappend_int(scan->texts, attribute);
	return list_length(scan->texts) - 1;
}

Call *
find_call(const BatchScan *scan, const Node *expression)
{
	ListCell *cell;

	foreach (cell, scan->calls)
		if (equal(((Call *) lfirst(cell))->expression, expression))
			return lfirst(cell);
	return NULL;
}

static Node *
with_given_text(Node *node, void *text) /* NOLINT(misc-no-recursion) */
{
	if (node != text)
		return expression_tree_mutator(node, with_given_text, text);

	CaseTestExpr *given = makeNode(CaseTestExpr);

	given->typeId = exprType(node);
	given->typeMod = -1;
	given->collation = exprCollation(node);
	return (Node *) given;
}

static bool
needs_server(const BatchFunction *function)
{
	return function->is_operator && function->yield != YIELD_NUMBER;
}

static Call *
new_call(BatchScan *scan, Node *expression, CallShape shape)
{
	Call *call = palloc0(sizeof(Call));

	call->scan = scan;
	call->number = list_length(scan->calls);
	call->expression = expression;
	call->shape = shape;
	scan->calls = lappend(scan->calls, call);
	return call;
}

static bool
has_loop_parameter(Node *node, void *unused) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, Param))
		return castNode(Param, node)->paramkind == PARAM_EXEC;
	return expression_tree_walker(node, has_loop_parameter, NULL);
}

Call *
call_create(BatchScan *scan, const Reach *reach)
{
	Call *call = new_call(scan, reach->call, reach->shape);
	ListCell *cell;

	/* The server's operator is given its text, so as not to compute or detoast it again. */
	if (needs_server(call->shape.function) && !expression_returns_set(reach->call))
	{
		call->stock = ExecInitExpr(
			(Expr *) with_given_text(reach->call, linitial(call->shape.args)), &scan->node.ss.ps);
		call->may_wait = call->shape.function->least_single_bytes > 0 ||
		                 has_loop_parameter((Node *) list_copy_tail(call->shape.args, 1), NULL);
		if (call->shape.function->cut_text != NULL)
			call->patience = first_patience(scan->node.ss.ps.state->es_plannedstmt);
	}
	call->computes = reach->computed != NIL;
	call->step = pipeline_add_step(&scan->pipeline, call->shape.function);
	call->is_guarded = reach->is_guarded;
	foreach (cell, call->shape.args)
	{
		int i = foreach_current_index(cell);
		Var *column = call->computes ? NULL : column_of(lfirst(cell));

		if (i < call->shape.function->text_count)
		{
			call->varies[i] = !is_fixed(lfirst(cell));
			call->step->columns[i] =
				column != NULL ? column_index(scan, column->varattno) : NO_COLUMN;
		}
		if (column == NULL || reach->is_guarded)
			call->arguments[i] = ExecInitExpr(lfirst(cell), &scan->node.ss.ps);
	}
	return call;
}

Call *
call_create_answered(BatchScan *scan, Node *expression, int varying_text)
{
	CallShape shape;
	ListCell *cell;

	if (!find_call_shape(expression, true, &shape))
		elog(ERROR, "a gpugrep plan node was given a call that cannot be batched");

	Call *call = new_call(scan, expression, shape);

	if (needs_server(shape.function))
		call->stock = ExecInitExpr((Expr *) expression, &scan->node.ss.ps);
	call->varies[varying_text] = true;
	foreach (cell, call->shape.args)
		call->arguments[foreach_current_index(cell)] =
			ExecInitExpr(lfirst(cell), &scan->node.ss.ps);
	return call;
}

/* If a scan was too short to pay for batching, the next is the server's until it proves longer. */
bool
call_rescan(Call *call)
{
	int rows = call->shape.function->least_single_bytes > 0 ? LIKE_PATIENCE_ROWS : PATIENCE_ROWS;
	bool was_short = call->scan_rows + call->rows_asked < rows;

	call->patience = call->may_wait && was_short && gpugrep_device != DEVICE_GPU ? rows : 0;
	call->scan_rows = call->rows_asked = 0;
	return call->patience > 0;
}

/* At the end of a scan, since a rescan may bring new parameters. */
void
call_forget(Call *call)
{
	if (call->memory != NULL)
		MemoryContextDelete(call->memory);
	call->memory = NULL;
	call->site = NULL;
	call->prepared = false;
	call->program = NULL;
	if (call->step != NULL)
	{
		call->step->program = NULL;
		call->step->sink = NULL;
	}
}

/*
 * Decides, from a chunk that is done, how the next is to be batched. Where nearly every row reaches
 * a call, running it on the others costs less than evaluating its guard ahead.
 */
void
call_review(Call *call, const Chunk *spent, bool will_drain)
{
	const BatchFunction *function = call->shape.function;
	Step *step = call->step;

	if (step == NULL)
		return;
	if (spent->wanted_count >= MIN_REVIEWED_ROWS)
	{
		step->is_rare =
			gpugrep_device != DEVICE_GPU &&
			call->rows_asked * function->single_cost < spent->wanted_count * function->batched_cost;
		call->is_common = call->rows_asked >= spent->wanted_count - spent->wanted_count / 4;
	}
	step->is_guarded = call->is_guarded || (!will_drain && call->scan->drained_quals != NULL);
	step->is_left = call->computes ||
	                (!call->prefers_step && !call->is_common && window_can_open(call, will_drain));
	call->scan_rows += call->rows_asked;
	call->rows_asked = 0;
}
