/* Runs one call's kernel over a chunk, and answers for its rows. */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/expressions.h"
#include "executor/state.h"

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
	call->evaluated = false;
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
	call->evaluated = true;
	MemoryContextSwitchTo(caller);
}

/* Detoasts in place, so that other calls on the column share the copy. */
static pg_noinline bool
detoast_if_small(struct varlena **value)
{
	if (toast_raw_datum_size(PointerGetDatum(*value)) > batch_limit())
		return false;
	CHECK_FOR_INTERRUPTS();
	*value = pg_detoast_datum_packed(*value);
	return true;
}

/* Adds a row's texts to the batch, and returns its place. */
static inline int
place_row(const Call *call, struct varlena **values, Batch *batch)
{
	size_t bytes = 0;

	for (int i = 0; i < call->kernel->text_count; i++)
	{
		if (call->columns[i] == NO_COLUMN)
		{
			batch->texts[i][batch->rows] =
				span_of_text((text *) DatumGetPointer(call->args[i].value));
			continue;
		}

		struct varlena **value = &values[call->columns[i]];

		if (*value == NULL)
			return PLACE_NULL;
		if (unlikely(VARATT_IS_EXTERNAL(*value) || VARATT_IS_COMPRESSED(*value)) &&
		    !detoast_if_small(value))
			return PLACE_SINGLE;

		Span text = span_of_text(*value);

		batch->texts[i][batch->rows] = text;
		bytes += text.length;
	}
	batch->bytes += bytes;
	return batch->rows++;
}

/* Batches the wanted rows from one on, if that has not been done. The call must have its program.
 */
void
call_start(Call *call, Chunk *chunk, int first_wanted)
{
	Pass *pass = &chunk->passes[call->number];

	if (pass->places != NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	size_t columns = list_length(call->scan->columns);
	int *places = palloc(chunk->count * sizeof(int));
	Batch batch = {0};

	for (int i = 0; i < call->kernel->text_count; i++)
	{
		batch.texts[i] = palloc((chunk->wanted_count - first_wanted) * sizeof(Span));
		batch.constant[i] = call->columns[i] == NO_COLUMN;
		if (batch.constant[i])
			batch.bytes += VARSIZE_ANY_EXHDR(DatumGetPointer(call->args[i].value));
	}
	for (int i = first_wanted; i < chunk->wanted_count; i++)
	{
		int row = chunk->wanted[i];

		places[row] = place_row(call, &chunk->values[row * columns], &batch);
	}
	MemoryContextSwitchTo(caller);

	pass->places = places;
	pass->run = (Run){call->kernel, call->program, batch, chunk->memory, &call->scan->tally};
	if (batch.rows > 0)
		run_start(&pass->run, pass->preferred);
}

/* The call's value for the row in the scan slot. */
Datum
call_result(Call *call, ExprContext *context, bool *is_null)
{
	BatchScan *scan = call->scan;
	Chunk *chunk = scan->current;
	Pass *pass = &chunk->passes[call->number];

	*is_null = false;
	if (pass->places != NULL && pass->places[scan->row] >= 0)
	{
		run_finish(&pass->run);
		return run_result(&pass->run, pass->places[scan->row], NULL);
	}

	if (!call->evaluated)
		evaluate_fixed_arguments(call, context);
	for (int i = 0; i < call->kernel->text_count; i++)
		if (call->columns[i] != NO_COLUMN)
		{
			struct varlena *value =
				chunk->values[scan->row * list_length(scan->columns) + call->columns[i]];

			call->args[i] = (NullableDatum){PointerGetDatum(value), value == NULL};
		}
	*is_null = kernel_gives_null(call->kernel, call->args, 0, call->site->count);
	if (*is_null)
		return (Datum) 0;

	if (call->program == NULL)
		call->program = call_site_program(call->site, call->args);
	call_start(call, chunk, chunk->next - 1);
	if (pass->places[scan->row] == PLACE_SINGLE)
		return run_single(call->kernel, call->program, call->args, call->site->single_memory,
		                  &scan->tally, NULL);
	run_finish(&pass->run);
	return run_result(&pass->run, pass->places[scan->row], NULL);
}

/* Drops the rows that the filter is known to fail, without running any expression on them. */
void
filter_apply(const Filter *filter, Chunk *chunk)
{
	Pass *pass = &chunk->passes[filter->call->number];
	int kept = 0;

	call_start(filter->call, chunk, 0);
	run_finish(&pass->run);
	for (int i = 0; i < chunk->wanted_count; i++)
	{
		int row = chunk->wanted[i];
		int place = pass->places[row];

		chunk->wanted[kept] = row;
		kept +=
			place >= 0 ? pass->run.batch.verdicts[place] != filter->failing : place != PLACE_NULL;
	}
	InstrCountFiltered1(filter->call->scan, chunk->wanted_count - kept);
	chunk->wanted_count = kept;
}
