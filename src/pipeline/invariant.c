/*
 * A parameter is invariant within one query if it is the client's, or the result of a subquery that
 * the top of the plan runs once. But a function is not told what query calls it, and PL/pgSQL
 * calls it with no query and new values each time. So running queries are listed here, and a call
 * finds its own by their memory.
 */
#include "compat.h"

#include "executor/executor.h"
#include "lib/ilist.h"

#include "pipeline/invariant.h"

typedef struct Listing
{
	const EState *state;
	dlist_node link;
	MemoryContextCallback on_reset;
} Listing;

static dlist_head queries = DLIST_STATIC_INIT(queries);
static ExecutorStart_hook_type next_start;

static void
unlist(void *listing)
{
	dlist_delete(&((Listing *) listing)->link);
}

static void
start_query(QueryDesc *query, int flags)
{
	next_start(query, flags);

	MemoryContext memory = query->estate->es_query_cxt;
	Listing *listing = MemoryContextAlloc(memory, sizeof(Listing));

	*listing = (Listing){query->estate, .on_reset = {.func = unlist, .arg = listing}};
	dlist_push_head(&queries, &listing->link);
	MemoryContextRegisterResetCallback(memory, &listing->on_reset);
}

void
invariant_init(void)
{
	next_start = ExecutorStart_hook != NULL ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_query;
}

static const EState *
query_of(const FmgrInfo *function)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &queries)
	{
		const EState *state = dlist_container(Listing, link, iterator.cur)->state;

		if (state->es_query_cxt == function->fn_mcxt)
			return state;
	}
	return NULL;
}

static bool
is_invariant(const Node *argument, const EState *state)
{
	const Param *parameter = (const Param *) argument;
	ListCell *cell;

	if (!IsA(argument, Param) || state == NULL)
		return IsA(argument, Const);
	if (parameter->paramkind == PARAM_EXTERN)
		return true;
	foreach (cell, state->es_plannedstmt->planTree->initPlan)
		if (list_member_int(lfirst_node(SubPlan, cell)->setParam, parameter->paramid))
			return true;
	return false;
}

int
invariant_arguments(const FmgrInfo *function)
{
	int invariant = 0;
	ListCell *cell;

	if (function->fn_expr == NULL || !IsA(function->fn_expr, FuncExpr))
		return 0;
	foreach (cell, castNode(FuncExpr, function->fn_expr)->args)
		invariant |= is_invariant(lfirst(cell), query_of(function)) << foreach_current_index(cell);
	return invariant;
}
