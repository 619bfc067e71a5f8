/*
 * The functions as the executor calls them. A set is returned a row at a time, which costs far less
 * than a tuplestore for each text, and lets LIMIT stop it.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "utils/memutils.h"

#include "extract/sql/extraction.h"
#include "pipeline/call_site.h"

/* One text's rows. It has its own copies, so it outlasts the batch and the program. */
typedef struct RowSet
{
	Form form;
	int groups;
	Span value;
	RowList left; /* of the matches, or of the pieces between them */

	uint32 counted_bytes;
	int counted_characters;
} RowSet;

typedef struct Caller
{
	CallSite *site;

	MemoryContext memory; /* for the set */
	RowSet *set;          /* NULL between sets */
	bool has_callback;
	TupleDesc descriptor;
} Caller;

Datum
row_set_create(const Extraction *extraction, Span value, RowList offsets)
{
	int groups = extraction->finder->own.groups;

	if (offsets.count == 0 && extraction->form != FORM_PIECE_ROWS)
		return (Datum) 0;

	Arena arena = arena_in(CurrentMemoryContext);
	RowSet *set = palloc(sizeof(RowSet));

	*set = (RowSet){
		extraction->form, groups, {arena_copy(&arena, value.data, value.length, 1), value.length}};
	set->left = set->form == FORM_PIECE_ROWS
	                ? split_pieces(groups, value, offsets)
	                : (RowList){arena_copy(&arena, offsets.items, offsets.count, sizeof(uint32)),
	                            offsets.count};
	return PointerGetDatum(set);
}

/* Offsets must come in order. */
static int
characters_before(RowSet *set, uint32 offset)
{
	set->counted_characters += characters_between(set->value, set->counted_bytes, offset);
	set->counted_bytes = offset;
	return set->counted_characters;
}

static Datum
match_row(RowSet *set, RowList match, TupleDesc descriptor)
{
	int before = characters_before(set, match.items[0]);
	Datum values[] = {Int32GetDatum(before + 1),
	                  Int32GetDatum(characters_before(set, match.items[1])),
	                  text_between(set->value, match.items[0], match.items[1]),
	                  groups_array(set->groups, set->value, match)};
	bool nulls[lengthof(values)] = {false};

	if (descriptor == NULL || descriptor->natts != lengthof(values))
		elog(ERROR, "gpu_regex_find is not as the extension gpugrep created it");
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

static Datum
next_row(RowSet *set, TupleDesc descriptor)
{
	RowList row = {set->left.items,
	               set->form == FORM_PIECE_ROWS ? 2 : (int) offsets_per_match(set->groups)};

	set->left = (RowList){row.items + row.count, set->left.count - row.count};
	if (set->form == FORM_PIECE_ROWS)
		return text_between(set->value, row.items[0], row.items[1]);
	return set->form == FORM_GROUP_ROWS ? groups_array(set->groups, set->value, row)
	                                    : match_row(set, row, descriptor);
}

static Caller *
caller_of(const BatchFunction *function, FunctionCallInfo fcinfo)
{
	FmgrInfo *info = fcinfo->flinfo;

	if (info->fn_extra != NULL)
		return info->fn_extra;

	MemoryContext outer = MemoryContextSwitchTo(info->fn_mcxt);
	Caller *caller = palloc0(sizeof(Caller));

	caller->site = call_site_of(function, fcinfo);
	info->fn_extra = NULL; /* it is ours, once nothing more can fail */
	if (info->fn_retset)
		caller->memory =
			AllocSetContextCreate(info->fn_mcxt, "gpugrep set", ALLOCSET_DEFAULT_SIZES);
	if (info->fn_retset &&
	    get_call_result_type(fcinfo, NULL, &caller->descriptor) == TYPEFUNC_COMPOSITE)
		BlessTupleDesc(caller->descriptor);
	MemoryContextSwitchTo(outer);
	return info->fn_extra = caller;
}

/* A stand-in declines the arguments that the server rejects, so that it can word the error. */
static Datum
evaluate(CallSite *site, FunctionCallInfo fcinfo)
{
	FmgrInfo stock;

	if (call_site_program(site, fcinfo->args) != NULL)
		return call_site_call(site, fcinfo, NULL);

	LOCAL_FCINFO(copy, MAX_FUNCTION_ARGS);

	memcpy(copy, fcinfo, SizeForFunctionCallInfo(fcinfo->nargs));
	fmgr_info(fcinfo->flinfo->fn_oid, copy->flinfo = &stock);
	FunctionCallInvoke(copy);
	elog(ERROR, "the server accepts arguments that gpugrep has declined");
}

/* For a scan that starts again before the set's end. */
static void
abandon_set(Datum argument)
{
	Caller *caller = (Caller *) DatumGetPointer(argument);

	caller->set = NULL;
	caller->has_callback = false;
}

static void
begin_set(Caller *caller, FunctionCallInfo fcinfo)
{
	const ReturnSetInfo *info = (ReturnSetInfo *) fcinfo->resultinfo;

	if (info == NULL || !IsA(info, ReturnSetInfo))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("set-valued function called in context that cannot accept a set"));
	MemoryContextReset(caller->memory);

	MemoryContext outer = MemoryContextSwitchTo(caller->memory);

	caller->set = (RowSet *) DatumGetPointer(evaluate(caller->site, fcinfo));
	MemoryContextSwitchTo(outer);
	if (caller->set != NULL && !caller->has_callback)
		RegisterExprContextCallback(info->econtext, abandon_set, PointerGetDatum(caller));
	caller->has_callback |= caller->set != NULL;
}

Datum
extraction_call(const BatchFunction *function, FunctionCallInfo fcinfo)
{
	Caller *caller = caller_of(function, fcinfo);

	if (!fcinfo->flinfo->fn_retset)
	{
		Datum result = evaluate(caller->site, fcinfo);

		fcinfo->isnull = result_is_null(function, result);
		return result;
	}
	if (caller->set == NULL)
		begin_set(caller, fcinfo);
	if (caller->set != NULL && caller->set->left.count > 0)
	{
		((ReturnSetInfo *) fcinfo->resultinfo)->isDone = ExprMultipleResult;
		return next_row(caller->set, caller->descriptor);
	}
	caller->set = NULL;
	((ReturnSetInfo *) fcinfo->resultinfo)->isDone = ExprEndResult;
	PG_RETURN_NULL();
}
