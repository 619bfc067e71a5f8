/* Lets GpuSimilarityJoin and GpuNearest score many queries against one table. */
#include "compat.h"

#include "pipeline/batch_finder.h"
#include "align/sql/batch.h"

static bool
serves(const FuncExpr *expression, FinderCall *call)
{
	call->function = batch_function_of(expression->funcid);
	call->is_similarity = true;
	return call->function != NULL && call->function->family == FAMILY_ALIGN &&
	       call->function->yield == YIELD_NUMBER;
}

const PairFinder score_finder = {.serves = serves, .family = FAMILY_ALIGN, BATCH_FINDER_MEMBERS};
