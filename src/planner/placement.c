/*
 * Walks a plan and applies the rule in split.c to each node. Two kinds of node call functions on
 * their input rather than their output: an aggregate in its arguments, and a nested loop through a
 * lateral function scan. Those calls are first handed down to the node that makes that input.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "planner/demand.h"
#include "planner/expressions.h"
#include "planner/guards.h"
#include "planner/index_plan.h"
#include "planner/placement.h"
#include "planner/plan_tree.h"
#include "planner/similarity_plan.h"

typedef struct Visit
{
	Placing *placing;
	Plan *parent; /* NULL at the top */
	Place place;  /* the parent's */
} Visit;

static bool
reads_computed_column(Node *node, void *plan) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_walker(node, reads_computed_column, plan);

	const TargetEntry *column = list_nth(((Plan *) plan)->targetlist, ((Var *) node)->varattno - 1);

	return column_of((Node *) column->expr) == NULL;
}

static Node *
in_terms_of_input(Node *node, void *plan) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, in_terms_of_input, plan);
	return (Node *) list_nth_node(TargetEntry, ((Plan *) plan)->targetlist,
	                              ((Var *) node)->varattno - 1)
	    ->expr;
}

static Plan *
projection_over(Placing *placing, Plan *plan)
{
	Plan *projection = (Plan *) makeNode(Result);
	ListCell *cell;

	foreach (cell, plan->targetlist)
	{
		TargetEntry *column = flatCopyTargetEntry(lfirst(cell));

		column->expr = (Expr *) makeVarFromTargetEntry(OUTER_VAR, column);
		projection->targetlist = lappend(projection->targetlist, column);
	}
	stack_on(&placing->rewriting, projection, plan);
	return projection;
}

/* The expression as a similarity join would compute it, if that knows all its calls; or NULL. */
static Node *
as_join_column(Node *expression, Plan *plan)
{
	if (!IsA(plan, CustomScan) || ((CustomScan *) plan)->methods != &similarity_join_methods ||
	    reads_computed_column(expression, plan))
		return NULL;
	expression = with_pair_value(in_terms_of_input(expression, plan), (CustomScan *) plan);
	return has_batch_call(expression, NULL) ? NULL : expression;
}

Var *
hand_down(Placing *placing, Plan **slot, Node *expression,
          bool as_offer) /* NOLINT(misc-no-recursion) */
{
	AttrNumber number = (AttrNumber) (list_length((*slot)->targetlist) + 1);
	Var *column = makeVar(OUTER_VAR, number, exprType(expression), exprTypmod(expression),
	                      exprCollation(expression), 0);
	Node *known = as_offer ? NULL : as_join_column(expression, *slot);
	ListCell *cell;

	if (known != NULL)
		expression = known;
	else if (IsA(*slot, Append) && castNode(Append, *slot)->nasyncplans == 0)
	{
		foreach (cell, castNode(Append, *slot)->appendplans)
			hand_down(placing, (Plan **) &lfirst(cell), expression, as_offer);
		expression = (Node *) column;
	}
	else
	{
		bool searches_index =
			IsA(*slot, CustomScan) && ((CustomScan *) *slot)->methods == &index_scan_methods;

		if (!(can_split(*slot) || (searches_index && !as_offer)) ||
		    reads_computed_column(expression, *slot))
			*slot = projection_over(placing, *slot);
		expression = in_terms_of_input(expression, *slot);
	}

	if (as_offer)
	{
		placing->offering = lappend(placing->offering, *slot);
		placing->offers = lappend(placing->offers, expression);
	}
	else
		(*slot)->targetlist =
			lappend((*slot)->targetlist, makeTargetEntry((Expr *) expression, number, NULL, true));
	return column;
}

typedef struct Hoisting
{
	Placing *placing;
	Plan *aggregate;
	Demand demand;     /* on its input */
	List *expressions; /* side by side with the columns that they became */
	List *columns;
} Hoisting;

/*
 * A sorted aggregate reads one row past each group before it evaluates anything on it. If the
 * client may stop there, only a bare search can move, since its errors do not depend on the row.
 */
static bool
can_hoist(const Hoisting *hoisting, Node *expression)
{
	bool is_search = exprType(expression) == BOOLOID && is_column_call(expression);

	return (hoisting->demand == DEMAND_ALL ||
	        (hoisting->demand == DEMAND_AS_CLIENT && is_search)) &&
	       !contain_volatile_functions(expression) && !contain_subplans(expression) &&
	       list_length(hoisting->expressions) < MAX_CALLS &&
	       list_length(hoisting->aggregate->lefttree->targetlist) < MaxTupleAttributeNumber - 1;
}

static Expr *
hoist(Hoisting *hoisting, Node *moved)
{
	ListCell *expression;
	ListCell *column;

	forboth (expression, hoisting->expressions, column, hoisting->columns)
		if (equal(lfirst(expression), moved))
			return lfirst(column);
	hoisting->expressions = lappend(hoisting->expressions, moved);
	hoisting->columns =
		lappend(hoisting->columns,
	            hand_down(hoisting->placing, &hoisting->aggregate->lefttree, moved, false));
	return llast(hoisting->columns);
}

static Node *
guarded_by(Expr *filter, Expr *argument)
{
	if (filter == NULL)
		return (Node *) argument;

	CaseExpr *guarded = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = filter;
	when->result = argument;
	guarded->casetype = exprType((Node *) argument);
	guarded->casecollid = exprCollation((Node *) argument);
	guarded->args = list_make1(when);
	guarded->defresult = (Expr *) makeNullConst(guarded->casetype, -1, guarded->casecollid);
	return (Node *) guarded;
}

bool
has_row_call(void *expression)
{
	return find_reaches(NIL, list_make1(expression), true, false) != NIL;
}

/* Whether a FILTER may be evaluated both for itself and as the guard of an argument. */
static bool
can_repeat(Node *filter)
{
	return is_trivial(filter) || is_harmless(filter, false) || is_column_call(filter);
}

/* An argument moves whole, guarded by its FILTER, so that it fails only where it would have. */
static bool
hoist_arguments(Node *node, void *hoisting) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_walker(node, hoist_arguments, hoisting);

	Aggref *call = (Aggref *) node;
	ListCell *cell;

	foreach (cell, call->args)
	{
		TargetEntry *argument = lfirst(cell);

		if (!has_row_call(argument->expr) ||
		    !can_hoist(hoisting, guarded_by(call->aggfilter, argument->expr)))
			continue;
		if (!can_repeat((Node *) call->aggfilter))
			call->aggfilter = hoist(hoisting, (Node *) call->aggfilter);
		argument->expr = hoist(hoisting, guarded_by(call->aggfilter, argument->expr));
	}
	if (has_row_call(call->aggfilter) && can_hoist(hoisting, (Node *) call->aggfilter))
		call->aggfilter = hoist(hoisting, (Node *) call->aggfilter);
	return false;
}

/* Under count(*), a scan is still given all its table's columns, as that saves it a projection. */
static void
drop_unread_columns(Plan *aggregate)
{
	Plan *scan = aggregate->lefttree;

	if (castNode(Agg, aggregate)->aggstrategy == AGG_PLAIN && IsA(scan, SeqScan) &&
	    has_batch_call((Node *) scan->qual, scan) &&
	    !contain_var_clause((Node *) list_make2(aggregate->targetlist, aggregate->qual)) &&
	    !contain_volatile_functions((Node *) scan->targetlist))
		scan->targetlist = NIL;
}

static List *
offers_of(const Placing *placing, const Plan *plan)
{
	List *offers = NIL;
	ListCell *offering;
	ListCell *offer;

	forboth (offering, placing->offering, offer, placing->offers)
		if (lfirst(offering) == plan)
			offers = lappend(offers, lfirst(offer));
	return offers;
}

/* A merge join marks and restores its inner plan, which only these nodes keep to themselves. */
static bool
is_marked(const Plan *plan, const Plan *parent)
{
	return IsA(parent, MergeJoin) && plan == parent->righttree && !IsA(plan, Sort) &&
	       !IsA(plan, Material) && !((const MergeJoin *) parent)->skip_mark_restore;
}

static void
hand_down_calls(Placing *placing, Plan *plan, Demand demand)
{
	if (IsA(plan, Agg))
		hoist_arguments((Node *) list_make2(plan->targetlist, plan->qual),
		                &(Hoisting){placing, plan, demand_on(plan->lefttree, plan, demand)});
	if (IsA(plan, Agg))
		drop_unread_columns(plan);
	if (IsA(plan, NestLoop))
		offer_lateral_calls(placing, plan, demand);
	if (IsA(plan, ProjectSet))
		offer_set_calls(placing, plan);
}

static bool
place_in(Plan **slot, void *context) /* NOLINT(misc-no-recursion) */
{
	const Visit *from = context;
	Placing *placing = from->placing;
	Plan *plan = *slot;
	Visit visit = {placing, plan, from->place};

	if (from->parent != NULL)
	{
		if (is_marked(plan, from->parent))
			return false;
		visit.place.demand = demand_on(plan, from->parent, from->place.demand);
		visit.place.under_cursor &= shows_current_row(from->parent);
		visit.place.scrolls &= shows_current_row(from->parent) || IsA(from->parent, LockRows);
		visit.place.is_foreign |= is_foreign_node(from->parent);
	}
	if (secrecy_allows(&placing->secrecy, plan))
	{
		Plan *batch = split_node(&placing->rewriting, plan, visit.place, offers_of(placing, plan));

		/* The texts that are left to the lower half may have calls of their own. */
		for (; batch != NULL; slot = &(*slot)->lefttree)
		{
			*slot = batch;
			batch = batch->lefttree == plan && !visit.place.under_cursor
			            ? split_node(&placing->rewriting, plan, visit.place, NIL)
			            : NULL;
		}

		if (!visit.place.is_foreign)
			hand_down_calls(placing, plan, visit.place.demand);
	}
	return visit_children(plan, place_in, &visit);
}

PlannedStmt *
place_batch_nodes(const PlannedStmt *original, bool is_cursor, bool scrolls)
{
	PlannedStmt *statement = memcpy(makeNode(PlannedStmt), original, sizeof(PlannedStmt));
	Placing placing = {{statement, next_node_id(statement)}, secrecy_of(statement)};
	ListCell *cell;

	if (placing.secrecy.forbids_all)
		return statement;
	placing.rewriting.has_policies = placing.secrecy.has_policies;
	statement->planTree = copyObject(statement->planTree);
	statement->subplans = copyObject(statement->subplans);

	/* A cursor is nearly always fetched from a little at a time. */
	Demand demand = is_cursor ? DEMAND_SOME : DEMAND_AS_CLIENT;
	const Demand *demands = demands_on_subplans(statement, demand);

	place_in(&statement->planTree, &(Visit){&placing, NULL, {demand, is_cursor, scrolls}});

	/* Nothing tells which subplans are a barrier view's own. */
	foreach (cell, placing.secrecy.first_barrier == 0 ? statement->subplans : NIL)
		if (lfirst(cell) != NULL)
			place_in((Plan **) &lfirst(cell),
			         &(Visit){&placing, NULL, {demands[foreach_current_index(cell)]}});
	return statement;
}
