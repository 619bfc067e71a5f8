/*
 * Offers a path for count(*) over one table or its partitions, where an index settles every
 * condition:
 *
 *     Finalize Aggregate  ->  GpuIndexCount  ->  Append  ->  GpuIndexScan, or any other scan
 *
 * With workers, a Gather comes above the GpuIndexCount, and each process counts its share.
 */
#include "compat.h"

#include "access/table.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "port/pg_bitutils.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/partcache.h"
#include "utils/spccache.h"

#include "index/cost.h"
#include "planner/index_calls.h"
#include "planner/index_parallel.h"
#include "planner/index_plan.h"
#include "regex/sql/operators.h"

static create_upper_paths_hook_type next_hook;

/* A partition's bounds often settle a condition on time for all its rows. */
static List *
partition_bounds(PlannerInfo *root, const RelOptInfo *table)
{
	Relation relation = table_open(planner_rt_fetch(table->relid, root)->relid, NoLock);
	Node *bounds = (Node *) expression_planner((Expr *) RelationGetPartitionQual(relation));

	table_close(relation, NoLock);
	ChangeVarNodes(bounds, 1, (int) table->relid, 0);
	return (List *) bounds;
}

/* Whether the index would hand every row back to the server. */
static bool
is_declined(const IndexCall *call)
{
	const Const *pattern = lsecond(call->shape.args);
	PatternKind kind;
	RegexSource source;

	return call->shape.function->is_operator &&
	       function_pattern_kind(call->shape.function, &kind) && IsA(pattern, Const) &&
	       !pattern->constisnull &&
	       !pattern_as_regex(kind, DatumGetTextPP(pattern->constvalue), call->shape.collation,
	                         &source);
}

typedef struct Counting
{
	List *calls;
	List *texts;
	List *shapes; /* an IndexCall for each */
	bool wants_nulls;
} Counting;

/* The index has the text, so an expression for that costs nothing. */
static Cost
call_cost(PlannerInfo *root, const IndexOptInfo *index, const IndexCall *call, double share_read)
{
	PatternKind kind;
	QualCost whole;
	QualCost text;

	if (function_pattern_kind(call->shape.function, &kind))
		return index_pattern_cost(index, share_read);
	cost_qual_eval_node(&whole, call->expression, root);
	cost_qual_eval_node(&text, list_nth(call->shape.args, call->text), root);
	return index_call_cost(index, share_read, index->tuples, whole.per_tuple - text.per_tuple);
}

/* As a scan would have them: the cheapest first, and otherwise as they were written. */
static List *
in_order_of_cost(PlannerInfo *root, const List *conditions)
{
	List *sorted = NIL;
	QualCost cost;
	ListCell *cell;

	foreach (cell, conditions)
	{
		int place = 0;
		ListCell *earlier;

		cost_qual_eval_node(&cost, lfirst(cell), root);
		foreach (earlier, sorted)
			place += lfirst_node(RestrictInfo, earlier)->eval_cost.per_tuple <= cost.per_tuple;
		sorted = list_insert_nth(sorted, place, lfirst(cell));
	}
	return sorted;
}

/* Returns false unless the index's answers alone tell which rows pass. */
static bool
find_calls(PlannerInfo *root, IndexOptInfo *index, Counting *counting)
{
	List *settled = NIL;
	List *others = NIL;
	ListCell *cell;

	*counting = (Counting){.wants_nulls = true};
	foreach (cell, in_order_of_cost(root, index->indrestrictinfo))
	{
		RestrictInfo *condition = lfirst(cell);
		IndexCall call;

		if (condition->pseudoconstant)
			continue;
		if (!index_settles(root, index, (Node *) condition->clause, &call) || is_declined(&call))
		{
			others = lappend(others, condition->clause);
			continue;
		}
		settled = lappend(settled, condition->clause);
		counting->wants_nulls &= !conditions_drop_nulls(&call, list_make1(condition));
		if (list_member(counting->calls, call.expression))
			continue;
		counting->calls = lappend(counting->calls, call.expression);
		counting->texts = lappend_int(counting->texts, call.text);
		counting->shapes =
			lappend(counting->shapes, memcpy(palloc(sizeof(call)), &call, sizeof(call)));
	}
	if (settled == NIL || list_length(counting->calls) > MAX_PROGRAMS)
		return false;
	if (others == NIL)
		return true;

	List *known =
		list_concat(list_concat(settled, index->indpred), partition_bounds(root, index->rel));

	return !contain_mutable_functions((Node *) others) &&
	       predicate_implied_by(others, known, false);
}

/* A way to scan one table in one process, and one for many, or NULL. */
typedef struct TablePaths
{
	Path *serial;
	Path *partial;
} TablePaths;

/* The matches that are fetched come in the table's order, as from a correlated index. */
static TablePaths
counting_scan(PlannerInfo *root, IndexOptInfo *index, const Counting *counting)
{
	RelOptInfo *table = index->rel;
	List *fields =
		list_concat(list_make3_int((int) index->indexoid, counting->wants_nulls, false),
	                list_concat(list_make4_int(SINK_ROWS, false, 0, true), counting->texts));
	Path *path = index_path_create(table, fields, counting->calls);
	double fetched = table->rows * (1 - index_visible_share(index));
	double share_read = index_share_read(root, index, counting->calls);
	Cost search = index_search_cost(index, share_read, fetched);
	double random_cost;
	double sequential_cost;
	ListCell *cell;

	foreach (cell, counting->shapes)
		search += call_cost(root, index, lfirst(cell), share_read);
	get_tablespace_page_costs(table->reltablespace, &random_cost, &sequential_cost);
	path->rows = 1;
	path->startup_cost = path->total_cost =
		random_cost + search +
		fetched * (index_fetch_cost() + table->pages / Max(table->tuples, 1) * sequential_cost);
	return (TablePaths){path, index_partial_path(path, index, share_read, search)};
}

static Cost
cost_to_count(const Path *path)
{
	return path->total_cost + path->rows * cpu_operator_cost;
}

/* Either may be NULL. */
static Path *
cheaper_to_count(Path *a, Path *b)
{
	if (a == NULL || b == NULL)
		return a != NULL ? a : b;

	Path first = *a;
	Path second = *b;

	first.total_cost = cost_to_count(a);
	second.total_cost = cost_to_count(b);
	return compare_path_costs(&second, &first, TOTAL_COST) < 0 ? b : a;
}

/* One path for each table. */
typedef struct Scans
{
	List *paths;
	bool has_counting;
} Scans;

static void
add_scans(PlannerInfo *root, RelOptInfo *table, Scans *serial,
          Scans *partial) /* NOLINT(misc-no-recursion) */
{
	ListCell *cell;

	if (table == NULL || IS_DUMMY_REL(table))
		return;
	if (planner_rt_fetch(table->relid, root)->inh)
	{
		foreach (cell, root->append_rel_list)
			if (lfirst_node(AppendRelInfo, cell)->parent_relid == table->relid)
				add_scans(root,
				          root->simple_rel_array[lfirst_node(AppendRelInfo, cell)->child_relid],
				          serial, partial);
		return;
	}

	TablePaths ordinary = {table->cheapest_total_path, table->partial_pathlist != NIL
	                                                       ? linitial(table->partial_pathlist)
	                                                       : NULL};
	TablePaths best = ordinary;
	Counting counting;

	foreach (cell, usable_indexes(root, table))
	{
		if (!find_calls(root, lfirst(cell), &counting))
			continue;

		TablePaths scan = counting_scan(root, lfirst(cell), &counting);

		best = (TablePaths){cheaper_to_count(best.serial, scan.serial),
		                    cheaper_to_count(best.partial, scan.partial)};
	}
	serial->paths = lappend(serial->paths, best.serial);
	serial->has_counting |= best.serial != ordinary.serial;
	partial->has_counting |= best.partial != ordinary.partial;

	/* One process can take a whole partition, as for one that has only another kind of index. */
	partial->paths = lappend(partial->paths, IS_OTHER_REL(table) && enable_parallel_append &&
	                                                 best.serial->parallel_safe
	                                             ? cheaper_to_count(best.partial, best.serial)
	                                             : best.partial);
}

/* Returns NULL unless workers can run them all. */
static Path *
append_partial(PlannerInfo *root, RelOptInfo *table, const List *paths)
{
	List *whole = NIL;
	List *partial = NIL;
	int workers =
		Min(pg_leftmost_one_pos32(list_length(paths)) + 1, max_parallel_workers_per_gather);
	ListCell *cell;

	foreach (cell, paths)
	{
		Path *path = lfirst(cell);

		if (path == NULL)
			return NULL;
		if (path->parallel_workers > 0)
			partial = lappend(partial, path);
		else
			whole = lappend(whole, path);
		workers = Max(workers, path->parallel_workers);
	}
	return &create_append_path(root, table, whole, partial, NIL, NULL, workers,
	                           enable_parallel_append, -1)
	            ->path;
}

static bool
counts_rows(const Aggref *call)
{
	if (!IsA(call, Aggref) || call->aggfilter != NULL || call->aggdistinct != NIL ||
	    call->aggorder != NIL)
		return false;
	if (call->aggfnoid != F_COUNT_ANY)
		return call->aggfnoid == F_COUNT_;

	const Const *argument = (Const *) linitial_node(TargetEntry, call->args)->expr;

	return IsA(argument, Const) && !argument->constisnull;
}

/* Returns NULL if the query needs anything of its rows but their number. */
static PathTarget *
partial_counts(PlannerInfo *root, const RelOptInfo *grouped, Node *having)
{
	PathTarget *target = create_empty_pathtarget();
	ListCell *cell;

	foreach (cell, pull_var_clause((Node *) list_make2(grouped->reltarget->exprs, having),
	                               PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
	                                   PVC_INCLUDE_PLACEHOLDERS))
	{
		if (!counts_rows(lfirst(cell)))
			return NULL;

		Aggref *partial = copyObject(lfirst_node(Aggref, cell));

		mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
		add_new_column_to_pathtarget(target, (Expr *) partial);
	}
	return target->exprs != NIL ? set_pathtarget_cost_width(root, target) : NULL;
}

static Plan *
plan_count(PlannerInfo *root, RelOptInfo *grouped, CustomPath *path, List *target_list,
           List *clauses, List *children)
{
	CustomScan *node = makeNode(CustomScan);

	node->methods = &index_count_methods;
	node->scan.plan.targetlist = target_list;
	node->scan.plan.lefttree = linitial(children);
	node->custom_scan_tlist = copyObject(target_list);
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {"GpuIndexCount", plan_count};

static Path *
count_over(RelOptInfo *grouped, PathTarget *counts, Path *child)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;

	path->pathtype = T_CustomScan;
	path->parent = grouped;
	path->pathtarget = counts;
	path->parallel_safe = grouped->consider_parallel && child->parallel_safe;
	path->parallel_workers = child->parallel_workers;
	path->rows = 1;
	path->startup_cost = path->total_cost = cost_to_count(child);
	COPY_DISABLED_NODES(path, child);
	custom->custom_paths = list_make1(child);
	custom->methods = &path_methods;
	return path;
}

static void
add_count(PlannerInfo *root, RelOptInfo *grouped, PathTarget *counts, Node *having, Path *child)
{
	Path *path = count_over(grouped, counts, child);
	double rows = path->parallel_workers + 1;
	AggClauseCosts costs = {0};

	if (path->parallel_workers > 0)
		path = &create_gather_path(root, grouped, path, counts, NULL, &rows)->path;
	get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
	add_path(grouped, &create_agg_path(root, grouped, path, grouped->reltarget, AGG_PLAIN,
	                                   AGGSPLIT_FINAL_DESERIAL, NIL, (List *) having, &costs, 1)
	                       ->path);
}

static void
consider_count(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *grouped,
               void *extra)
{
	if (next_hook != NULL)
		next_hook(root, stage, input, grouped, extra);
	if (stage != UPPERREL_GROUP_AGG || input->reloptkind != RELOPT_BASEREL ||
	    input->reltarget->exprs != NIL || root->parse->groupClause != NIL ||
	    root->parse->groupingSets != NIL)
		return;

	Node *having = ((GroupPathExtraData *) extra)->havingQual;
	PathTarget *counts = partial_counts(root, grouped, having);
	bool is_appended = planner_rt_fetch(input->relid, root)->inh;
	Scans serial = {0};
	Scans partial = {0};

	if (counts != NULL)
		add_scans(root, input, &serial, &partial);
	if (serial.has_counting)
		add_count(
			root, grouped, counts, having,
			is_appended
				? &create_append_path(root, input, serial.paths, NIL, NIL, NULL, 0, false, -1)->path
				: linitial(serial.paths));
	if (!partial.has_counting || !grouped->consider_parallel)
		return;

	Path *child =
		is_appended ? append_partial(root, input, partial.paths) : linitial(partial.paths);

	if (child != NULL)
		add_count(root, grouped, counts, having, child);
}

void
count_planner_init(void)
{
	RegisterCustomScanMethods(&index_count_methods);
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = consider_count;
}
