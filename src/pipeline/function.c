#include "compat.h"

#include "access/transam.h"
#include "nodes/pg_list.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pipeline/function.h"

const char *const family_names[FAMILIES] = {
	[FAMILY_REGEX] = "regex",       [FAMILY_ALIGN] = "align", [FAMILY_DIFF] = "diff",
	[FAMILY_DISTANCE] = "distance", [FAMILY_RULES] = "rules", [FAMILY_GREP] = "grep"};

typedef struct StandIn
{
	Oid function;
	Quantifier quantifier;
	const Kernel *kernel;
	bool negated;
} StandIn;

#define MOST_STAND_INS 48

static List *kernels;
static StandIn stand_ins[MOST_STAND_INS];
static int stand_in_count;

void
kernel_register(const Kernel *kernel)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	kernels = lappend(kernels, unconstify(Kernel *, kernel));
	MemoryContextSwitchTo(caller);
}

/* Going by the C function holds whatever the extension's schema, and through DROP and CREATE. */
const Kernel *
kernel_of_function(Oid function)
{
	FmgrInfo info;
	ListCell *cell;

	if (function < FirstNormalObjectId || !OidIsValid(get_func_support(function)))
		return NULL;
	fmgr_info(function, &info);
	foreach (cell, kernels)
		if (((const Kernel *) lfirst(cell))->function == info.fn_addr)
			return lfirst(cell);
	return NULL;
}

void
kernel_register_operator(Oid function, Quantifier quantifier, const Kernel *kernel, bool negated)
{
	if (stand_in_count == MOST_STAND_INS)
		elog(ERROR, "too many operator kernels");
	stand_ins[stand_in_count++] = (StandIn){function, quantifier, kernel, negated};
}

const Kernel *
kernel_of_operator(Oid function, Quantifier quantifier, bool *negated)
{
	for (const StandIn *entry = stand_ins; entry < stand_ins + stand_in_count; entry++)
		if (entry->function == function && entry->quantifier == quantifier)
		{
			*negated = entry->negated;
			return entry->kernel;
		}
	return NULL;
}

bool
kernel_gives_null(const Kernel *kernel, const NullableDatum *args, int first, int count)
{
	for (int i = first; i < count; i++)
		if (args[i].isnull && !(kernel->nullable & 1 << i))
			return true;
	return false;
}
