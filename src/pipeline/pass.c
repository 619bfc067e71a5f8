/* Makes a step's batch from a chunk, and starts it. */
#include "compat.h"

#include "access/detoast.h"
#include "miscadmin.h"

#include "pipeline/pipeline.h"

/* Detoasts in place, so that other steps on the column share the copy. */
static bool
detoast_if_small(ChunkColumn *column, int row)
{
	Datum value = PointerGetDatum(column->values[row].data);

	if (column->stays_toasted || toast_raw_datum_size(value) > batch_limit())
		return false;
	CHECK_FOR_INTERRUPTS();
	column->values[row] = span_of_text(DatumGetTextPP(value));
	column->has_strays = true;
	return true;
}

/* Adds a row's columns to the batch, and returns its place. */
static int
place_row(const Step *step, Chunk *chunk, int row, Batch *batch)
{
	for (int i = 0; i < step->function->text_count; i++)
		if (step->columns[i] != NO_COLUMN &&
		    chunk->columns[step->columns[i]].values[row].data == NULL)
			return PLACE_NULL;
	for (int i = 0; i < step->function->text_count; i++)
		if (step->columns[i] != NO_COLUMN)
		{
			ChunkColumn *column = &chunk->columns[step->columns[i]];

			if (column->values[row].length == TOASTED && !detoast_if_small(column, row))
				return PLACE_SINGLE;
			batch->texts[i][batch->rows] = column->values[row];
		}
	return batch->rows++;
}

/* With no strays, a batch has only values of the shared column, and in its order. */
static const ColumnWriter *
shared_if_whole(const ChunkColumn *column, const Batch *batch)
{
	return column->shared != NULL && !column->has_strays &&
	               column->shared->rows == (uint32) batch->rows
	           ? column->shared
	           : NULL;
}

static void
measure(const Step *step, const Chunk *chunk, Batch *batch)
{
	for (int i = 0; i < step->function->text_count; i++)
	{
		batch->constant[i] = step->columns[i] == NO_COLUMN;
		batch->bytes +=
			total_length(batch->texts[i], batch->constant[i] ? Min(batch->rows, 1) : batch->rows);
		if (!batch->constant[i])
			batch->packed[i] = shared_if_whole(&chunk->columns[step->columns[i]], batch);
	}
}

Batch
step_batch(const Step *step, const Chunk *chunk)
{
	Batch batch = {.rows = chunk->count};

	for (int i = 0; i < step->function->text_count; i++)
		batch.texts[i] = step->columns[i] == NO_COLUMN
		                     ? repeat_text(step->constants[i], Max(chunk->count, 1))
		                     : chunk->columns[step->columns[i]].values;
	measure(step, chunk, &batch);
	return batch;
}

static Batch
make_batch(const Step *step, Chunk *chunk, int first_wanted, Pass *pass)
{
	int count = chunk->wanted_count - first_wanted;
	Batch batch = {0};

	if (chunk->is_plain && count == chunk->count)
		return step_batch(step, chunk);
	for (int i = 0; i < step->function->text_count; i++)
		batch.texts[i] = step->columns[i] == NO_COLUMN ? repeat_text(step->constants[i], count)
		                                               : palloc(count * sizeof(Span));
	pass->places = palloc(chunk->count * sizeof(int));
	for (int row = 0; count < chunk->count && row < chunk->count; row++)
		pass->places[row] = PLACE_SINGLE;
	for (int i = first_wanted; i < chunk->wanted_count; i++)
		pass->places[wanted_row(chunk, i)] = place_row(step, chunk, wanted_row(chunk, i), &batch);
	measure(step, chunk, &batch);
	return batch;
}

/* Sending a column costs more than searching it on the GPU for rows that turn out unwanted. */
static bool
can_share_column(const Step *step, const Step *other, const Chunk *chunk)
{
	const Pass *pass = &chunk->passes[other->number];

	return pass->run.function == NULL && pass->preferred == DEVICE_GPU &&
	       pass_can_start(other, chunk) && other->function->family == step->function->family &&
	       other->function->text_count == 1 && step->function->text_count == 1 &&
	       other->columns[0] == step->columns[0];
}

static Run *
prepare_run(const Pipeline *pipeline, const Step *step, Chunk *chunk, const Batch *batch)
{
	Pass *pass = &chunk->passes[step->number];

	pass->run = (Run){step->function, step->program,   *batch,
	                  chunk->memory,  pipeline->tally, pass->has_sink ? &pass->sink : NULL,
	                  chunk->segment};
	return &pass->run;
}

void
pass_start(Pipeline *pipeline, const Step *step, Chunk *chunk, int first_wanted)
{
	Pass *pass = &chunk->passes[step->number];

	if (pass->run.function != NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	Batch batch = make_batch(step, chunk, first_wanted, pass);
	Run *runs[MAX_PROGRAMS] = {prepare_run(pipeline, step, chunk, &batch)};
	int count = 1;
	ListCell *cell;

	MemoryContextSwitchTo(caller);
	foreach (cell, pass->preferred == DEVICE_GPU ? pipeline->steps : NIL)
	{
		const Step *other = lfirst(cell);

		if (count == MAX_PROGRAMS || !can_share_column(step, other, chunk))
			continue;
		chunk->passes[other->number].places = pass->places;
		runs[count++] = prepare_run(pipeline, other, chunk, &batch);
	}
	if (batch.rows > 0)
		run_start_together(runs, count, pass->preferred);
}

Pass *
pass_finish(Pipeline *pipeline, const Step *step, Chunk *chunk)
{
	Pass *pass = &chunk->passes[step->number];

	pass_start(pipeline, step, chunk, 0);
	run_finish(&pass->run);
	return pass;
}
