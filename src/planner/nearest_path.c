/*
 * Offers the planner a GpuNearest path, for a subquery that is run once for each row of another:
 *
 *     SELECT ... FROM b WHERE b.town = a.town ORDER BY gpu_edit_distance(a.name, b.name) LIMIT 3
 *
 * Here a's columns are parameters. The conditions that read them are lifted out of the scan of b,
 * which then gives the same rows every time, and so is read only once.
 */
#include "compat.h"

#include <float.h>

#include "access/stratnum.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "planner/batch_plan.h"
#include "planner/expressions.h"
#include "planner/joins.h"
#include "planner/pairing.h"
#include "planner/secrecy.h"
#include "planner/shared_rows.h"

/* A subquery in an expression is planned before the rows that it is run for have been counted. */
#define GUESSED_RUNS 100

static create_upper_paths_hook_type next_upper_hook;
static set_rel_pathlist_hook_type next_table_hook;

/* How often the probe changes: 0 if it reads no outer row, and -1 if that is not known. */
static double
count_runs(const PlannerInfo *root, Node *probe)
{
	Bitmapset *parameters = pull_paramids((Expr *) probe);
	double runs = 0;
	ListCell *cell;

	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		foreach (cell, level->plan_params)
		{
			const PlannerParamItem *parameter = lfirst(cell);
			const Var *column = (const Var *) parameter->item;

			if (!bms_is_member(parameter->paramId, parameters))
				continue;
			if (!IsA(column, Var) || column->varno >= level->simple_rel_array_size ||
			    level->simple_rel_array[column->varno] == NULL ||
			    level->simple_rel_array[column->varno]->rows == 0)
				return -1;
			runs = Max(runs, level->simple_rel_array[column->varno]->rows);
		}
	return runs;
}

/* The rows after which a LIMIT further out may stop running the subquery. */
static double
outer_limit(const PlannerInfo *root)
{
	double rows = DBL_MAX;

	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		if (level->limit_tuples > 0)
			rows = Min(rows, level->limit_tuples);
	return rows;
}

/* Whether the query is a plain scan or join, of which only the rows closest to a probe are kept. */
static bool
keeps_nearest(Pairing *pairing)
{
	const PlannerInfo *root = pairing->root;
	const Query *query = root->parse;

	if (query->limitCount == NULL || query->sortClause == NIL || query->setOperations != NULL ||
	    query->groupClause != NIL || query->groupingSets != NIL || query->distinctClause != NIL ||
	    query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs || root->hasHavingQual ||
	    !is_only_reading(root))
		return false;

	SortGroupClause *order = linitial(query->sortClause);

	if (!pairing_takes_call(pairing, get_sortgroupclause_expr(order, root->processed_tlist)))
		return false;

	const TypeCacheEntry *type =
		lookup_type_cache(pairing->expression->funcresulttype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	pairing->limits = list_make1(query->limitCount);
	if (query->limitOffset != NULL)
		pairing->limits = lappend(pairing->limits, query->limitOffset);
	pairing->nulls_first = order->nulls_first;
	pairing->keeps_ties =
		list_length(query->sortClause) > 1 || query->limitOption == LIMIT_OPTION_WITH_TIES;
	return order->sortop == (pairing->call.is_similarity ? type->gt_opr : type->lt_opr) &&
	       is_fixed((Node *) pairing->limits);
}

static bool
reads_outer_row(Node *node, void *unused)
{
	/* The server has planned a copy of such a subquery, and left this one's Vars as they were. */
	if (node != NULL && IsA(node, Query))
		return contain_vars_of_level(node, 2);
	return has_parameters(node);
}

/* A scan of the table under only the conditions that stay, or NULL. The pairing gets the others. */
static Path *
lift_conditions(Pairing *pairing, const RelOptInfo *table, const Path *scan)
{
	PlannerInfo *root = pairing->root;
	const RangeTblEntry *entry = planner_rt_fetch(table->relid, root);
	RelOptInfo *rest = memcpy(makeNode(RelOptInfo), table, sizeof(RelOptInfo));
	List *lifted = NIL;
	List *unused = NIL;
	ListCell *cell;

	rest->baserestrictinfo = NIL;
	rest->reltarget = copy_pathtarget(scan->pathtarget);
	foreach (cell, table->baserestrictinfo)
	{
		RestrictInfo *restriction = lfirst(cell);
		Node *clause = (Node *) restriction->clause;

		/* The server puts a gate above our node for such a one. */
		if (restriction->pseudoconstant)
			continue;
		if (!has_parameters(clause))
		{
			rest->baserestrictinfo = lappend(rest->baserestrictinfo, restriction);
			continue;
		}
		lifted = lappend(lifted, restriction);
		add_new_columns_to_pathtarget(rest->reltarget,
		                              pull_var_clause(clause, PVC_RECURSE_PLACEHOLDERS));
	}

	/* A policy's conditions must come before the texts are read. */
	if ((lifted != NIL && keeps_secrets(root->parse)) || !bms_is_empty(table->lateral_relids) ||
	    !order_restrictions(table, JOIN_INNER, lifted, &pairing->restrictions, &unused))
		return NULL;
	set_baserel_size_estimates(root, rest);
	rest->consider_parallel = entry->rtekind == RTE_RELATION &&
	                          get_rel_persistence(entry->relid) != RELPERSISTENCE_TEMP &&
	                          is_parallel_safe(root, (Node *) rest->baserestrictinfo);
	if (entry->rtekind == RTE_RELATION)
		return entry->inh || entry->tablesample != NULL || entry->relkind == RELKIND_FOREIGN_TABLE
		           ? NULL
		           : create_seqscan_path(root, rest, NULL, 0);
	if (!IsA(scan, Path))
		return NULL;

	Path *copy = memcpy(makeNode(Path), scan, sizeof(Path));

	copy->parent = rest;
	copy->pathtarget = rest->reltarget;
	copy->rows = rest->rows;
	return copy;
}

/* A path that gives the table's rows whatever the parameters, or NULL. */
static Path *
table_path(Pairing *pairing, RelOptInfo *input)
{
	Query *query = pairing->root->parse;
	const Path *best = input->cheapest_total_path;

	if (!IsA(best, ProjectionPath) ||
	    range_table_walker(query->rtable, reads_outer_row, NULL, QTW_IGNORE_JOINALIASES))
		return NULL;

	Path *scan = ((const ProjectionPath *) best)->subpath;

	if (has_parameters((Node *) scan->pathtarget->exprs) || has_unfit_columns(scan->pathtarget))
		return NULL;

	/* One of our index scans would search for the probe itself. */
	if (input->reloptkind == RELOPT_BASEREL &&
	    (has_parameters((Node *) query->jointree) || IsA(scan, CustomPath)))
		return lift_conditions(pairing, input, scan);
	return has_parameters((Node *) query->jointree) ? NULL : scan;
}

/* The planner pays a subquery's whole cost for each run, so each is charged its share of the table.
 */
static Path *
make_path(const Pairing *pairing, RelOptInfo *input, Path *table, double runs)
{
	Path *path = &pairing_path(pairing, input, list_make1(table), NIL)->path;
	double limit = pairing->root->limit_tuples;

	/* Where an index serves a lifted condition, a wrong guess could cost far more than it saves. */
	if (input->cheapest_total_path->total_cost < table->total_cost)
		runs = runs < 0 ? 1 : Min(runs, outer_limit(pairing->root));
	else if (runs < 0)
		runs = GUESSED_RUNS;
	if (pairing_passes(pairing, table) > 1)
		runs = 1;
	path->pathtarget = input->cheapest_total_path->pathtarget;
	path->rows = clamp_row_est(Min(input->rows, limit > 0 ? limit : input->rows / 10));
	path->startup_cost = pairing_table_cost(pairing, table, WANTED_BEST) / runs +
	                     pairing_probe_cost(pairing, table, WANTED_BEST, path->rows);
	path->total_cost = path->startup_cost + path->rows * path->pathtarget->cost.per_tuple;
	return path;
}

static void
consider_order(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
               void *extra)
{
	Pairing pairing = {root, NULL, input != NULL ? input->relids : NULL};
	ListCell *cell;

	if (next_upper_hook != NULL)
		next_upper_hook(root, stage, input, output, extra);
	if (stage != UPPERREL_ORDERED || !gpugrep_enable_batching || root->parent_root == NULL ||
	    !keeps_nearest(&pairing) || is_behind_barrier(root) ||
	    contain_volatile_functions((Node *) root->parse->jointree) ||
	    contain_volatile_functions((Node *) input->cheapest_total_path->pathtarget->exprs))
		return;

	double runs = count_runs(root, list_nth(pairing.expression->args, !pairing.call.table_text));
	Path *table = runs != 0 ? table_path(&pairing, input) : NULL;

	foreach (cell, pairing.restrictions)
		if (pairing_takes_bound(&pairing, (Node *) lfirst_node(RestrictInfo, cell)->clause))
			break;
	if (table == NULL || !pairing_finish(&pairing))
		return;

	Path *sorted = (Path *) create_sort_path(root, output, make_path(&pairing, input, table, runs),
	                                         root->sort_pathkeys, root->limit_tuples);
	PathTarget *target = root->upper_targets[UPPERREL_ORDERED];

	add_path(output, sorted->pathtarget == target
	                     ? sorted
	                     : apply_projection_to_path(root, output, sorted, target));
}

/* The table of the GpuNearest that a subquery's path ends in, or NULL. */
static const Path *
nearest_table(const Path *path) /* NOLINT(misc-no-recursion) */
{
	switch (nodeTag(path))
	{
		case T_SubqueryScanPath:
			return nearest_table(((const SubqueryScanPath *) path)->subpath);
		case T_LimitPath:
			return nearest_table(((const LimitPath *) path)->subpath);
		case T_ProjectionPath:
			return nearest_table(((const ProjectionPath *) path)->subpath);
		case T_SortPath:
			return nearest_table(((const SortPath *) path)->subpath);
		case T_CustomPath:
			return is_nearest_path((const CustomPath *) path)
			           ? linitial(((const CustomPath *) path)->custom_paths)
			           : NULL;
		default:
			return NULL;
	}
}

/* Whether all that keeps a lateral subquery from workers is its LIMIT and the loop's parameters. */
static bool
is_safe_in_worker(PlannerInfo *root, const RelOptInfo *subquery, const RangeTblEntry *entry)
{
	/* A worker would not be told of those that come from further out. */
	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		if (level->plan_params != NIL)
			return false;
	return !entry->subquery->hasSubLinks && subquery->subroot->init_plans == NIL &&
	       max_parallel_hazard(entry->subquery) == PROPARALLEL_SAFE &&
	       is_parallel_safe(root, (Node *) subquery->baserestrictinfo) &&
	       is_parallel_safe(root, (Node *) subquery->reltarget->exprs);
}

/*
 * The server keeps a LIMIT from workers, who might each keep other rows. But this one is applied
 * anew for each outer row, and a nested loop gives each of those to one worker.
 */
static void
consider_workers(PlannerInfo *root, RelOptInfo *subquery, Index number, RangeTblEntry *entry)
{
	bool is_shared = false;
	ListCell *cell;
	int outer;

	if (next_table_hook != NULL)
		next_table_hook(root, subquery, number, entry);
	if (!root->glob->parallelModeOK || subquery->subroot == NULL ||
	    subquery->reloptkind != RELOPT_BASEREL || subquery->subplan_params == NIL)
		return;
	foreach (cell, subquery->pathlist)
	{
		Path *path = lfirst(cell);
		const Path *table = nearest_table(path);

		if (table != NULL && table->parallel_safe && is_safe_in_worker(root, subquery, entry))
			path->parallel_safe = subquery->consider_parallel = is_shared = true;
	}
	if (!is_shared || !bms_get_singleton_member(subquery->lateral_relids, &outer))
		return;

	Path *shared = shared_scan_of(root, find_base_rel(root, outer));

	if (shared != NULL)
		add_partial_path(shared->parent, shared);
}

void
nearest_planner_init(void)
{
	RegisterCustomScanMethods(&nearest_methods);
	RegisterCustomScanMethods(&shared_rows_methods);
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = consider_order;
	next_table_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = consider_workers;
}
