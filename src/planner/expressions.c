#include "compat.h"

#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "distance/sql/measures.h"
#include "planner/expressions.h"
#include "planner/batch_plan.h"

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

bool
is_input(const Node *node)
{
	return IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc);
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

bool
is_fixed(Node *expression)
{
	return !reads_row(expression, NULL) && !contain_volatile_functions(expression) &&
	       !expression_returns_set(expression);
}

bool
evaluates_all_arguments(Node *node)
{
	return IsA(node, List) || IsA(node, TargetEntry) || IsA(node, FuncExpr) || IsA(node, OpExpr) ||
	       IsA(node, ScalarArrayOpExpr) || IsA(node, RelabelType) || IsA(node, CoerceViaIO) ||
	       IsA(node, FieldSelect) || IsA(node, NullTest) || IsA(node, BooleanTest) ||
	       IsA(node, ArrayExpr) || IsA(node, RowExpr) || IsA(node, MinMaxExpr) ||
	       IsA(node, NullIfExpr) || IsA(node, DistinctExpr) || is_notclause(node);
}

static bool
is_operator_call(Oid function, Quantifier quantifier, CallShape *shape)
{
	shape->function = batch_operator_of(function, quantifier, &shape->negated);
	return shape->function != NULL;
}

static bool
is_levenshtein_call(Oid function, CallShape *shape)
{
	if (is_fuzzystrmatch_call(function, &shape->args))
		shape->function = &fuzzystrmatch_function;
	return shape->function != NULL;
}

static bool
is_field_call(const FieldSelect *field, CallShape *shape)
{
	const FuncExpr *call = (FuncExpr *) field->arg;
	const BatchFunction *whole =
		field->fieldnum == 1 && IsA(call, FuncExpr) ? batch_function_of(call->funcid) : NULL;

	if (whole == NULL || whole->first_field == NULL)
		return false;
	*shape = (CallShape){whole->first_field, call->args, call->inputcollid};
	return true;
}

bool
find_call_shape(Node *expression, bool with_operators, CallShape *shape)
{
	if (IsA(expression, FieldSelect))
		return is_field_call((FieldSelect *) expression, shape);
	if (IsA(expression, FuncExpr))
	{
		const FuncExpr *call = (FuncExpr *) expression;

		*shape = (CallShape){batch_function_of(call->funcid), call->args, call->inputcollid};
		return shape->function != NULL ||
		       (with_operators && (is_operator_call(call->funcid, QUANTIFIER_NONE, shape) ||
		                           is_levenshtein_call(call->funcid, shape)));
	}
	if (!with_operators)
		return false;
	if (IsA(expression, OpExpr))
	{
		const OpExpr *call = (OpExpr *) expression;

		*shape = (CallShape){NULL, call->args, call->inputcollid};
		return is_operator_call(call->opfuncid, QUANTIFIER_NONE, shape);
	}
	if (IsA(expression, ScalarArrayOpExpr))
	{
		const ScalarArrayOpExpr *call = (ScalarArrayOpExpr *) expression;

		*shape = (CallShape){NULL, call->args, call->inputcollid};
		return is_operator_call(call->opfuncid, call->useOr ? QUANTIFIER_ANY : QUANTIFIER_ALL,
		                        shape);
	}
	return false;
}

bool
is_batch_call(Node *expression, CallShape *shape)
{
	return find_call_shape(expression, gpugrep_enable_operators, shape);
}

bool
has_batch_call(Node *expression, void *plan) /* NOLINT(misc-no-recursion) */
{
	CallShape shape;

	if (expression == NULL)
		return false;
	if (is_batch_call(expression, &shape) &&
	    (plan == NULL || ((Plan *) plan)->total_cost >= shape.function->least_node_cost))
		return true;
	return expression_tree_walker(expression, has_batch_call, plan);
}

/* Spares upper(x) LIKE ... from computing its text. */
static void
look_through(CallShape *shape)
{
	const FuncExpr *text = linitial(shape->args);

	if (shape->function->through == NULL || !IsA(text, FuncExpr) ||
	    text->inputcollid != shape->collation || shape->function->through(text->funcid) == NULL)
		return;
	shape->function = shape->function->through(text->funcid);
	shape->args = lcons(linitial(text->args), list_copy_tail(shape->args, 1));
}

bool
is_row_call(Node *expression, CallShape *shape)
{
	bool varies = false;
	ListCell *cell;

	if (!is_batch_call(expression, shape))
		return false;
	look_through(shape);
	foreach (cell, shape->args)
		if (!is_fixed(lfirst(cell)))
		{
			if (foreach_current_index(cell) >= shape->function->text_count)
				return false;
			varies = true;
		}
	return varies;
}

bool
is_column_call(Node *expression)
{
	CallShape shape;
	ListCell *cell;

	if (!is_row_call(expression, &shape))
		return false;
	foreach (cell, shape.args)
		if (column_of(lfirst(cell)) == NULL && !is_fixed(lfirst(cell)))
			return false;
	return true;
}

/*
 * A leakproof function raises no error that depends on its arguments. Nor do these others, short
 * of running out of memory, and they are how people usually get at their text.
 */
static bool
function_may_fail(Oid function, void *unused)
{
	switch (function)
	{
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_JSONB_ARRAY_ELEMENT:
		case F_JSONB_ARRAY_ELEMENT_TEXT:
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_BTRIM_TEXT:
		case F_LTRIM_TEXT:
		case F_RTRIM_TEXT:
		case F_TEXT_BPCHAR:
		case F_TEXTCAT:
		case F_LEFT:
		case F_RIGHT:
		case F_LENGTH_TEXT:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

static bool
is_collatable(Node *argument, void *unused)
{
	return argument != NULL &&
	       (IsA(argument, List) ? expression_tree_walker(argument, is_collatable, NULL)
	                            : type_is_collatable(exprType(argument)));
}

/* Even = fails where its arguments' collations conflict, and ^@ under a nondeterministic one. */
static bool
may_reject_collation(Node *node)
{
	if (!IsA(node, FuncExpr) && !IsA(node, OpExpr) && !IsA(node, DistinctExpr) &&
	    !IsA(node, NullIfExpr) && !IsA(node, ScalarArrayOpExpr))
		return false;

	Oid collation = exprInputCollation(node);

	if (!OidIsValid(collation))
		return expression_tree_walker(node, is_collatable, NULL);
	return collation != DEFAULT_COLLATION_OID && !get_collation_isdeterministic(collation);
}

typedef struct Risk
{
	bool has_subplans;

	/*
	 * Unless AND or OR guards it, a fixed part of a condition fails at the first row to be tested,
	 * before any has been returned: just as without batching.
	 */
	bool fixed_is_safe;
} Risk;

static bool
may_fail(Node *node, void *context) /* NOLINT(misc-no-recursion) */
{
	const Risk *risk = context;

	if (node == NULL || (risk->fixed_is_safe && is_fixed(node)))
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_Const:
		case T_CaseTestExpr:
		case T_SQLValueFunction:
			return false;
		case T_Param:
			/* Reading it may run a subquery. */
			return castNode(Param, node)->paramkind != PARAM_EXTERN && risk->has_subplans;
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
			return expression_tree_walker(node, may_fail, &(Risk){risk->has_subplans});
		case T_List:
		case T_TargetEntry:
		case T_RelabelType:
		case T_NullTest:
		case T_BooleanTest:
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			return check_functions_in_node(node, function_may_fail, NULL) ||
			       may_reject_collation(node) || expression_tree_walker(node, may_fail, context);
		default:
			return true;
	}
}

bool
is_harmless(Node *expression, bool has_subplans)
{
	return !may_fail(expression, &(Risk){has_subplans}) && !contain_volatile_functions(expression);
}

static bool
is_arithmetic(const OpExpr *operation)
{
	return operation->opfuncid < FirstGenbkiObjectId &&
	       get_typbyval(exprType(linitial(operation->args))) &&
	       get_typbyval(exprType(llast(operation->args)));
}

static bool
takes_work(Node *node, void *unused) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || IsA(node, Var) || IsA(node, Const) || IsA(node, Param))
		return false;
	if (IsA(node, List) || IsA(node, BoolExpr) || IsA(node, NullTest) || IsA(node, RelabelType) ||
	    (IsA(node, OpExpr) && is_arithmetic((OpExpr *) node)))
		return expression_tree_walker(node, takes_work, NULL);
	return true;
}

bool
is_trivial(Node *expression)
{
	return !takes_work(expression, NULL);
}

bool
is_harmless_condition(Node *condition, bool has_subplans)
{
	return !may_fail(condition, &(Risk){has_subplans, true}) &&
	       !contain_volatile_functions(condition);
}
