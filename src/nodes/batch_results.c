/* A batched call's arguments, and its result for the row in the slot. */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "nodes/batch.h"
#include "pipeline/patience.h"
#include "regex/sql/cache.h"

static bool
is_fixed_argument(const Call *call, int i)
{
	return i >= call->shape.function->text_count || !call->varies[i];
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
		if (!is_fixed_argument(call, i))
			continue;
		arg->value = ExecEvalExprSwitchContext(call->arguments[i], context, &arg->isnull);
		if (!arg->isnull && !call->site->by_value[i])
			arg->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(arg->value));
	}
	MemoryContextSwitchTo(caller);
}

/* Reads the texts that vary, for the row in the slot. */
static void
take_texts(Call *call)
{
	const BatchScan *scan = call->scan;
	const WindowRow *row = scan->row != NO_ROW ? window_row(call) : NULL;

	for (int i = 0; i < call->shape.function->text_count; i++)
	{
		NullableDatum *arg = &call->args[i];

		if (call->varies[i] && row != NULL && (call->computes || call->stock != NULL))
			*arg = row->texts[i];
		else if (call->varies[i] && (call->step == NULL || call->computes))
			arg->value =
				ExecEvalExpr(call->arguments[i], scan->node.ss.ps.ps_ExprContext, &arg->isnull);
		else if (call->varies[i])
			arg->value = slot_getattr(scan->slot, list_nth_int(scan->texts, call->step->columns[i]),
			                          &arg->isnull);
	}
}

/* Returns false if a NULL settles the result. */
static bool
take_arguments(Call *call)
{
	if (call->site == NULL)
		evaluate_fixed_arguments(call);
	take_texts(call);
	return !call_gives_null(call->shape.function, call->args, 0, call->site->count);
}

static void
prepare(void *argument)
{
	Call *call = argument;

	call->program = call_site_program(call->site, call->args);
	call->prepared = true;
	if (call->step == NULL)
		return;
	call->step->program = call->program;
	for (int i = 0; i < call->shape.function->text_count; i++)
		if (!call->varies[i])
			call->step->constants[i] = span_of_text((text *) DatumGetPointer(call->args[i].value));
}

/* A bad option leaves it unprepared, to fail again if a row reaches it. */
bool
call_prepare(Call *call)
{
	call_forget(call);
	evaluate_fixed_arguments(call);
	if (call_gives_null(call->shape.function, call->args, 0, call->site->count))
		return false;
	regex_try(prepare, call);
	return true;
}

/* Returns false for a NULL, or an operator that the function has declined. */
static bool
is_answerable(Call *call)
{
	if (!take_arguments(call))
		return false;
	if (!call->prepared)
		prepare(call);
	return call->program != NULL;
}

static Datum
run_current_row(Call *call, ReturnSetInfo *set)
{
	return run_single(call->shape.function, call->program, call->args, call->site->single_memory,
	                  &call->scan->tally, set);
}

/* An index has searched the row already, and a GPU would only be unsure of it again. */
static Datum
recheck_current_row(Call *call)
{
	const BatchFunction *function = call->shape.function;
	MemoryContext caller = MemoryContextSwitchTo(call->site->single_memory);
	Span value = span_of_text(DatumGetTextPP(call->args[0].value));
	Batch batch = {1, {&value}, .bytes = value.length, .is_reached = true};

	function->run_on_cpu(call->program, &batch);
	MemoryContextSwitchTo(caller);

	Datum result = function->result(call->program, &batch, 0);

	MemoryContextReset(call->site->single_memory);
	return result;
}

static size_t
size_of_text(const Call *call)
{
	return call->args[0].isnull ? 0 : toast_raw_datum_size(call->args[0].value);
}

/* Returns whether the row in the slot is left to the server, with the pattern not compiled. */
static bool
is_patient(Call *call)
{
	if (call->patience <= 0)
		return false;
	take_texts(call);

	bool is_left = spend_patience(&call->patience, size_of_text(call));

	call->scan->passes_through &= call->patience > 0;
	return is_left;
}

static Datum
cut_current_row(Call *call, RowList offsets)
{
	take_texts(call);
	return call->shape.function->cut_text(
		call->program, span_of_text(DatumGetTextPP(call->args[0].value)), offsets);
}

/* Like the next one, returns false if there is no answer. */
static bool
ask_source(Call *call, Datum *result)
{
	const BatchFunction *function = call->shape.function;
	const Known *known = call->scan->row != NO_ROW ? known_of_row(call->scan) : NULL;
	bool is_sure = known != NULL;

	for (int i = 0; is_sure && function->yield == YIELD_LIST && i < known->count; i++)
		is_sure = !(known->numbers[i] & ITEM_UNSURE);
	call->rows_asked++;
	if (!is_sure && (is_patient(call) || !is_answerable(call)))
		return false;
	if (!is_sure && call->step == NULL && function->text_count == 1)
		*result = recheck_current_row(call);
	else if (!is_sure)
		*result = run_current_row(call, NULL);
	else if (function->cut_text != NULL)
		*result = cut_current_row(call, list_of_known(known));
	else if (function->yield == YIELD_LIST)
		*result = function->result_of_list(call->program, list_of_known(known));
	else
		*result = result_of_number(function, known->numbers[0]);
	return true;
}

/* The run that has the row in the slot, and its place there; or NULL. */
static inline Run *
find_run(Call *call, int *place)
{
	const BatchScan *scan = call->scan;
	Pass *pass = &scan->pipeline.current->passes[call->step->number];
	const WindowRow *row;

	if (pass->run.function != NULL && (*place = place_of(pass, scan->row)) >= 0)
		return &pass->run;
	if ((row = window_row(call)) != NULL && (*place = row->place) >= 0)
		return &call->window.run;
	return NULL;
}

/* For a row that no batch has. */
static bool
ask_alone(Call *call, ReturnSetInfo *set, Datum *result)
{
	window_request(call);
	if (call->stock != NULL)
	{
		if (size_of_text(call) < call->shape.function->least_single_bytes)
			return false;
		call->args[0].value = PointerGetDatum(DatumGetTextPP(call->args[0].value));
	}
	*result = run_current_row(call, set);
	return true;
}

/* Makes an operator's text ready for the server, from the batch's copy if it has been detoasted. */
static void
take_text_back(Call *call, Span copy)
{
	take_texts(call);

	const text *value = (const text *) DatumGetPointer(call->args[0].value);

	if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
		call->args[0].value =
			PointerGetDatum(cstring_to_text_with_len((const char *) copy.data, (int) copy.length));
}

static inline bool
gives_verdict(const Call *call)
{
	return call->stock != NULL && call->shape.function->yield == YIELD_VERDICT;
}

/* Where it has no sure answer for an operator, it leaves the text among the call's arguments. */
static bool
ask_step(Call *call, ReturnSetInfo *set, Datum *result)
{
	BatchScan *scan = call->scan;
	int place;
	Run *run = find_run(call, &place);

	call->rows_asked++;
	if (run == NULL)
	{
		if (is_patient(call) || !is_answerable(call))
			return false;
		if (call_can_start(call, scan->pipeline.current))
			pass_start(&scan->pipeline, call->step, scan->pipeline.current, scan->next - 1);
		if ((run = find_run(call, &place)) == NULL)
			return ask_alone(call, set, result);
	}
	run_finish(run);
	*result = run_result(run, place, set);
	if (gives_verdict(call) && DatumGetInt32(*result) == VERDICT_UNSURE)
		take_text_back(call, run->batch.texts[0][place]);
	return true;
}

/* A search's answer for a row that may never be asked for, if a batch has it for certain. */
static Datum
peek(Call *call, bool *is_null)
{
	int place;
	Run *run = call->step != NULL ? find_run(call, &place) : NULL;

	if (run != NULL)
		run_finish(run);

	Verdict verdict = run != NULL ? run->batch.verdicts[place] : VERDICT_UNSURE;

	call->rows_asked += verdict != VERDICT_UNSURE;
	call->scan->has_guessed |= verdict == VERDICT_UNSURE;
	*is_null = verdict == VERDICT_UNSURE || verdict == VERDICT_NULL;
	return BoolGetDatum((verdict == VERDICT_TRUE) != call->shape.negated);
}

static Datum
ask_server(Call *call, bool *is_null)
{
	ExprContext *context = call->scan->node.ss.ps.ps_ExprContext;

	context->caseValue_datum = call->args[0].value;
	context->caseValue_isNull = call->args[0].isnull;
	return ExecEvalExpr(call->stock, context, is_null);
}

Datum
call_result(Call *call, ReturnSetInfo *set, bool *is_null)
{
	Datum result = 0;

	if (unlikely(call->scan->only_peeks))
		return peek(call, is_null);
	*is_null = call->step != NULL && call->scan->row != NO_ROW ? !ask_step(call, set, &result)
	                                                           : !ask_source(call, &result);
	if (*is_null && call->stock != NULL)
		return ask_server(call, is_null);
	if (!gives_verdict(call))
	{
		*is_null |= result_is_null(call->shape.function, result);
		return result;
	}
	if (DatumGetInt32(result) == VERDICT_UNSURE)
		return ask_server(call, is_null);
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
		bool by_value = !is_fixed_argument(call, i) || call->site->by_value[i];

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
