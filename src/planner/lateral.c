/*
 * Has a nested loop's outer plan run the calls of a lateral function scan. That scan still makes
 * each call, and finds the answer waiting: see Offer in call_site.h. The same goes for a set in a
 * select list.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "planner/guards.h"
#include "planner/placement.h"

static Node *
from_outer_row(Node *node, void *loop) /* NOLINT(misc-no-recursion) */
{
	ListCell *cell;

	if (node != NULL && IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC)
		foreach (cell, ((NestLoop *) loop)->nestParams)
			if (lfirst_node(NestLoopParam, cell)->paramno == castNode(Param, node)->paramid)
				return (Node *) lfirst_node(NestLoopParam, cell)->paramval;
	return expression_tree_mutator(node, from_outer_row, loop);
}

/* Has the outer plan compute a text, which the loop then passes in as it does a column. */
static Node *
as_loop_parameter(Placing *placing, NestLoop *loop, Node *text)
{
	PlannedStmt *statement = placing->rewriting.statement;
	NestLoopParam *passing = makeNode(NestLoopParam);
	Param *parameter = makeNode(Param);

	passing->paramno = list_length(statement->paramExecTypes);
	passing->paramval = hand_down(placing, &loop->join.plan.lefttree, text, false);
	loop->nestParams = lappend(loop->nestParams, passing);
	statement->paramExecTypes = lappend_oid(list_copy(statement->paramExecTypes), exprType(text));
	parameter->paramkind = PARAM_EXEC;
	parameter->paramid = passing->paramno;
	parameter->paramtype = exprType(text);
	parameter->paramtypmod = exprTypmod(text);
	parameter->paramcollid = exprCollation(text);
	parameter->location = -1;
	return (Node *) parameter;
}

/* The new parameters change only when the old ones do, which is what makes the scan run again. */
static void
pass_computed_texts(Placing *placing, NestLoop *loop, FuncExpr *call, Demand demand)
{
	bool has_subplans = placing->rewriting.statement->subplans != NIL;
	Node *seen = from_outer_row((Node *) call, loop);
	List *reaches = find_reaches(NIL, list_make1(seen), demand != DEMAND_SOME, has_subplans);
	const Reach *reach = reaches != NIL ? linitial(reaches) : NULL;
	ListCell *cell;

	if (reach == NULL || reach->call != seen ||
	    list_length(loop->join.plan.lefttree->targetlist) > MaxTupleAttributeNumber - MAX_COLUMNS)
		return;
	foreach (cell, call->args)
	{
		Node *text = from_outer_row(lfirst(cell), loop);

		if (list_member(reach->computed, text))
			lfirst(cell) = as_loop_parameter(placing, loop, text);
	}
}

/* Whether an expression over a plan's output could be one more of its columns. */
static bool
can_hand_down(Node *expression, const Plan *plan)
{
	return !contain_volatile_functions(expression) && !contain_subplans(expression) &&
	       list_length(plan->targetlist) < MaxTupleAttributeNumber - 1;
}

/* For another function's argument, as in unnest(regexp_split_to_array(line, ' ')). */
static void
pass_batched_arguments(Placing *placing, NestLoop *loop, FuncExpr *call)
{
	ListCell *cell;

	foreach (cell, call->args)
	{
		Node *argument = from_outer_row(lfirst(cell), loop);

		if (has_row_call(argument) && can_hand_down(argument, loop->join.plan.lefttree))
			lfirst(cell) = as_loop_parameter(placing, loop, argument);
	}
}

void
offer_lateral_calls(Placing *placing, Plan *loop, Demand demand)
{
	Plan *inner = IsA(loop->righttree, Memoize) ? loop->righttree->lefttree : loop->righttree;
	List *calls = NIL;
	ListCell *cell;

	foreach (cell, IsA(inner, FunctionScan) ? castNode(FunctionScan, inner)->functions : NIL)
	{
		Node *call = lfirst_node(RangeTblFunction, cell)->funcexpr;
		CallShape shape;

		/* A cache may spare the scan, and a subquery of its own may change with each run. */
		bool can_pass = inner == loop->righttree && inner->initPlan == NIL;

		if (!IsA(call, FuncExpr))
			continue;
		if (!is_batch_call(call, &shape) || shape.function->entry == NULL)
		{
			if (can_pass && demand != DEMAND_SOME)
				pass_batched_arguments(placing, (NestLoop *) loop, (FuncExpr *) call);
			continue;
		}
		if (can_pass)
			pass_computed_texts(placing, (NestLoop *) loop, (FuncExpr *) call, demand);
		calls = lappend(calls, from_outer_row(call, loop));
	}
	foreach (cell, calls)
		if (is_column_call(lfirst(cell)))
			hand_down(placing, &loop->lefttree, lfirst(cell), true);
}

/* The node evaluates each set's arguments, and its other outputs, for every row of its input. */
void
offer_set_calls(Placing *placing, Plan *projection)
{
	List *calls = NIL;
	ListCell *cell;

	foreach (cell, projection->targetlist)
	{
		Node *output = (Node *) lfirst_node(TargetEntry, cell)->expr;
		Node **part = (Node **) &lfirst_node(TargetEntry, cell)->expr;
		bool is_set = expression_returns_set(output);
		CallShape shape;
		bool is_ours = is_set && is_row_call(output, &shape) && shape.function->cut_text != NULL;

		if (is_set && (!IsA(output, FuncExpr) || castNode(FuncExpr, output)->args == NIL))
			continue;
		if (is_set)
			part = (Node **) &linitial(castNode(FuncExpr, output)->args);
		if ((is_ours ? column_of(*part) == NULL : has_row_call(*part)) &&
		    can_hand_down(*part, projection->lefttree))
			*part = (Node *) hand_down(placing, &projection->lefttree, *part, false);
		if (is_ours && is_column_call(output))
			calls = lappend(calls, output);
	}
	foreach (cell, calls)
		hand_down(placing, &projection->lefttree, lfirst(cell), true);
}
