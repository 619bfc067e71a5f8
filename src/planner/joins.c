#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "planner/joins.h"
#include "planner/secrecy.h"

/* The columns of the scan tuple are told apart by this, which leaves out what joins have nulled. */
static bool
is_same_column(const Node *a, const Node *b)
{
	if (IsA(a, Var) && IsA(b, Var))
		return ((Var *) a)->varno == ((Var *) b)->varno &&
		       ((Var *) a)->varattno == ((Var *) b)->varattno;
	return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
	       ((PlaceHolderVar *) a)->phid == ((PlaceHolderVar *) b)->phid;
}

Node *
as_in_list(Node *node, void *target_list) /* NOLINT(misc-no-recursion) */
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	foreach (cell, (List *) target_list)
		if (is_same_column(node, (Node *) lfirst_node(TargetEntry, cell)->expr))
			return (Node *) copyObject(lfirst_node(TargetEntry, cell)->expr);
	return expression_tree_mutator(node, as_in_list, target_list);
}

bool
is_join_key(const RestrictInfo *restriction)
{
	return restriction->can_join &&
	       (OidIsValid(restriction->hashjoinoperator) || restriction->mergeopfamilies != NIL);
}

static int
compare_order(const RestrictInfo *a, const RestrictInfo *b)
{
	if (is_join_key(a) != is_join_key(b))
		return is_join_key(a) ? -1 : 1;
	if (a->security_level != b->security_level)
		return a->security_level < b->security_level ? -1 : 1;
	return (a->eval_cost.per_tuple > b->eval_cost.per_tuple) -
	       (a->eval_cost.per_tuple < b->eval_cost.per_tuple);
}

/* Keeps the order of the server's own joins: keys, then by security level, cost and arrival. */
static List *
insert_in_order(List *ordered, RestrictInfo *restriction)
{
	int place = list_length(ordered);

	while (place > 0 && compare_order(list_nth(ordered, place - 1), restriction) > 0)
		place--;
	return list_insert_nth(ordered, place, restriction);
}

bool
order_restrictions(const RelOptInfo *join, JoinType type, List *restrictions, List **conditions,
                   List **filters)
{
	ListCell *cell;

	foreach (cell, restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);

		/* The one needs a gating node, and the other would be evaluated for fewer pairs. */
		if (restriction->pseudoconstant || contain_volatile_functions((Node *) restriction))
			return false;
		if (IS_OUTER_JOIN(type) && RINFO_IS_PUSHED_DOWN(restriction, join->relids))
			*filters = insert_in_order(*filters, restriction);
		else
			*conditions = insert_in_order(*conditions, restriction);
	}
	return true;
}

List *
columns_of_children(List *children, List *target_list)
{
	List *columns = NIL;
	ListCell *child;
	ListCell *cell;

	foreach (child, children)
		foreach (cell, ((Plan *) lfirst(child))->targetlist)
		{
			Node *column = as_in_list((Node *) lfirst_node(TargetEntry, cell)->expr, target_list);

			columns = lappend(
				columns, makeTargetEntry((Expr *) column, list_length(columns) + 1, NULL, false));
		}
	return columns;
}

bool
is_of_one_side(PlannerInfo *root, Node *expression, const RelOptInfo *side)
{
	return bms_is_subset(pull_varnos(root, expression), side->relids) &&
	       !contain_subplans(expression);
}

bool
is_behind_barrier(const PlannerInfo *root)
{
	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		if (keeps_secrets(level->parse))
			return true;
	return false;
}

static bool
has_column(const RelOptInfo *side, const Node *column)
{
	ListCell *cell;

	foreach (cell, side->reltarget->exprs)
		if (is_same_column(lfirst(cell), column))
			return true;
	return false;
}

/*
 * EXPLAIN cannot look through a custom join to name the fields of an anonymous record. And the row
 * identity that stands for all of a partitioned target's may not be in a scan's tuple.
 */
bool
has_unfit_columns(const PathTarget *columns)
{
	ListCell *cell;

	foreach (cell, columns->exprs)
		if (exprType(lfirst(cell)) == RECORDOID ||
		    (IsA(lfirst(cell), Var) && lfirst_node(Var, cell)->varno == ROWID_VAR))
			return true;
	return false;
}

bool
can_join_in_custom_node(PlannerInfo *root, const RelOptInfo *join, const RelOptInfo *outer,
                        const RelOptInfo *inner, JoinType type)
{
	ListCell *cell;

	/* The node passes on only what its children have computed. */
	foreach (cell, join->reltarget->exprs)
		if (IsA(lfirst(cell), PlaceHolderVar) && !has_column(outer, lfirst(cell)) &&
		    !has_column(inner, lfirst(cell)))
			return false;
	return !is_behind_barrier(root) && bms_is_empty(join->lateral_relids) &&
	       !has_unfit_columns(outer->reltarget) && !has_unfit_columns(inner->reltarget) &&
	       (type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_RIGHT || type == JOIN_SEMI ||
	        type == JOIN_ANTI);
}
