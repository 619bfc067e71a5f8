/* Offers the planner a GpuSimilarityJoin path. */
#include "compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "planner/batch_plan.h"
#include "planner/joins.h"
#include "planner/pairing.h"

static set_join_pathlist_hook_type next_hook;

/* Of several bounds, as BETWEEN has, the first that keeps pairs close is taken. */
static bool
find_bounded_call(Pairing *pairing)
{
	ListCell *restriction;
	ListCell *operand;

	foreach (restriction, pairing->restrictions)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, restriction)->clause;

		foreach (operand, is_opclause(clause) ? castNode(OpExpr, clause)->args : NIL)
			if (pairing_takes_call(pairing, without_widening(lfirst(operand))) &&
			    pairing_takes_bound(pairing, clause))
				return true;
	}
	return false;
}

/*
 * The server expects a third of all pairs to pass a bound. But one is set to pick out a row's few
 * likenesses, so the larger side is taken to have a partner for each row.
 */
static Path *
make_path(const Pairing *pairing, RelOptInfo *join, Path *outer, Path *inner, List *filters)
{
	Path *path = &pairing_path(pairing, join, list_make2(outer, inner), filters)->path;
	double all_probes = Max(outer->parent->rows, 1);
	double share = outer->rows / all_probes; /* a partial path has only some */
	double partners = Max(inner->rows / all_probes, 1);
	double passes = pairing_passes(pairing, inner);
	Cost table_cost = pairing_table_cost(pairing, inner, WANTED_ALL);

	path->parallel_safe = join->consider_parallel && outer->parallel_safe && inner->parallel_safe;
	path->parallel_workers = outer->parallel_workers;
	path->rows = clamp_row_est(share * Min(join->rows, all_probes * partners));
	path->startup_cost = outer->startup_cost + table_cost / passes + join->reltarget->cost.startup;
	path->total_cost = outer->total_cost + table_cost + join->reltarget->cost.startup +
	                   outer->rows * pairing_probe_cost(pairing, inner, WANTED_ALL, partners) +
	                   path->rows * join->reltarget->cost.per_tuple;
	return path;
}

/* Workers share the outer rows, and each has the whole table. */
static void
propose_partial(const Pairing *pairing, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
                List *filters)
{
	Path *table = get_cheapest_parallel_safe_total_inner(inner->pathlist);
	Path *probes = outer->partial_pathlist != NIL ? linitial(outer->partial_pathlist)
	                                              : shared_scan_of(pairing->root, outer);

	if (table != NULL && probes != NULL)
		add_partial_path(join, make_path(pairing, join, probes, table, filters));
}

static void
consider_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
              JoinType type, JoinPathExtraData *extra)
{
	Pairing pairing = {root, outer->relids, inner->relids, .type = type};
	Path *probes = outer->cheapest_total_path;
	Path *table = inner->cheapest_total_path;
	List *filters = NIL;

	if (next_hook != NULL)
		next_hook(root, join, outer, inner, type, extra);

	/* The planner offers a right join as a left one too. */
	if (!gpugrep_enable_batching || type == JOIN_RIGHT || probes->param_info != NULL ||
	    table->param_info != NULL ||
	    !order_restrictions(join, type, extra->restrictlist, &pairing.restrictions, &filters) ||
	    !find_bounded_call(&pairing) || !pairing_finish(&pairing) ||
	    !can_join_in_custom_node(root, join, outer, inner, type))
		return;
	add_path(join, make_path(&pairing, join, probes, table, filters));
	if (join->consider_parallel)
		propose_partial(&pairing, join, outer, inner, filters);
}

void
similarity_planner_init(void)
{
	RegisterCustomScanMethods(&similarity_join_methods);
	next_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = consider_join;
}
