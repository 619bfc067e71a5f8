#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "planner/expressions.h"
#include "planner/index_plan.h"
#include "planner/plan_tree.h"
#include "planner/shared_rows.h"
#include "planner/similarity_plan.h"

static bool
visit_list(List *plans, PlanVisitor visit, void *context)
{
	ListCell *cell;

	/* A subplan that was planned and then not used leaves a NULL. */
	foreach (cell, plans)
		if (lfirst(cell) != NULL && visit((Plan **) &lfirst(cell), context))
			return true;
	return false;
}

bool
is_foreign_node(const Plan *plan)
{
	const CustomScanMethods *methods =
		IsA(plan, CustomScan) ? ((const CustomScan *) plan)->methods : NULL;

	return methods != NULL && methods != &gpu_batch_methods &&
	       strcmp(methods->CustomName, PATTERN_JOIN_NAME) != 0 && methods != &index_count_methods &&
	       methods != &similarity_join_methods && methods != &nearest_methods &&
	       methods != &shared_rows_methods;
}

bool
is_heap_table(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine();

	table_close(table, NoLock);
	return is_heap;
}

bool
visit_children(Plan *plan, PlanVisitor visit, void *context)
{
	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Append:
			return visit_list(castNode(Append, plan)->appendplans, visit, context);
		case T_MergeAppend:
			return visit_list(castNode(MergeAppend, plan)->mergeplans, visit, context);
		case T_SubqueryScan:
			return visit(&castNode(SubqueryScan, plan)->subplan, context);
		case T_CustomScan:
			return (plan->lefttree != NULL && visit(&plan->lefttree, context)) ||
			       visit_list(castNode(CustomScan, plan)->custom_plans, visit, context);
		case T_ForeignScan:
			return false;
		default:
			return (plan->lefttree != NULL && visit(&plan->lefttree, context)) ||
			       (plan->righttree != NULL && visit(&plan->righttree, context));
	}
}

bool
can_split(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Agg:
			return ((const Agg *) plan)->aggstrategy != AGG_PLAIN;
		case T_Result:
			return plan->lefttree != NULL;
		case T_WindowAgg:
			/* A run condition reads the node's own target list. */
			return plan->qual == NIL && ((const WindowAgg *) plan)->runCondition == NIL;
		case T_BitmapHeapScan:
		case T_CteScan:
		case T_FunctionScan:
		case T_Group:
		case T_HashJoin:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_MergeJoin:
		case T_NestLoop:
		case T_SampleScan:
		case T_SeqScan:
		case T_SubqueryScan:
		case T_TidRangeScan:
		case T_ValuesScan:
			return true;
		default:
			return false;
	}
}

bool
shows_current_row(const Plan *plan)
{
	return IsA(plan, Append) || IsA(plan, Result) || IsA(plan, Limit) || IsA(plan, SubqueryScan);
}

typedef bool (*ExpressionTest)(Node *expression, void *context);

static bool
any_of(ExpressionTest test, void *context, void *first, void *second)
{
	return test(first, context) || test(second, context);
}

/* Tests what a node evaluates for its rows. */
static bool
any_expression(Plan *plan, ExpressionTest test, void *context)
{
	if (any_of(test, context, plan->qual, plan->targetlist))
		return true;
	switch (nodeTag(plan))
	{
		case T_BitmapHeapScan:
			return test((Node *) castNode(BitmapHeapScan, plan)->bitmapqualorig, context);
		case T_FunctionScan:
			return test((Node *) castNode(FunctionScan, plan)->functions, context);
		case T_HashJoin:
			return any_of(test, context, ((Join *) plan)->joinqual,
			              ((HashJoin *) plan)->hashclauses);
		case T_IndexOnlyScan:
			return test((Node *) castNode(IndexOnlyScan, plan)->indexqual, context);
		case T_IndexScan:
			return any_of(test, context, castNode(IndexScan, plan)->indexqualorig,
			              castNode(IndexScan, plan)->indexorderbyorig);
		case T_MergeJoin:
			return any_of(test, context, ((Join *) plan)->joinqual,
			              ((MergeJoin *) plan)->mergeclauses);
		case T_NestLoop:
			return test((Node *) ((Join *) plan)->joinqual, context);
		case T_Result:
			return test(castNode(Result, plan)->resconstantqual, context);
		case T_TableFuncScan:
			return test((Node *) castNode(TableFuncScan, plan)->tablefunc, context);
		case T_ValuesScan:
			return test((Node *) castNode(ValuesScan, plan)->values_lists, context);
		default:
			return false;
	}
}

static bool
visit_statement(PlannedStmt *statement, PlanVisitor visit, void *context)
{
	return visit(&statement->planTree, context) || visit_list(statement->subplans, visit, context);
}

static bool
has_calls(Plan **plan, void *unused)
{
	return any_expression(*plan, has_batch_call, *plan) || visit_children(*plan, has_calls, NULL);
}

bool
statement_has_calls(PlannedStmt *statement)
{
	return visit_statement(statement, has_calls, NULL);
}

static bool
expression_may_harm(Node *expression, void *statement)
{
	return !is_harmless(expression, ((PlannedStmt *) statement)->subplans != NIL);
}

static bool
is_equality(Node *condition, const Var *column)
{
	if (IsA(condition, OpExpr))
		return op_mergejoinable(((OpExpr *) condition)->opno, column->vartype);
	if (IsA(condition, ScalarArrayOpExpr))
		return op_mergejoinable(((ScalarArrayOpExpr *) condition)->opno, column->vartype);
	return IsA(condition, NullTest) && ((NullTest *) condition)->nulltesttype == IS_NULL;
}

/* A condition on a later column only skips entries, unless the columns before it are fixed. */
static bool
skips_entries(const List *index_conditions)
{
	int fixed = 0;
	ListCell *cell;

	foreach (cell, index_conditions)
	{
		const Var *column = linitial(pull_var_clause(lfirst(cell), 0));

		if (column->varattno > fixed + 1)
			return true;
		if (is_equality(lfirst(cell), column))
			fixed = column->varattno;
	}
	return false;
}

/*
 * One more row may take a join, or a bitmap that is yet to be built, any amount of work. A scan's
 * conditions may too, but that can be interrupted: see pipeline/pause.h.
 */
static bool
may_search_far(Plan **slot, void *is_appended) /* NOLINT(misc-no-recursion) */
{
	Plan *plan = *slot;

	switch (nodeTag(plan))
	{
		case T_SeqScan:
			return false;
		case T_BitmapHeapScan:
			return is_appended != NULL;
		case T_IndexOnlyScan:
			return skips_entries(castNode(IndexOnlyScan, plan)->indexqual);
		case T_IndexScan:
			return skips_entries(castNode(IndexScan, plan)->indexqual);
		case T_Append:
			return visit_children(plan, may_search_far, plan);
		case T_Result:
			return plan->qual != NIL || visit_children(plan, may_search_far, is_appended);
		default:
			return true;
	}
}

static bool
may_harm(Plan **plan, void *statement) /* NOLINT(misc-no-recursion) */
{
	return any_expression(*plan, expression_may_harm, statement) ||
	       (!IsA(*plan, BitmapHeapScan) && visit_children(*plan, may_harm, statement));
}

bool
plan_is_harmless(Plan *plan, const PlannedStmt *statement)
{
	return !may_search_far(&plan, NULL) && !may_harm(&plan, unconstify(PlannedStmt *, statement));
}

static bool
expression_is_volatile(Node *expression, void *unused)
{
	return contain_volatile_functions(expression);
}

/* Locking a row or changing it is an effect too. */
static bool
is_volatile(Plan **slot, void *statement) /* NOLINT(misc-no-recursion) */
{
	Plan *plan = *slot;
	List *subplans = ((PlannedStmt *) statement)->subplans;

	if (IsA(plan, LockRows) ||
	    (IsA(plan, ForeignScan) && castNode(ForeignScan, plan)->operation != CMD_SELECT) ||
	    (IsA(plan, CteScan) &&
	     IsA(list_nth(subplans, castNode(CteScan, plan)->ctePlanId - 1), ModifyTable)))
		return true;
	return any_expression(plan, expression_is_volatile, NULL) ||
	       visit_children(plan, is_volatile, statement);
}

/* Any subplan might be one that this plan runs. */
bool
plan_is_volatile(Plan *plan, const PlannedStmt *statement)
{
	void *context = unconstify(PlannedStmt *, statement);

	return is_volatile(&plan, context) || visit_list(statement->subplans, is_volatile, context);
}

/* Unlike the other walks, this one must see every node. */
static bool
pass_node_ids(Plan **slot, void *next)
{
	Plan *plan = *slot;

	*(int *) next = Max(*(int *) next, plan->plan_node_id + 1);
	if (IsA(plan, BitmapAnd))
		return visit_list(castNode(BitmapAnd, plan)->bitmapplans, pass_node_ids, next);
	if (IsA(plan, BitmapOr))
		return visit_list(castNode(BitmapOr, plan)->bitmapplans, pass_node_ids, next);
	if (IsA(plan, ForeignScan) && plan->lefttree != NULL)
		return pass_node_ids(&plan->lefttree, next);
	return visit_children(plan, pass_node_ids, next);
}

int
next_node_id(PlannedStmt *statement)
{
	int next = 0;

	visit_statement(statement, pass_node_ids, &next);
	return next;
}
