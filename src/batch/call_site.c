#include "compat.h"

#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "batch/call_site.h"
#include "batch/run.h"

CallSite *
call_site_create(const Kernel *kernel, Oid function, Oid collation, MemoryContext memory)
{
	CallSite *site = MemoryContextAllocZero(memory, sizeof(CallSite));
	Oid *types;

	get_func_signature(function, &types, &site->count);
	Assert(site->count <= MAX_KERNEL_ARGS);
	for (int i = 0; i < site->count; i++)
		get_typlenbyval(types[i], &site->lengths[i], &site->by_value[i]);
	site->kernel = kernel;
	site->collation = collation;
	site->program_memory = AllocSetContextCreate(memory, "gpugrep program", ALLOCSET_SMALL_SIZES);
	site->single_memory = AllocSetContextCreate(memory, "gpugrep call", ALLOCSET_START_SMALL_SIZES);
	return site;
}

static bool
has_options(const CallSite *site, const NullableDatum *args)
{
	for (int i = site->kernel->text_count; i < site->count; i++)
	{
		const NullableDatum *kept = &site->options[i];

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

	for (int i = site->kernel->text_count; i < site->count; i++)
	{
		site->options[i] = args[i];
		if (!args[i].isnull && !site->by_value[i])
			site->options[i].value = PointerGetDatum(PG_DETOAST_DATUM_COPY(args[i].value));
	}
	site->program = site->kernel->prepare(site->options, site->count, site->collation);
	MemoryContextSwitchTo(caller);
	return site->program;
}

CallSite *
call_site_of(const Kernel *kernel, FunctionCallInfo fcinfo)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra == NULL)
		function->fn_extra =
			call_site_create(kernel, function->fn_oid, PG_GET_COLLATION(), function->fn_mcxt);
	return function->fn_extra;
}

Datum
kernel_call(const Kernel *kernel, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set = kernel->result_rows != NULL ? (ReturnSetInfo *) fcinfo->resultinfo : NULL;

	if (kernel->result_rows != NULL)
		InitMaterializedSRF(fcinfo, 0);
	if (kernel_gives_null(kernel, fcinfo->args, 0, fcinfo->nargs))
		PG_RETURN_NULL();

	CallSite *site = call_site_of(kernel, fcinfo);

	return run_single(kernel, call_site_program(site, fcinfo->args), fcinfo->args,
	                  site->single_memory, NULL, set);
}
