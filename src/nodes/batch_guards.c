/*
 * Batches a guarded call over just the rows that reach it.
 *
 * Once a row has reached the call and been run alone, the node looks through the rows after it,
 * evaluates the guard on each, and makes a batch of the texts of those that pass. That is the
 * call's window, which ends with the chunk or when its batch is full. Texts are computed and
 * detoasted only here, and the guard's operands keep their values until their rows are due, so
 * nothing is evaluated more often than it would be without batching.
 */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "nodes/batch.h"

/* What a row takes in a batch and its results, besides its texts. */
#define ROW_OVERHEAD 96

typedef struct Kept
{
	Datum value;
	bool is_null;
	bool is_known;
} Kept;

Datum
operand_value(Operand *operand, bool *is_null)
{
	BatchScan *scan = operand->scan;
	ExprContext *context = scan->node.ss.ps.ps_ExprContext;
	const Chunk *chunk = scan->pipeline.current;

	if (scan->row == NO_ROW)
		return ExecEvalExpr(operand->state, context, is_null);
	if (operand->kept == NULL)
		operand->kept = MemoryContextAllocZero(chunk->memory, chunk->count * sizeof(Kept));

	Kept *kept = &operand->kept[scan->row];

	if (!kept->is_known)
	{
		kept->value = ExecEvalExpr(operand->state, context, &kept->is_null);
		kept->is_known = !scan->has_guessed;
	}
	*is_null = kept->is_null;
	return kept->value;
}

bool
window_can_open(const Call *call, bool is_drained)
{
	const Reach *reach = call->reach;

	return reach != NULL && (!reach->is_guarded || reach->guards != NIL) &&
	       (is_drained || (reach->is_harmless && call->scan->drained_quals == NULL));
}

void
window_request(Call *call)
{
	BatchScan *scan = call->scan;
	const Chunk *chunk = scan->pipeline.current;

	if (chunk->passes[call->step->number].singly || scan->next <= call->window.end ||
	    !window_can_open(call, chunk->is_drained))
		return;
	call->window.due = scan->next;
	scan->window_requests++;
}

/* For the row in the slot. A row that an answer is lacking for counts as not reaching the call. */
static bool
passes_guard(const Call *call, const Chunk *chunk)
{
	BatchScan *scan = call->scan;

	scan->only_peeks = !chunk->is_drained;

	bool passes = ExecQual(call->guard, scan->node.ss.ps.ps_ExprContext) && !scan->has_guessed;

	scan->only_peeks = scan->has_guessed = false;
	return passes;
}

/* Copies the texts of the row in the slot, and adds them to the batch if it has room. */
static int
take_texts(const Call *call, Batch *batch, NullableDatum *texts)
{
	int count = call->shape.function->text_count;
	size_t bytes = 0;

	for (int i = 0; i < count; i++)
	{
		texts[i] = call->args[i];
		if (call->varies[i])
			texts[i].value = ExecEvalExprSwitchContext(
				call->arguments[i], call->scan->node.ss.ps.ps_ExprContext, &texts[i].isnull);
		if (call->varies[i] && !texts[i].isnull)
			bytes += toast_raw_datum_size(texts[i].value);
	}

	bool is_null = call_gives_null(call->shape.function, texts, 0, count);
	bool fits = batch->bytes + bytes <= batch_limit();

	for (int i = 0; i < count; i++)
		if (call->varies[i] && is_null)
			texts[i].isnull = true;
		else if (call->varies[i])
			texts[i].value = fits ? PointerGetDatum(PG_DETOAST_DATUM_COPY(texts[i].value))
			                      : datumCopy(texts[i].value, false, -1);
	if (is_null || !fits)
		return is_null ? PLACE_NULL : PLACE_SINGLE;
	for (int i = 0; i < count; i++)
	{
		batch->texts[i][batch->rows] = span_of_text((text *) DatumGetPointer(texts[i].value));
		if (call->varies[i] || batch->rows == 0)
			batch->bytes += batch->texts[i][batch->rows].length;
	}
	return batch->rows++;
}

/* Stops early if a call in the guard has run past its own window, which must then come first. */
static void
gather(Call *call, Chunk *chunk, Batch *batch)
{
	BatchScan *scan = call->scan;
	Window *window = &call->window;
	uint64 requests = scan->window_requests;

	while (scan->next < chunk->wanted_count && scan->window_requests == requests &&
	       batch->bytes + (size_t) batch->rows * ROW_OVERHEAD < chunk->limit)
	{
		WindowRow *row = &window->rows[scan->next - window->first];

		CHECK_FOR_INTERRUPTS();
		scan->row = wanted_row(chunk, scan->next++);
		visit_row(scan, chunk);
		row->is_reached = passes_guard(call, chunk);
		if (row->is_reached)
			row->place = take_texts(call, batch, row->texts);
		if (row->is_reached && row->place == PLACE_SINGLE)
			break;
	}
	window->end = scan->next;
	scan->next = window->first;
}

static void
open_window(Call *call, Chunk *chunk)
{
	BatchScan *scan = call->scan;
	const BatchFunction *function = call->shape.function;
	Window *window = &call->window;
	MemoryContext memory = window->memory;
	int count = chunk->wanted_count - scan->next;
	Batch batch = {0};

	if (memory == NULL)
		memory = AllocSetContextCreate(chunk->memory, "gpugrep window", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(memory);

	MemoryContext caller = MemoryContextSwitchTo(memory);

	*window = (Window){memory, palloc(count * sizeof(WindowRow)), scan->next, scan->next};
	for (int i = 0; i < function->text_count; i++)
	{
		batch.texts[i] = palloc(count * sizeof(Span));
		batch.constant[i] = !call->varies[i];
	}
	gather(call, chunk, &batch);
	MemoryContextSwitchTo(caller);
	window->run = (Run){function, call->program, batch, memory, &scan->tally};
	if (batch.rows > 0)
		run_start(&window->run, chunk->passes[call->step->number].preferred);
}

void
windows_open(BatchScan *scan, Chunk *chunk)
{
	ListCell *cell;

	foreach (cell, scan->calls)
	{
		Call *call = lfirst(cell);

		if (call->window.due > 0 && call->window.due <= scan->next)
			open_window(call, chunk);
	}

	/* Looking ahead for one call may have asked for another's window, further on. */
	foreach (cell, scan->calls)
		if (((Call *) lfirst(cell))->window.due > 0)
			return;
	scan->window_requests = 0;
}

void
windows_forget(BatchScan *scan)
{
	ListCell *cell;

	foreach (cell, scan->calls)
		if (((Call *) lfirst(cell))->reach != NULL)
			((Call *) lfirst(cell))->window = (Window){0};
	foreach (cell, scan->operands)
		((Operand *) lfirst(cell))->kept = NULL;
	scan->window_requests = 0;
}
