/* Makes a call's batch from a chunk, and starts it. */
#include "compat.h"

#include "access/detoast.h"
#include "miscadmin.h"

#include "pipeline/attribute.h"
#include "nodes/batch.h"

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
	for (int i = 0; i < call->shape.function->text_count; i++)
		if (call->columns[i] != NO_COLUMN && chunk->values[call->columns[i]][row].data == NULL)
			return PLACE_NULL;
	for (int i = 0; i < call->shape.function->text_count; i++)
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

static Batch
make_batch(const Call *call, Chunk *chunk, int first_wanted, Pass *pass)
{
	int count = chunk->wanted_count - first_wanted;
	bool whole = chunk->plain && count == chunk->count;
	Batch batch = {.rows = whole ? count : 0};

	for (int i = 0; i < call->shape.function->text_count; i++)
	{
		batch.constant[i] = call->columns[i] == NO_COLUMN;
		batch.texts[i] = batch.constant[i] ? repeat_text(call->args[i].value, count)
		                 : whole           ? chunk->values[call->columns[i]]
		                                   : palloc(count * sizeof(Span));
	}
	pass->places = whole ? NULL : palloc(chunk->count * sizeof(int));
	for (int i = first_wanted; !whole && i < chunk->wanted_count; i++)
		pass->places[wanted_row(chunk, i)] = place_row(call, chunk, wanted_row(chunk, i), &batch);
	for (int i = 0; i < call->shape.function->text_count; i++)
		batch.bytes +=
			total_length(batch.texts[i], batch.constant[i] ? Min(batch.rows, 1) : batch.rows);
	return batch;
}

/* Sending a column to the GPU costs more than searching it there for rows that turn out unwanted.
 */
static bool
can_share_column(const Call *call, const Call *other, const Chunk *chunk)
{
	const Pass *pass = &chunk->passes[other->number];

	return pass->run.function == NULL && pass->preferred == DEVICE_GPU &&
	       call_can_start(other, chunk) &&
	       other->shape.function->family == call->shape.function->family &&
	       other->shape.function->text_count == 1 && call->shape.function->text_count == 1 &&
	       other->columns[0] == call->columns[0];
}

/* Batches the wanted rows from one on, unless that is done. Needs call_can_start(). */
void
call_start(Call *call, Chunk *chunk, int first_wanted)
{
	Pass *pass = &chunk->passes[call->number];
	Tally *tally = &call->scan->tally;

	if (pass->run.function != NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	Batch batch = make_batch(call, chunk, first_wanted, pass);
	Run *runs[MAX_PROGRAMS] = {&pass->run};
	int count = 1;
	ListCell *cell;

	MemoryContextSwitchTo(caller);
	pass->run = (Run){call->shape.function, call->program, batch, chunk->memory, tally};
	foreach (cell, pass->preferred == DEVICE_GPU ? call->scan->calls : NIL)
	{
		const Call *other = lfirst(cell);
		Pass *shared = &chunk->passes[other->number];

		if (count == MAX_PROGRAMS || !can_share_column(call, other, chunk))
			continue;
		shared->places = pass->places;
		shared->run = (Run){other->shape.function, other->program, batch, chunk->memory, tally};
		runs[count++] = &shared->run;
	}
	if (batch.rows > 0)
		run_start_together(runs, count, pass->preferred);
}
