/* A batched call's arguments, and its result for the row in the slot. */
#include "compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "pipeline/attribute.h"
#include "nodes/batch.h"

/* A smaller chunk says too little about how many rows reach a call. */
#define MIN_REVIEWED_ROWS 32

static int
column_index(BatchScan *scan, AttrNumber attribute)
{
	ListCell *cell;

	foreach (cell, scan->columns)
		if (column_reader_attribute(lfirst(cell)) == attribute)
			return foreach_current_index(cell);
	scan->columns =
		lappend(scan->columns, column_reader_create(scan->slot->tts_tupleDescriptor, attribute));
	return list_length(scan->columns) - 1;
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

Call *
call_create(BatchScan *scan, Node *expression)
{
	Call *call = palloc0(sizeof(Call));
	ListCell *cell;

	call->scan = scan;
	call->number = list_length(scan->calls);
	call->expression = expression;
	if (!is_batch_call(expression, &call->shape))
		elog(ERROR, "GpuBatch was given a call without a kernel");
	foreach (cell, call->shape.args)
	{
		int i = foreach_current_index(cell);
		Var *column = column_of(lfirst(cell));

		if (i < call->shape.function->text_count)
			call->columns[i] = column != NULL ? column_index(scan, column->varattno) : NO_COLUMN;
		if (column == NULL)
			call->fixed[i] = ExecInitExpr(lfirst(cell), &scan->node.ss.ps);
	}
	if (call->shape.function->is_operator)
		call->stock = ExecInitExpr((Expr *) expression, &scan->node.ss.ps);
	return call;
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
}

/* Decides, from a chunk that is done, whether the next is worth batching. */
void
call_review(Call *call, const Chunk *spent)
{
	const BatchFunction *function = call->shape.function;

	if (spent->wanted_count >= MIN_REVIEWED_ROWS)
		call->is_rare =
			gpugrep_device != DEVICE_GPU &&
			call->rows_asked * function->single_cost < spent->wanted_count * function->batched_cost;
	call->rows_asked = 0;
}

static void
evaluate_fixed_arguments(Call *call)
{
	ExprContext *context = call->scan->node.ss.ps.ps_ExprContext;
	Oid types[MAX_FUNCTION_ARGS];
	int count = list_length(call->shape.args);

	call->memory = AllocSetContextCreate(context->ecxt_per_query_memory, "gpugrep arguments",
	                                     ALLOCSET_SMALL_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(call->memory);

	for (int i = 0; i < count; i++)
		types[i] = exprType(list_nth(call->shape.args, i));
	call->site =
		call_site_create(call->shape.function, types, count, call->shape.collation, call->memory);
	for (int i = 0; i < count; i++)
	{
		NullableDatum *arg = &call->args[i];

		*arg = (NullableDatum){0};
		if (call->fixed[i] == NULL)
			continue;
		arg->value = ExecEvalExprSwitchContext(call->fixed[i], context, &arg->isnull);
		if (!arg->isnull && !call->site->by_value[i])
			arg->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(arg->value));
	}
	MemoryContextSwitchTo(caller);
}

/* Reads the arguments for the row in the slot. Returns false if a NULL settles the result. */
static bool
take_arguments(Call *call)
{
	const BatchScan *scan = call->scan;

	if (call->site == NULL)
		evaluate_fixed_arguments(call);
	for (int i = 0; i < call->shape.function->text_count; i++)
		if (call->columns[i] != NO_COLUMN)
			call->args[i].value = slot_getattr(
				scan->slot, column_reader_attribute(list_nth(scan->columns, call->columns[i])),
				&call->args[i].isnull);
	return !call_gives_null(call->shape.function, call->args, 0, call->site->count);
}

/* Returns false if the function has no answer: for a NULL, or an operator that it has declined. */
static bool
ask_function(Call *call, ReturnSetInfo *set, Datum *result)
{
	BatchScan *scan = call->scan;
	Chunk *chunk = scan->current;
	Pass *pass = &chunk->passes[call->number];

	call->rows_asked++;
	if (pass->run.function == NULL || place_of(pass, scan->row) < 0)
	{
		if (!take_arguments(call))
			return false;
		if (!call->prepared)
			call->program = call_site_program(call->site, call->args);
		call->prepared = true;
		if (call->program == NULL)
			return false;
		if (!pass->singly)
			call_start(call, chunk, chunk->next - 1);
		if (pass->singly || place_of(pass, scan->row) == PLACE_SINGLE)
		{
			*result = run_single(call->shape.function, call->program, call->args,
			                     call->site->single_memory, &scan->tally, set);
			return true;
		}
	}
	run_finish(&pass->run);
	*result = run_result(&pass->run, place_of(pass, scan->row), set);
	return true;
}

Datum
call_result(Call *call, ReturnSetInfo *set, bool *is_null)
{
	Datum result = 0;

	*is_null = !ask_function(call, set, &result);
	if (call->stock == NULL)
		return result;
	if (*is_null || DatumGetInt32(result) == VERDICT_UNSURE)
		return ExecEvalExpr(call->stock, call->scan->node.ss.ps.ps_ExprContext, is_null);
	*is_null = DatumGetInt32(result) == VERDICT_NULL;
	return BoolGetDatum((DatumGetInt32(result) == VERDICT_TRUE) != call->shape.negated);
}

/* A column's value comes by reference all the way from our slot, so its address identifies it. */
static bool
serve_offer(void *context, FunctionCallInfo fcinfo, ReturnSetInfo *set, Datum *result)
{
	Call *call = context;
	bool is_null;

	if (TupIsNull(call->scan->slot) || PG_GET_COLLATION() != call->shape.collation ||
	    fcinfo->nargs != list_length(call->shape.args) || !take_arguments(call))
		return false;
	for (int i = 0; i < fcinfo->nargs; i++)
	{
		NullableDatum ours = call->args[i];
		NullableDatum theirs = fcinfo->args[i];
		bool by_value = call->fixed[i] == NULL || call->site->by_value[i];

		if (ours.isnull != theirs.isnull ||
		    (!ours.isnull &&
		     !datum_image_eq(ours.value, theirs.value, by_value, call->site->lengths[i])))
			return false;
	}
	*result = call_result(call, set, &is_null);
	return true;
}

void
call_offer(Call *call, Chunk *chunk)
{
	offer_post(call->shape.function, serve_offer, call, chunk->memory);
}
