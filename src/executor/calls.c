/* Runs one call's kernel over a chunk, and answers for its rows. */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/column.h"
#include "executor/expressions.h"
#include "executor/state.h"

static int
column_index(BatchScan *scan, AttrNumber attribute)
{
	TupleDesc descriptor = scan->node.ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	ListCell *cell;

	foreach (cell, scan->columns)
		if (column_reader_attribute(lfirst(cell)) == attribute)
			return foreach_current_index(cell);
	scan->columns = lappend(scan->columns, column_reader_create(descriptor, attribute));
	return list_length(scan->columns) - 1;
}

Call *
call_create(BatchScan *scan, FuncExpr *expression)
{
	Call *call = palloc0(sizeof(Call));
	ListCell *cell;

	call->scan = scan;
	call->number = list_length(scan->calls);
	call->expression = expression;
	call->kernel = batchable_kernel((Node *) expression);
	foreach (cell, expression->args)
	{
		int i = foreach_current_index(cell);
		Var *column = column_of(lfirst(cell));

		if (i < call->kernel->text_count)
			call->columns[i] = column != NULL ? column_index(scan, column->varattno) : NO_COLUMN;
		if (column == NULL)
			call->fixed[i] = ExecInitExpr(lfirst(cell), &scan->node.ss.ps);
	}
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
	call->program = NULL;
}

static void
evaluate_fixed_arguments(Call *call, ExprContext *context)
{
	call->memory = AllocSetContextCreate(call->scan->node.ss.ps.state->es_query_cxt,
	                                     "gpugrep arguments", ALLOCSET_SMALL_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(call->memory);

	call->site = call_site_create(call->kernel, call->expression->funcid,
	                              call->expression->inputcollid, call->memory);
	for (int i = 0; i < call->site->count; i++)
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

/* Detoasts in place, so that other calls on the column share the copy. */
static bool
detoast_if_small(Span *value)
{
	if (toast_raw_datum_size(PointerGetDatum(value->data)) > batch_limit())
		return false;
	CHECK_FOR_INTERRUPTS();
	*value = span_of_text(DatumGetTextPP(PointerGetDatum(value->data)));
	return true;
}

/* Adds a row's columns to the batch, and returns its place. */
static int
place_row(const Call *call, Chunk *chunk, int row, Batch *batch)
{
	for (int i = 0; i < call->kernel->text_count; i++)
		if (call->columns[i] != NO_COLUMN && chunk->values[call->columns[i]][row].data == NULL)
			return PLACE_NULL;
	for (int i = 0; i < call->kernel->text_count; i++)
		if (call->columns[i] != NO_COLUMN)
		{
			Span *value = &chunk->values[call->columns[i]][row];

			if (value->length == TOASTED && !detoast_if_small(value))
				return PLACE_SINGLE;
			batch->texts[i][batch->rows] = *value;
		}
	return batch->rows++;
}

static Span *
repeat_text(Datum value, int rows)
{
	Span *texts = palloc(rows * sizeof(Span));

	for (int row = 0; row < rows; row++)
		texts[row] = span_of_text((text *) DatumGetPointer(value));
	return texts;
}

/* Batches the wanted rows from one on, unless that is done. The call must have its program. */
void
call_start(Call *call, Chunk *chunk, int first_wanted)
{
	Pass *pass = &chunk->passes[call->number];

	if (pass->run.kernel != NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	int count = chunk->wanted_count - first_wanted;
	bool whole = chunk->plain && count == chunk->count;
	Batch batch = {.rows = whole ? count : 0};

	for (int i = 0; i < call->kernel->text_count; i++)
	{
		batch.constant[i] = call->columns[i] == NO_COLUMN;
		batch.texts[i] = batch.constant[i] ? repeat_text(call->args[i].value, count)
		                 : whole           ? chunk->values[call->columns[i]]
		                                   : palloc(count * sizeof(Span));
	}
	pass->places = whole ? NULL : palloc(chunk->count * sizeof(int));
	for (int i = first_wanted; !whole && i < chunk->wanted_count; i++)
		pass->places[wanted_row(chunk, i)] = place_row(call, chunk, wanted_row(chunk, i), &batch);
	MemoryContextSwitchTo(caller);

	pass->run = (Run){call->kernel, call->program, batch, chunk->memory, &call->scan->tally};
	for (int i = 0; i < call->kernel->text_count; i++)
		pass->run.batch.bytes +=
			total_length(batch.texts[i], batch.constant[i] ? Min(batch.rows, 1) : batch.rows);
	if (batch.rows > 0)
		run_start(&pass->run, pass->preferred);
}

static inline int
place_of(const Pass *pass, int row)
{
	return pass->places != NULL ? pass->places[row] : row;
}

/* Returns false if the call is NULL for the row in the scan slot. Otherwise it has its program. */
static bool
take_arguments(Call *call, ExprContext *context)
{
	if (call->site == NULL)
		evaluate_fixed_arguments(call, context);
	for (int i = 0; i < call->kernel->text_count; i++)
		if (call->columns[i] != NO_COLUMN)
			call->args[i].value = slot_getattr(
				context->ecxt_scantuple,
				column_reader_attribute(list_nth(call->scan->columns, call->columns[i])),
				&call->args[i].isnull);
	if (kernel_gives_null(call->kernel, call->args, 0, call->site->count))
		return false;
	if (call->program == NULL)
		call->program = call_site_program(call->site, call->args);
	return true;
}

/* The call's value for the row in the scan slot. */
Datum
call_result(Call *call, ExprContext *context, bool *is_null)
{
	BatchScan *scan = call->scan;
	Chunk *chunk = scan->current;
	Pass *pass = &chunk->passes[call->number];

	*is_null = false;
	if (pass->run.kernel == NULL || place_of(pass, scan->row) < 0)
	{
		*is_null = !take_arguments(call, context);
		if (*is_null)
			return (Datum) 0;
		call_start(call, chunk, chunk->next - 1);
		if (place_of(pass, scan->row) == PLACE_SINGLE)
			return run_single(call->kernel, call->program, call->args, call->site->single_memory,
			                  &scan->tally, NULL);
	}
	run_finish(&pass->run);
	return run_result(&pass->run, place_of(pass, scan->row), NULL);
}

/* Drops the rows that the filter is known to fail, without running any expression on them. */
void
filter_apply(const Filter *filter, Chunk *chunk)
{
	Pass *pass = &chunk->passes[filter->call->number];
	int *wanted = MemoryContextAlloc(chunk->memory, chunk->wanted_count * sizeof(int));
	int kept = 0;

	call_start(filter->call, chunk, 0);
	run_finish(&pass->run);

	const uint8 *verdicts = pass->run.batch.verdicts;
	const Verdict failing = filter->failing;

	if (pass->places == NULL)
		for (int row = 0, count = chunk->count; row < count; row++)
		{
			wanted[kept] = row;
			kept += verdicts[row] != failing;
		}
	else
		for (int i = 0; i < chunk->wanted_count; i++)
		{
			int place = pass->places[wanted_row(chunk, i)];

			wanted[kept] = wanted_row(chunk, i);
			kept += place >= 0 ? verdicts[place] != failing : place != PLACE_NULL;
		}
	InstrCountFiltered1(filter->call->scan, chunk->wanted_count - kept);
	chunk->wanted = wanted;
	chunk->wanted_count = kept;
}
