/* Which calls a gpugrep index can answer, and what a query's conditions ask of them. */
#ifndef GPUGREP_PLANNER_INDEX_CALLS_H
#define GPUGREP_PLANNER_INDEX_CALLS_H

#include "nodes/pathnodes.h"

#include "planner/expressions.h"

/* A call whose one varying argument is an index's text. */
typedef struct IndexCall
{
	Node *expression;
	CallShape shape;
	int text;
} IndexCall;

extern bool is_index_call(PlannerInfo *root, IndexOptInfo *index, Node *expression,
                          IndexCall *call);

/* Every different one in an expression. */
extern List *index_calls_in(PlannerInfo *root, IndexOptInfo *index, Node *expression);

/* Those of the RestrictInfos that the index can apply to the call before any row is fetched. */
extern List *conditions_applied(PlannerInfo *root, IndexOptInfo *index, const IndexCall *call,
                                List *conditions);

/* Whether a condition holds just where some call's answer is within bounds. Then gives that call.
 */
extern bool index_settles(PlannerInfo *root, IndexOptInfo *index, Node *condition, IndexCall *call);

/* Whether some condition is sure to drop the rows for which the call is NULL. */
extern bool conditions_drop_nulls(const IndexCall *call, List *applied);

#endif
