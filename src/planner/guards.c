/*
 * Works out the guard under which a call is reached, from the conditions before it and the AND,
 * OR, CASE and COALESCE around it:
 *
 *     WHERE a AND (b OR CASE WHEN c THEN false ELSE upper(body) ~ 'X' END)
 *     =>  a IS TRUE AND b IS NOT TRUE AND c IS NOT TRUE
 *
 * A guard evaluates just what the expression would have, and in the same order.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "planner/guards.h"

/* An operand's value is kept for each row of a chunk. */
#define MAX_TESTS 32

/* A chain of unguarded calls is split into a node for each, and every split looks down it anew. */
#define MAX_NESTING 4

/* The way to a part of an expression. */
typedef struct Way
{
	List *tests;
	List *operands;
	bool is_lost;  /* there are further tests, which cannot run ahead */
	bool may_harm; /* some test is not harmless */
	int nesting;   /* of unguarded calls, in whose texts it lies */
} Way;

typedef struct Search
{
	List *reaches;
	Way way;
	bool may_drain;
	bool has_subplans;
} Search;

static Reach *
reach_of(const Search *search, const Node *call)
{
	ListCell *cell;

	foreach (cell, search->reaches)
		if (equal(((Reach *) lfirst(cell))->call, call))
			return lfirst(cell);
	return NULL;
}

static Node *
without_searches(Node *node, void *search) /* NOLINT(misc-no-recursion) */
{
	CallShape shape;

	if (node != NULL && reach_of(search, node) != NULL && is_batch_call(node, &shape) &&
	    shape.function->yield == YIELD_VERDICT)
		return makeBoolConst(false, true);
	return expression_tree_mutator(node, without_searches, search);
}

static bool
can_run_early(Node *expression)
{
	return !contain_volatile_functions(expression) && !contain_subplans(expression);
}

/* An operand whose value is not kept is evaluated for the test, and again where it stands. */
static void
add_test(Search *search, Expr *test, Node *operand, bool can_keep)
{
	Way *way = &search->way;

	way->is_lost |= list_length(way->tests) == MAX_TESTS || !can_run_early(operand);
	if (way->is_lost)
		return;
	way->tests = lappend(list_copy(way->tests), test);
	if (is_trivial(operand))
		way->may_harm |= !is_harmless(operand, search->has_subplans);
	else if (can_keep)
	{
		way->operands = lappend(list_copy(way->operands), operand);
		way->may_harm |= !is_harmless(without_searches(operand, search), search->has_subplans);
	}
	else
		way->is_lost = !is_harmless(operand, search->has_subplans);
}

static Expr *
boolean_test(Expr *operand, BoolTestType kind)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = operand;
	test->booltesttype = kind;
	test->location = -1;
	return (Expr *) test;
}

static void
pass_if(Search *search, Expr *operand, BoolTestType kind)
{
	add_test(search, boolean_test(operand, kind), (Node *) operand, true);
}

static void
pass_if_null(Search *search, Expr *operand)
{
	NullTest *test = makeNode(NullTest);

	test->arg = operand;
	test->nulltesttype = IS_NULL;
	test->location = -1;
	add_test(search, (Expr *) test, (Node *) operand, get_typbyval(exprType((Node *) operand)));
}

/* In CASE x WHEN ..., a comparison means nothing outside of a CASE that gives it x. */
static void
pass_if_when(Search *search, const CaseExpr *choice, const CaseWhen *when, BoolTestType kind)
{
	if (choice->arg == NULL)
	{
		pass_if(search, when->expr, kind);
		return;
	}

	CaseExpr *alone = makeNode(CaseExpr);
	CaseWhen *only = makeNode(CaseWhen);

	only->expr = when->expr;
	only->result = (Expr *) makeBoolConst(true, false);
	alone->casetype = BOOLOID;
	alone->arg = choice->arg;
	alone->args = list_make1(only);
	alone->defresult = (Expr *) makeBoolConst(false, false);
	add_test(search, boolean_test((Expr *) alone, kind), (Node *) alone, false);
}

static bool
is_quick(const CallShape *shape)
{
	return shape->function->is_quick != NULL && shape->function->is_quick(shape->args);
}

/* Returns false if the call is not to be batched for the sake of this place. */
static bool
note_call(Search *search, Node *call, const CallShape *shape)
{
	const Way *way = &search->way;
	Reach *reach = reach_of(search, call);
	List *computed = NIL;
	ListCell *cell;

	foreach (cell, shape->args)
		if (!is_fixed(lfirst(cell)) && column_of(lfirst(cell)) == NULL && !is_input(lfirst(cell)))
			computed = lappend(computed, lfirst(cell));

	bool harmless = !way->may_harm && is_harmless((Node *) computed, search->has_subplans);

	if (reach == NULL)
	{
		if (list_length(search->reaches) == MAX_CALLS ||
		    (computed != NIL &&
		     (way->is_lost || is_quick(shape) || !can_run_early((Node *) computed) ||
		      expression_returns_set((Node *) computed) || !(harmless || search->may_drain))))
			return false;
		reach = palloc(sizeof(Reach));
		*reach = (Reach){call, *shape, computed, .is_guarded = true, .is_harmless = true};
		search->reaches = lappend(search->reaches, reach);
	}
	if (way->is_lost || !reach->is_guarded)
		return true;
	if (way->tests == NIL)
		*reach = (Reach){call, *shape, computed, .is_harmless = harmless};
	else if (reach->guards == NIL || harmless || !reach->is_harmless)
	{
		reach->guards = lappend(reach->guards, make_ands_explicit(way->tests));
		reach->operands = list_concat_unique(reach->operands, way->operands);
		reach->is_harmless &= harmless;
	}
	return true;
}

static bool follow(Node *node, void *context);

static void
follow_case(Search *search, CaseExpr *choice) /* NOLINT(misc-no-recursion) */
{
	ListCell *cell;

	follow((Node *) choice->arg, search);
	foreach (cell, choice->args)
	{
		const CaseWhen *when = lfirst(cell);
		Way before = search->way;

		search->way.is_lost |= choice->arg != NULL;
		follow((Node *) when->expr, search);
		search->way = before;
		pass_if_when(search, choice, when, IS_TRUE);
		follow((Node *) when->result, search);
		search->way = before;
		pass_if_when(search, choice, when, IS_NOT_TRUE);
	}
	follow((Node *) choice->defresult, search);
}

static bool
follow(Node *node, void *context) /* NOLINT(misc-no-recursion) */
{
	Search *search = context;
	Way way = search->way;
	CallShape shape;
	ListCell *cell;

	/* A subplan's test sees parameters that change within one row. */
	if (node == NULL || is_input(node) || IsA(node, SubPlan) || !has_batch_call(node, NULL))
		return false;
	if (is_row_call(node, &shape) && note_call(search, node, &shape))
	{
		const Reach *reach = reach_of(search, node);

		if (reach->is_guarded || ++search->way.nesting < MAX_NESTING)
			follow((Node *) reach->computed, search);
	}
	else if (IsA(node, SubscriptingRef) && castNode(SubscriptingRef, node)->refassgnexpr == NULL)
	{
		const SubscriptingRef *element = (SubscriptingRef *) node;

		follow((Node *) element->refexpr, search);
		search->way.is_lost = true;
		follow((Node *) list_make2(element->refupperindexpr, element->reflowerindexpr), search);
	}
	else if (is_andclause(node) || is_orclause(node))
		foreach (cell, castNode(BoolExpr, node)->args)
		{
			follow(lfirst(cell), search);
			pass_if(search, lfirst(cell), is_andclause(node) ? IS_NOT_FALSE : IS_NOT_TRUE);
		}
	else if (IsA(node, CoalesceExpr))
		foreach (cell, castNode(CoalesceExpr, node)->args)
		{
			follow(lfirst(cell), search);
			pass_if_null(search, lfirst(cell));
		}
	else if (IsA(node, CaseExpr))
		follow_case(search, (CaseExpr *) node);
	else
	{
		search->way.is_lost |= !evaluates_all_arguments(node);
		expression_tree_walker(node, follow, search);
	}
	search->way = way;
	return false;
}

List *
find_reaches(List *conditions, List *outputs, bool may_drain, bool has_subplans)
{
	Search search = {.may_drain = may_drain, .has_subplans = has_subplans};
	bool outputs_have_calls = has_batch_call((Node *) outputs, NULL);
	ListCell *cell;

	foreach (cell, conditions)
	{
		follow(lfirst(cell), &search);
		if (outputs_have_calls || lnext(conditions, cell) != NULL)
			pass_if(&search, lfirst(cell), IS_TRUE);
	}
	follow((Node *) outputs, &search);
	return search.reaches;
}

bool
are_worth_copying(const List *reaches)
{
	ListCell *cell;

	foreach (cell, reaches)
		if (!is_quick(&((Reach *) lfirst(cell))->shape))
			return true;
	return false;
}
