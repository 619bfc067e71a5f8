#include "compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "executor/expressions.h"

Var *
column_of(Node *expression)
{
	while (IsA(expression, RelabelType))
		expression = (Node *) castNode(RelabelType, expression)->arg;
	if (!IsA(expression, Var))
		return NULL;

	Var *var = (Var *) expression;

	return var->varattno > 0 && var->varlevelsup == 0 ? var : NULL;
}

/* `in_case` is not NULL under the CASE that a CaseTestExpr takes its value from. */
static bool
reads_row(Node *node, void *in_case) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_PlaceHolderVar:
		case T_Aggref:
		case T_GroupingFunc:
		case T_WindowFunc:
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return true;
		case T_CaseTestExpr:
			return in_case == NULL;
		case T_CaseExpr:
			return expression_tree_walker(node, reads_row,
			                              castNode(CaseExpr, node)->arg != NULL ? node : in_case);
		default:
			return expression_tree_walker(node, reads_row, in_case);
	}
}

static bool
is_fixed(Node *expression)
{
	return !reads_row(expression, NULL) && !contain_volatile_functions(expression) &&
	       !expression_returns_set(expression);
}

const Kernel *
batchable_kernel(Node *expression)
{
	if (!IsA(expression, FuncExpr))
		return NULL;

	FuncExpr *call = (FuncExpr *) expression;
	const Kernel *kernel = kernel_of_function(call->funcid);
	bool has_column = false;
	ListCell *cell;

	if (kernel == NULL || call->funcretset)
		return NULL;
	foreach (cell, call->args)
		if (foreach_current_index(cell) < kernel->text_count && column_of(lfirst(cell)) != NULL)
			has_column = true;
		else if (!is_fixed(lfirst(cell)))
			return NULL;
	return has_column ? kernel : NULL;
}

static bool
collect_calls(Node *node, void *calls) /* NOLINT(misc-no-recursion) */
{
	/* A subplan's test sees parameters that change within one row. */
	if (node == NULL || IsA(node, SubPlan))
		return false;
	if (batchable_kernel(node) == NULL)
		return expression_tree_walker(node, collect_calls, calls);
	*(List **) calls = list_append_unique(*(List **) calls, node);
	return false;
}

List *
batchable_calls(Node *expression)
{
	List *calls = NIL;

	collect_calls(expression, &calls);
	return calls;
}

static bool
is_not_leakproof(Oid function, void *unused)
{
	return !get_func_leakproof(function);
}

/*
 * A leakproof function raises no error that depends on its arguments. A fixed expression may fail,
 * but unless it is `guarded` by AND or OR, it does so at the first row to be tested, before any
 * has been returned: just as without batching.
 */
static bool
may_fail_later(Node *node, void *guarded) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || (guarded == NULL && is_fixed(node)))
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_Const:
		case T_SQLValueFunction:
			return false;
		case T_Param:
			return castNode(Param, node)->paramkind != PARAM_EXTERN;
		case T_BoolExpr:
			return expression_tree_walker(node, may_fail_later, node);
		case T_List:
		case T_RelabelType:
		case T_NullTest:
		case T_BooleanTest:
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_ScalarArrayOpExpr:
			return check_functions_in_node(node, is_not_leakproof, NULL) ||
			       expression_tree_walker(node, may_fail_later, guarded);
		default:
			return true;
	}
}

bool
is_harmless_ahead(Node *condition)
{
	return !contain_volatile_functions(condition) && !may_fail_later(condition, NULL);
}
