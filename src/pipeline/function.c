#include "compat.h"

#include "access/transam.h"
#include "nodes/pg_list.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pipeline/function.h"

#define NAME(name, number) #name,

const char *const family_names[FAMILIES] = {FOR_EACH_FAMILY(NAME)};

typedef struct StandIn
{
	Oid funcid;
	Quantifier quantifier;
	const BatchFunction *function;
	bool negated;
} StandIn;

#define MAX_STAND_INS 96

static List *functions;
static StandIn stand_ins[MAX_STAND_INS];
static int stand_in_count;

void
batch_function_register(const BatchFunction *function)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	functions = lappend(functions, unconstify(BatchFunction *, function));
	MemoryContextSwitchTo(caller);
}

/* Going by the C function holds whatever the extension's schema, and through DROP and CREATE. */
const BatchFunction *
batch_function_of(Oid funcid)
{
	FmgrInfo info;
	ListCell *cell;

	if (funcid < FirstNormalObjectId || !OidIsValid(get_func_support(funcid)))
		return NULL;
	fmgr_info(funcid, &info);
	foreach (cell, functions)
		if (((const BatchFunction *) lfirst(cell))->entry == info.fn_addr)
			return lfirst(cell);
	return NULL;
}

void
batch_operator_register(Oid funcid, Quantifier quantifier, const BatchFunction *function,
                        bool negated)
{
	if (stand_in_count == MAX_STAND_INS)
		elog(ERROR, "too many operator kernels");
	stand_ins[stand_in_count++] = (StandIn){funcid, quantifier, function, negated};
}

const BatchFunction *
batch_operator_of(Oid funcid, Quantifier quantifier, bool *negated)
{
	for (const StandIn *entry = stand_ins; entry < stand_ins + stand_in_count; entry++)
		if (entry->funcid == funcid && entry->quantifier == quantifier)
		{
			*negated = entry->negated;
			return entry->function;
		}
	return NULL;
}

bool
call_gives_null(const BatchFunction *function, const NullableDatum *args, int first, int count)
{
	for (int i = first; i < count; i++)
		if (args[i].isnull && !(function->nullable & 1 << i))
			return true;
	return false;
}
