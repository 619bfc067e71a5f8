/*
 * Splits a plan node at the first of its conditions that has a call to batch. The node keeps what
 * comes before, and passes up the columns that the rest needs. A GpuBatch above it takes the other
 * conditions and the target list:
 *
 *     Index Scan                                  GpuBatch
 *       Filter: level > 2 AND msg->>'m' ~ 'x'       Filter: $2 ~ 'x'
 *       Output: id + 1                      =>      Output: $1 + 1
 *                                                   -> Index Scan
 *                                                        Filter: level > 2
 *                                                        Output: id, msg->>'m'
 *
 * The same goes for joins, groups and windows. A sequential scan that only has to pass up columns
 * is replaced instead, and GpuBatch reads the heap's pages itself.
 *
 * All that stays below runs ahead of the row being returned, which must not show: under LIMIT,
 * 100 / id may not fail on a row that is never asked for. So it must be harmless, or else every
 * row must be sure to be asked for; and it is never volatile. A text that only some rows need is
 * not computed below, but by GpuBatch for those rows: see batch_guards.c.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "planner/bitmap.h"
#include "planner/expressions.h"
#include "planner/guards.h"
#include "planner/plan_tree.h"
#include "planner/split.h"

/* The upper half of a node, as it is being made to read the lower half's output. */
typedef struct Upper
{
	List *inputs; /* the lower half's target list */
	List *texts;  /* the expressions among them, which it computes */
	int calls;
	bool is_worth_copying;
} Upper;

typedef struct Split
{
	Rewriting *rewriting;
	Plan *plan;
	Place place;
	List *offers;
	List *conditions; /* all that can move, in the order that they run */
	int kept;         /* of those */
} Split;

static Node *
input_for(Upper *upper, Node *expression)
{
	TargetEntry *input = tlist_member((Expr *) expression, upper->inputs);

	if (input == NULL)
	{
		input = makeTargetEntry((Expr *) expression, list_length(upper->inputs) + 1, NULL, false);
		upper->inputs = lappend(upper->inputs, input);
	}
	return (Node *) makeVarFromTargetEntry(OUTER_VAR, input);
}

static Node *
move_up(Node *node, void *upper) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && (is_input(node) || list_member(((Upper *) upper)->texts, node)))
		return input_for(upper, node);
	return expression_tree_mutator(node, move_up, upper);
}

static List *
reaches_of(const Split *split, List *conditions, List *outputs)
{
	return find_reaches(conditions, outputs, split->place.demand != DEMAND_SOME,
	                    split->rewriting->statement->subplans != NIL);
}

static int
count_kept(const Split *split)
{
	int kept = 0;

	while (kept < list_length(split->conditions) &&
	       reaches_of(split, list_make1(list_nth(split->conditions, kept)), NIL) == NIL)
		kept++;
	return kept;
}

/* Fills in the expressions of a node that reads from the lower half. */
static Upper
make_upper(const Split *split, CustomScan *node)
{
	List *conditions = list_copy_tail(split->conditions, split->kept);
	List *reaches = reaches_of(split, conditions, split->plan->targetlist);
	Upper upper = {.calls = list_length(reaches) + list_length(split->offers)};
	ListCell *cell;

	upper.is_worth_copying = split->offers != NIL || are_worth_copying(reaches);
	foreach (cell, reaches)
		if (!((Reach *) lfirst(cell))->is_guarded)
			upper.texts = list_concat(upper.texts, ((Reach *) lfirst(cell))->computed);
	node->scan.plan.qual = (List *) move_up((Node *) conditions, &upper);
	node->scan.plan.targetlist = (List *) move_up((Node *) split->plan->targetlist, &upper);
	node->custom_exprs = (List *) move_up((Node *) split->offers, &upper);
	return upper;
}

static bool
is_inner_join(const Plan *plan)
{
	return (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin)) &&
	       ((const Join *) plan)->jointype == JOIN_INNER;
}

/*
 * Conditions that run before a node's filter, and could just as well be part of it. That is not so
 * if they end a nested loop's search, or would get ahead of a policy in the filter.
 */
static List **
early_conditions(const Rewriting *rewriting, Plan *plan)
{
	List **early = NULL;

	if (is_inner_join(plan) && !(IsA(plan, NestLoop) && ((Join *) plan)->inner_unique))
		early = &((Join *) plan)->joinqual;
	if (IsA(plan, BitmapHeapScan) && !rewriting->has_policies &&
	    rechecks_every_row((BitmapHeapScan *) plan))
		early = &castNode(BitmapHeapScan, plan)->bitmapqualorig;
	return early != NULL && has_batch_call((Node *) *early, NULL) ? early : NULL;
}

static void
copy_estimates(Plan *to, const Plan *from)
{
	COPY_DISABLED_NODES(to, from);
	to->startup_cost = from->startup_cost;
	to->total_cost = from->total_cost;
	to->plan_rows = from->plan_rows;
	to->plan_width = from->plan_width;
	to->parallel_safe = from->parallel_safe;
	to->extParam = from->extParam;
	to->allParam = from->allParam;
}

void
stack_on(Rewriting *rewriting, Plan *above, Plan *below)
{
	copy_estimates(above, below);
	above->plan_node_id = rewriting->next_node_id++;
	above->lefttree = below;

	/* Either half may use an initplan, and only the upper can tell both when it must run again. */
	above->initPlan = below->initPlan;
	below->initPlan = NIL;
	below->extParam = below->allParam;
}

static bool
stack_on_lower_half(const Split *split, CustomScan *node, List *inputs)
{
	const PlannedStmt *statement = split->rewriting->statement;
	Plan *plan = split->plan;
	List **early = early_conditions(split->rewriting, plan);
	List *old_early = early != NULL ? *early : NIL;
	Plan old = *plan;
	int kept_early = Min(split->kept, list_length(old_early));

	plan->targetlist = inputs;
	plan->qual =
		list_copy_tail(list_truncate(list_copy(split->conditions), split->kept), kept_early);
	if (early != NULL)
		*early = list_truncate(list_copy(old_early), kept_early);

	bool harmless = plan_is_harmless(plan, statement);

	if (!harmless && (split->place.demand == DEMAND_SOME || plan_is_volatile(plan, statement)))
	{
		*plan = old;
		if (early != NULL)
			*early = old_early;
		return false;
	}

	/* The first match of the remaining join conditions need not be the only one. */
	if (is_inner_join(plan) && kept_early < list_length(old_early))
		((Join *) plan)->inner_unique = false;
	stack_on(split->rewriting, &node->scan.plan, plan);
	node->custom_private = list_make4_int(split->place.demand, 0, 0, !harmless);
	return true;
}

static bool
replace_heap_scan(const Split *split, CustomScan *node)
{
	bool has_subplans = split->rewriting->statement->subplans != NIL;
	List *kept = list_truncate(list_copy(split->conditions), split->kept);
	int harmless = 0;

	while (harmless < split->kept && is_harmless_condition(list_nth(kept, harmless), has_subplans))
		harmless++;

	bool is_volatile = contain_volatile_functions((Node *) kept) ||
	                   (contain_subplans((Node *) kept) &&
	                    plan_is_volatile(split->plan, split->rewriting->statement));
	bool can_drain = split->place.demand != DEMAND_SOME && !is_volatile;

	/*
	 * A function raises no errors early, so it may run ahead of conditions that have to wait. But
	 * it must not see a row that a policy hides, and policies' conditions come first.
	 */
	bool must_drain = split->rewriting->has_policies && harmless < split->kept;

	if (must_drain && !can_drain)
		return false;
	node->scan = *(Scan *) split->plan;
	node->scan.plan.type = T_CustomScan;
	node->custom_relids = bms_make_singleton((int) node->scan.scanrelid);
	node->custom_exprs = split->offers;
	node->custom_private = list_make4_int(split->place.demand, harmless,
	                                      can_drain ? split->kept - harmless : 0, must_drain);
	return true;
}

static bool
can_stack(const Plan *plan, Place place, const List *inputs)
{
	/* The node keeps track of a scan's current row, but not of one that is further down. */
	return !place.scrolls && !place.is_foreign &&
	       !(place.under_cursor && shows_current_row(plan)) &&
	       list_length(inputs) <= MaxTupleAttributeNumber;
}

static bool
scans_heap(const Split *split)
{
	return IsA(split->plan, SeqScan) && is_heap_table(rt_fetch(((Scan *) split->plan)->scanrelid,
	                                                           split->rewriting->statement->rtable)
	                                                      ->relid);
}

/* A look-up of one row, often repeated by a join, would only pay for the node. */
static bool
is_lookup(const Plan *plan)
{
	return (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan)) && plan->plan_rows <= 1 &&
	       plan->total_cost - plan->startup_cost < 2.5 * random_page_cost;
}

Plan *
split_node(Rewriting *rewriting, Plan *plan, Place place, List *offers)
{
	if (!can_split(plan) || is_lookup(plan))
		return NULL;

	List **early = early_conditions(rewriting, plan);
	Split split = {rewriting, plan, place, offers,
	               list_concat_copy(early ? *early : NIL, plan->qual)};

	if (offers == NIL &&
	    !has_batch_call((Node *) list_make2(split.conditions, plan->targetlist), NULL))
		return NULL;
	split.kept = count_kept(&split);

	CustomScan *node = makeNode(CustomScan);
	Upper upper = make_upper(&split, node);
	bool done;

	node->methods = &gpu_batch_methods;
	node->scan.plan.parallel_aware = plan->parallel_aware;
	if (upper.calls == 0)
		done = false;
	else if (upper.texts == NIL && scans_heap(&split))
		done = replace_heap_scan(&split, node);
	else
		done = upper.is_worth_copying && can_stack(plan, place, upper.inputs) &&
		       stack_on_lower_half(&split, node, upper.inputs);
	return done ? &node->scan.plan : NULL;
}
