#include "compat.h"

#include "miscadmin.h"

#include "pipeline/finder.h"
#include "pipeline/run.h"

/* By default 64 MB. Each pass costs as much as a whole join, and work_mem is often left low. */
#define BATCHES_PER_TABLE 8

static const PairFinder *finders[FAMILIES];

void
pair_finder_register(const PairFinder *finder)
{
	finders[finder->family] = finder;
}

bool
is_finder_call(const Node *expression, FinderCall *call)
{
	if (!IsA(expression, FuncExpr))
		return false;
	for (Family family = 0; family < FAMILIES; family++)
	{
		*call = (FinderCall){finders[family], .args = ((const FuncExpr *) expression)->args};
		if (call->finder != NULL && call->finder->serves((const FuncExpr *) expression, call))
			return true;
	}
	return false;
}

size_t
finder_memory_limit(void)
{
	return larger(get_hash_memory_limit(), BATCHES_PER_TABLE * batch_limit());
}
