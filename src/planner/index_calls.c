#include "compat.h"

#include "access/stratnum.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/batch_plan.h"
#include "planner/index_calls.h"
#include "planner/index_plan.h"

static bool
is_same_for_all_rows(PlannerInfo *root, IndexOptInfo *index, Node *expression)
{
	return is_pseudo_constant_for_index(root, expression, index) && !contain_subplans(expression) &&
	       !contain_agg_clause(expression) && !contain_window_function(expression) &&
	       !expression_returns_set(expression);
}

static bool
find_indexed_text(PlannerInfo *root, IndexOptInfo *index, IndexCall *call)
{
	ListCell *cell;

	foreach (cell, call->shape.args)
	{
		int i = foreach_current_index(cell);

		if (call->text < 0 && i < call->shape.function->text_count &&
		    match_index_to_operand(lfirst(cell), 0, index))
			call->text = i;
		else if (!is_same_for_all_rows(root, index, lfirst(cell)))
			return false;
	}
	return call->text >= 0;
}

/* Unless it is negated, a function with planner support of its own goes by the operator class. */
bool
is_index_call(PlannerInfo *root, IndexOptInfo *index, Node *expression, IndexCall *call)
{
	*call = (IndexCall){expression, .text = -1};
	return is_batch_call(expression, &call->shape) && call->shape.function->yield != YIELD_OTHER &&
	       (call->shape.function->support == NULL || call->shape.negated) &&
	       !expression_returns_set(expression) && find_indexed_text(root, index, call);
}

typedef struct Collecting
{
	PlannerInfo *root;
	IndexOptInfo *index;
	List *calls;
} Collecting;

/* Under CASE or OR, a call may never be reached, and the index must not raise its errors. */
static bool
is_unguarded(Node *node)
{
	return evaluates_all_arguments(node) || IsA(node, SubscriptingRef) ||
	       (IsA(node, Aggref) && castNode(Aggref, node)->aggfilter == NULL);
}

static bool
collect(Node *node, void *context) /* NOLINT(misc-no-recursion) */
{
	Collecting *collecting = context;
	IndexCall call;

	if (node == NULL || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
		return false;
	if (IsA(node, RestrictInfo))
		return collect((Node *) castNode(RestrictInfo, node)->clause, context);
	if (is_index_call(collecting->root, collecting->index, node, &call))
		collecting->calls = list_append_unique(collecting->calls, node);
	return is_unguarded(node) && expression_tree_walker(node, collect, context);
}

List *
index_calls_in(PlannerInfo *root, IndexOptInfo *index, Node *expression)
{
	Collecting collecting = {root, index};

	collect(expression, &collecting);
	return collecting.calls;
}

Oid
family_of_numbers(Oid type)
{
	if (type == FLOAT8OID)
		return get_opclass_family(FLOAT8_BTREE_OPS_OID);
	return type == INT4OID ? INTEGER_BTREE_FAM_OID : InvalidOid;
}

Expr *
bound_on_call(Node *condition, const Node *call, StrategyNumber *strategy)
{
	const OpExpr *comparison = (const OpExpr *) condition;

	if (!is_opclause(condition) || list_length(comparison->args) != 2)
		return NULL;
	*strategy = get_op_opfamily_strategy(comparison->opno, family_of_numbers(exprType(call)));
	if (*strategy == InvalidStrategy)
		return NULL;
	if (equal(linitial(comparison->args), call))
		return lsecond(comparison->args);
	*strategy = BTMaxStrategyNumber + 1 - *strategy;
	return equal(lsecond(comparison->args), call) ? linitial(comparison->args) : NULL;
}

static bool
may_fail_on_integers(Oid function, void *unused)
{
	switch (function)
	{
		case F_ARRAY_EQ:
		case F_ARRAY_NE:
		case F_ARRAYCONTAINED:
		case F_ARRAYCONTAINS:
		case F_ARRAYOVERLAP:
		case F_ARRAY_LENGTH:
		case F_ARRAY_UPPER:
		case F_CARDINALITY:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

/* Whether working an expression out is a risk, even with a constant in place of the call. */
static bool
is_beyond_folding(Node *node, void *call) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || equal(node, call))
		return false;
	if (IsA(node, Const))
		return exprType(node) != INT4OID && exprType(node) != INT8OID &&
		       exprType(node) != INT4ARRAYOID && exprType(node) != BOOLOID;
	if (!IsA(node, List) && !IsA(node, BoolExpr) && !IsA(node, NullTest) && !IsA(node, OpExpr) &&
	    !IsA(node, FuncExpr) && !IsA(node, ScalarArrayOpExpr) && !IsA(node, SubscriptingRef))
		return true;
	return check_functions_in_node(node, may_fail_on_integers, NULL) ||
	       expression_tree_walker(node, is_beyond_folding, call);
}

typedef struct Substitution
{
	const Node *call;
	Const *value;
} Substitution;

static Node *
substitute(Node *node, void *context) /* NOLINT(misc-no-recursion) */
{
	const Substitution *substitution = context;

	if (equal(node, substitution->call))
		return (Node *) substitution->value;
	return expression_tree_mutator(node, substitute, context);
}

/* Whether an expression is NULL wherever the call is. */
static bool
needs_value(Node *node, void *call) /* NOLINT(misc-no-recursion) */
{
	if (equal(node, call))
		return true;
	if (IsA(node, SubscriptingRef))
		return castNode(SubscriptingRef, node)->refassgnexpr == NULL &&
		       needs_value((Node *) castNode(SubscriptingRef, node)->refexpr, call);
	return (IsA(node, List) || IsA(node, RelabelType) || IsA(node, CoerceViaIO) ||
	        (IsA(node, OpExpr) && op_strict(castNode(OpExpr, node)->opno)) ||
	        (IsA(node, FuncExpr) && func_strict(castNode(FuncExpr, node)->funcid))) &&
	       expression_tree_walker(node, needs_value, call);
}

static bool
drops_null(Node *condition, Node *call)
{
	const NullTest *test = (const NullTest *) condition;
	const ScalarArrayOpExpr *any = (const ScalarArrayOpExpr *) condition;

	/* NULL = ANY of an empty array is false and not NULL, so it counts only as a whole condition.
	 */
	if (IsA(condition, ScalarArrayOpExpr))
		return any->useOr && op_strict(any->opno) && needs_value((Node *) any->args, call);
	return needs_value(IsA(condition, NullTest) && test->nulltesttype == IS_NOT_NULL
	                       ? (Node *) test->arg
	                       : condition,
	                   call);
}

/* Whether a condition on a list, such as cardinality(list) > 0, fails for the empty one or NULL. */
static bool
drops_list(Node *condition, const IndexCall *call, bool is_null)
{
	const BatchFunction *function = call->shape.function;

	if (function->may_give_null)
		return drops_null(condition, call->expression);
	if (is_beyond_folding(condition, call->expression) ||
	    (function->cut_text != NULL && exprType(call->expression) != INT4OID))
		return false;

	/* With no offsets, a count or a position is 0. */
	Datum empty = is_null || function->cut_text != NULL
	                  ? (Datum) 0
	                  : function->result_of_list(NULL, (RowList){0});
	Oid type = exprType(call->expression);
	Const *value =
		makeConst(type, -1, InvalidOid, get_typlen(type), empty, is_null, get_typbyval(type));
	Node *folded = eval_const_expressions(
		NULL, substitute(condition, &(Substitution){call->expression, value}));

	return IsA(folded, Const) &&
	       (((Const *) folded)->constisnull || !DatumGetBool(((Const *) folded)->constvalue));
}

static bool
is_applied(PlannerInfo *root, IndexOptInfo *index, const IndexCall *call, Node *condition)
{
	StrategyNumber strategy;
	Expr *bound;

	switch (call->shape.function->yield)
	{
		case YIELD_VERDICT:
			return equal(condition, call->expression);
		case YIELD_LIST:
			return drops_list(condition, call, false);
		default:
			bound = bound_on_call(condition, call->expression, &strategy);
			return bound != NULL && is_same_for_all_rows(root, index, (Node *) bound);
	}
}

List *
conditions_applied(PlannerInfo *root, IndexOptInfo *index, const IndexCall *call, List *conditions)
{
	List *applied = NIL;
	ListCell *cell;

	foreach (cell, conditions)
		if (is_applied(root, index, call, (Node *) lfirst_node(RestrictInfo, cell)->clause))
			applied = lappend(applied, lfirst(cell));
	return applied;
}

/* The operator class serves these even if gpugrep.enable_operators is off. */
static bool
is_of_class(const IndexOptInfo *index, const Node *condition)
{
	const ScalarArrayOpExpr *any = (const ScalarArrayOpExpr *) condition;

	if (IsA(condition, ScalarArrayOpExpr))
		return any->useOr && op_in_opfamily(any->opno, index->opfamily[0]);
	return is_opclause(condition) &&
	       op_in_opfamily(((const OpExpr *) condition)->opno, index->opfamily[0]);
}

bool
index_settles(PlannerInfo *root, IndexOptInfo *index, Node *condition, IndexCall *call)
{
	bool with_operators = gpugrep_enable_operators || is_of_class(index, condition);
	StrategyNumber strategy;
	ListCell *cell;

	*call = (IndexCall){condition, .text = -1};
	if (find_call_shape(condition, with_operators, &call->shape))
		return call->shape.function->yield == YIELD_VERDICT && find_indexed_text(root, index, call);
	foreach (cell, index_calls_in(root, index, condition))
	{
		Expr *bound = bound_on_call(condition, lfirst(cell), &strategy);

		if (bound != NULL && is_fixed((Node *) bound) &&
		    is_index_call(root, index, lfirst(cell), call) &&
		    call->shape.function->yield == YIELD_NUMBER)
			return true;
	}
	return false;
}

/* ALL of no patterns is true even of a NULL. */
static bool
may_be_vacuous(const IndexCall *call)
{
	const Const *array = llast(call->shape.args);

	if (!IsA(call->expression, ScalarArrayOpExpr) ||
	    castNode(ScalarArrayOpExpr, call->expression)->useOr)
		return false;
	return !IsA(array, Const) ||
	       (!array->constisnull && ARR_NDIM(DatumGetArrayTypeP(array->constvalue)) == 0);
}

bool
conditions_drop_nulls(const IndexCall *call, List *applied)
{
	ListCell *cell;

	if (may_be_vacuous(call))
		return false;
	foreach (cell, applied)
		if (call->shape.function->yield != YIELD_LIST ||
		    drops_list((Node *) lfirst_node(RestrictInfo, cell)->clause, call, true))
			return true;
	return false;
}
