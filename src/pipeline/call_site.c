#include "compat.h"

#include "lib/ilist.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pipeline/call_site.h"
#include "pipeline/run.h"
#include "pipeline/invariant.h"

typedef struct Posting
{
	const BatchFunction *function;
	Offer serve;
	void *context;
	dlist_node link;
	MemoryContextCallback on_reset;
} Posting;

static dlist_head postings = DLIST_STATIC_INIT(postings);

CallSite *
call_site_create(const BatchFunction *function, const Oid *types, int count, Oid collation,
                 MemoryContext memory)
{
	CallSite *site = MemoryContextAllocZero(memory, sizeof(CallSite));

	Assert(count <= MAX_FUNCTION_ARGS);
	site->count = count;
	for (int i = 0; i < site->count; i++)
		get_typlenbyval(types[i], &site->lengths[i], &site->by_value[i]);
	site->function = function;
	site->collation = collation;
	site->program_memory = AllocSetContextCreate(memory, "gpugrep program", ALLOCSET_SMALL_SIZES);
	site->single_memory = AllocSetContextCreate(memory, "gpugrep call", ALLOCSET_START_SMALL_SIZES);
	return site;
}

static bool
is_toasted(Datum value)
{
	return VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)) ||
	       VARATT_IS_COMPRESSED(DatumGetPointer(value));
}

/* Spares a large option that comes from a table from being fetched and expanded for each row. */
static bool
is_stored_as(Datum stored, NullableDatum arg)
{
	return stored != 0 && !arg.isnull && datumIsEqual(stored, arg.value, false, -1);
}

static bool
has_options(const CallSite *site, const NullableDatum *args)
{
	for (int i = site->function->text_count; i < site->count; i++)
	{
		const NullableDatum *kept = &site->options[i];

		if ((site->invariant >> i & 1) || is_stored_as(site->as_stored[i], args[i]))
			continue;
		if (kept->isnull != args[i].isnull ||
		    (!kept->isnull &&
		     !datum_image_eq(kept->value, args[i].value, site->by_value[i], site->lengths[i])))
			return false;
	}
	return true;
}

void *
call_site_program(CallSite *site, const NullableDatum *args)
{
	if (site->program != NULL && has_options(site, args))
		return site->program;

	site->program = NULL;
	MemoryContextReset(site->program_memory);

	MemoryContext caller = MemoryContextSwitchTo(site->program_memory);

	for (int i = site->function->text_count; i < site->count; i++)
	{
		site->options[i] = args[i];
		site->as_stored[i] = 0;
		if (args[i].isnull || site->by_value[i])
			continue;
		site->options[i].value = PointerGetDatum(PG_DETOAST_DATUM_COPY(args[i].value));
		if (is_toasted(args[i].value))
			site->as_stored[i] = datumCopy(args[i].value, false, -1);
	}
	site->program = site->function->prepare(site->options, site->count, site->collation);
	MemoryContextSwitchTo(caller);
	return site->program;
}

CallSite *
call_site_of(const BatchFunction *function, FunctionCallInfo fcinfo)
{
	FmgrInfo *info = fcinfo->flinfo;
	Oid *types;
	int count;

	if (info->fn_extra != NULL)
		return info->fn_extra;
	get_func_signature(info->fn_oid, &types, &count);

	CallSite *site = call_site_create(function, types, count, PG_GET_COLLATION(), info->fn_mcxt);

	site->invariant = invariant_arguments(info);
	return info->fn_extra = site;
}

static void
withdraw(void *posting)
{
	dlist_delete(&((Posting *) posting)->link);
}

void
offer_post(const BatchFunction *function, Offer serve, void *context, MemoryContext memory)
{
	Posting *posting = MemoryContextAlloc(memory, sizeof(Posting));

	*posting = (Posting){function, serve, context, .on_reset = {.func = withdraw, .arg = posting}};
	dlist_push_head(&postings, &posting->link);
	MemoryContextRegisterResetCallback(memory, &posting->on_reset);
}

static bool
take_offer(const BatchFunction *function, FunctionCallInfo fcinfo, ReturnSetInfo *set,
           Datum *result)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &postings)
	{
		const Posting *posting = dlist_container(Posting, link, iterator.cur);

		if (posting->function == function && posting->serve(posting->context, fcinfo, set, result))
			return true;
	}
	return false;
}

Datum
call_site_call(CallSite *site, FunctionCallInfo fcinfo, ReturnSetInfo *set)
{
	Datum result;

	if (take_offer(site->function, fcinfo, set, &result))
		return result;
	return run_single(site->function, call_site_program(site, fcinfo->args), fcinfo->args,
	                  site->single_memory, NULL, set);
}

Datum
batch_function_call(const BatchFunction *function, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set =
		function->result_rows != NULL ? (ReturnSetInfo *) fcinfo->resultinfo : NULL;

	if (function->result_rows != NULL)
		InitMaterializedSRF(fcinfo, 0);
	if (call_gives_null(function, fcinfo->args, 0, fcinfo->nargs))
		PG_RETURN_NULL();
	return call_site_call(call_site_of(function, fcinfo), fcinfo, set);
}
