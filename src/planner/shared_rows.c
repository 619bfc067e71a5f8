#include "compat.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "planner/joins.h"
#include "planner/plan_tree.h"
#include "planner/shared_rows.h"

/* More fill enough pages to be shared by those. A table with no statistics counts as about 1,300.
 */
#define MAX_SHARED_ROWS 5000

/* As the server reckons: each worker takes so much of the leader's time. */
#define LEADER_LOAD 0.3

static Plan *
plan_sharing(PlannerInfo *root, RelOptInfo *rows, CustomPath *path, List *target_list,
             List *clauses, List *children)
{
	CustomScan *node = makeNode(CustomScan);

	node->methods = &shared_rows_methods;
	node->custom_plans = children;
	node->custom_scan_tlist = columns_of_children(children, target_list);
	node->scan.plan.targetlist = target_list;
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {SHARED_ROWS_NAME, plan_sharing};

/*
 * A scan that gives the same rows in the same order in every process, or NULL. The server may not
 * have made the relation's own paths yet.
 */
static Path *
repeatable_scan(PlannerInfo *root, RelOptInfo *rows)
{
	const RangeTblEntry *entry = planner_rt_fetch(rows->relid, root);

	if (contain_volatile_functions((Node *) rows->baserestrictinfo) ||
	    contain_mutable_functions((Node *) list_make2(entry->functions, entry->values_lists)))
		return NULL;
	if (entry->rtekind == RTE_FUNCTION)
		return create_functionscan_path(root, rows, NIL, NULL);
	if (entry->rtekind == RTE_VALUES)
		return create_valuesscan_path(root, rows, NULL);
	if (entry->rtekind != RTE_RELATION || entry->inh || entry->tablesample != NULL ||
	    !is_heap_table(entry->relid))
		return NULL;
	return create_seqscan_path(root, rows, NULL, 0);
}

Path *
shared_rows_path(PlannerInfo *root, RelOptInfo *rows)
{
	int workers = (int) Min(max_parallel_workers_per_gather, rows->rows - 1);
	Path *scan;

	if (rows->rel_parallel_workers >= 0)
		workers = Min(workers, rows->rel_parallel_workers);
	if (rows->reloptkind != RELOPT_BASEREL || !rows->consider_parallel || workers <= 0 ||
	    rows->rows > MAX_SHARED_ROWS || !bms_is_empty(rows->lateral_relids) ||
	    has_unfit_columns(rows->reltarget) || (scan = repeatable_scan(root, rows)) == NULL)
		return NULL;

	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;
	double leader = parallel_leader_participation ? Max(1 - LEADER_LOAD * workers, 0) : 0;

	*path = (Path){T_CustomPath, T_CustomScan, rows, rows->reltarget};
	path->parallel_aware = path->parallel_safe = true;
	path->parallel_workers = workers;
	path->rows = clamp_row_est(rows->rows / (workers + leader));
	path->startup_cost = path->total_cost = scan->total_cost + cpu_operator_cost * rows->rows;
	INHERIT_DISABLED_NODES(path, scan, path);
	custom->methods = &path_methods;
	custom->custom_paths = list_make1(scan);
	return path;
}
