/* Offers the planner GpuIndexScan paths, and turns one into a plan. */
#include "compat.h"

#include <math.h>

#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/spccache.h"

#include "index/cost.h"
#include "index/method.h"
#include "planner/batch_plan.h"
#include "planner/index_calls.h"
#include "planner/index_parallel.h"
#include "planner/index_plan.h"
#include "planner/plan_tree.h"
#include "planner/secrecy.h"
#include "planner/trigram_cost.h"
#include "rules/sql/which.h"

/* For a LIMIT that is not known yet. */
#define USUAL_LIMIT 100

/* Of a call's cost over a table, what is left once the text is packed, and if it is on the GPU. */
#define PACKED_SHARE 0.95
#define RESIDENT_SHARE 0.1

/*
 * By the planner's guesses, nearly every text matches some rule of a set. Where they really do, the
 * index costs little more than a table scan, and where they do not it saves nearly all of one.
 */
#define MAX_SHARE_MATCHING 0.1

/* It also expects a third of all texts to be near another, where a bound is set to pick out few. */
#define MAX_SHARE_NEAR 0.01

typedef struct Proposal
{
	PlannerInfo *root;
	IndexOptInfo *index;
	IndexCall call;            /* with no expression, for a join */
	ParamPathInfo *parameters; /* or NULL */
	PathKey *order;            /* or NULL */

	List *conditions;
	List *applied;
	Selectivity fetched; /* of the table's rows */
	double share_read;   /* of the index */
} Proposal;

static set_rel_pathlist_hook_type next_hook;

/* A path's custom_private has the plan's, and then its custom_exprs. */
static Plan *
plan_scan(PlannerInfo *root, RelOptInfo *table, CustomPath *path, List *target_list, List *clauses,
          List *children)
{
	CustomScan *node = makeNode(CustomScan);

	node->methods = &index_scan_methods;
	node->flags = path->flags;
	node->scan.scanrelid = table->relid;
	node->scan.plan.targetlist = target_list;
	node->scan.plan.qual = extract_actual_clauses(clauses, false);
	node->custom_private = linitial(path->custom_private);
	node->custom_exprs = copyObject((List *) lsecond(path->custom_private));
	return &node->scan.plan;
}

static List *
translate_for_child(PlannerInfo *root, List *fields, RelOptInfo *child)
{
	return list_make2(linitial(fields), TRANSLATE_FOR_CHILD(root, lsecond(fields), child));
}

static const CustomPathMethods path_methods = {"GpuIndexScan", plan_scan, translate_for_child};

static Selectivity
selectivity_of(const Proposal *proposal, List *conditions)
{
	return clauselist_selectivity(proposal->root, conditions, (int) proposal->index->rel->relid,
	                              JOIN_INNER, NULL);
}

static Cost
cost_of(const Proposal *proposal, List *expressions)
{
	QualCost cost;

	cost_qual_eval(&cost, expressions, proposal->root);
	return cost.per_tuple;
}

Cost
index_call_cost(const IndexOptInfo *index, double share_read, double rows, Cost each)
{
	double share = index_resident_share(index);

	return rows * each * (share * RESIDENT_SHARE + (1 - share) * share_read * PACKED_SHARE);
}

/*
 * The index runs the call on all its rows, where a table scan would only on those that pass the
 * other conditions. The planner charges that scan for all rows if the call is in a condition, so to
 * keep the difference true, the rows that a scan would spare are then charged twice here.
 */
static Cost
call_cost(const Proposal *proposal, List *others, bool is_in_conditions)
{
	const IndexOptInfo *index = proposal->index;
	Cost each = proposal->call.expression != NULL
	                ? cost_of(proposal, list_make1(proposal->call.expression))
	                : regex_which_function.batched_cost * cpu_operator_cost;
	double spared = 1 - selectivity_of(proposal, others);
	double rows = index->tuples *
	              (proposal->call.expression == NULL ? spared : 1 + is_in_conditions * spared);

	return index_call_cost(index, proposal->share_read, rows, each);
}

/* Returns the part of the cost that workers would divide. */
static Cost
estimate(const Proposal *proposal, Path *path)
{
	const IndexOptInfo *index = proposal->index;
	const RelOptInfo *table = index->rel;
	List *others = NIL;
	bool is_in_conditions = false;
	double rows = proposal->fetched * index->tuples;
	double random_cost;
	double sequential_cost;
	ListCell *cell;

	foreach (cell, proposal->conditions)
		if (list_member(index_calls_in(proposal->root, proposal->index, lfirst(cell)),
		                proposal->call.expression))
			is_in_conditions = true;
		else if (list_member_ptr(index->indrestrictinfo, lfirst(cell)) ||
		         !list_member_ptr(table->baserestrictinfo, lfirst(cell)))
			others = lappend(others, lfirst(cell));
	get_tablespace_page_costs(table->reltablespace, &random_cost, &sequential_cost);

	bool is_serial = proposal->order != NULL || proposal->parameters != NULL ||
	                 proposal->call.expression == NULL;
	double share_read = proposal->share_read * (is_serial ? index_serial_handicap(index) : 1);

	/* Unless they are in the call's order, rows come in the table's, as from a correlated index. */
	Cost search = index_search_cost(index, share_read, proposal->order != NULL ? 0 : rows) +
	              call_cost(proposal, others, is_in_conditions);
	Cost pages = proposal->order != NULL
	                 ? rows * random_cost
	                 : rows / Max(table->tuples, 1) * table->pages * sequential_cost;
	Cost fetching =
		pages + rows * (index_fetch_cost() + cpu_tuple_cost + cost_of(proposal, others));

	/* As in estimate_scan(), a join must expect a whole pass for each of its probes. */
	bool searches_first = proposal->order != NULL || proposal->parameters != NULL;

	path->startup_cost =
		random_cost + table->reltarget->cost.startup + (searches_first ? search : 0);
	path->total_cost = random_cost + table->reltarget->cost.startup + search + fetching +
	                   path->rows * table->reltarget->cost.per_tuple;
	return search + rows * cost_of(proposal, others) +
	       path->rows * table->reltarget->cost.per_tuple;
}

/* How many rows must be fetched in order, for LIMIT to get its own. */
static int
expected_rows(const Proposal *proposal, double rows)
{
	double limit = proposal->root->limit_tuples > 0 ? proposal->root->limit_tuples : USUAL_LIMIT;

	return (int) Min(
		ceil(limit * Max(proposal->fetched * proposal->index->tuples / Max(rows, 1), 1)),
		INT32_MAX);
}

static List *
fields_of(const Proposal *proposal, double rows)
{
	const IndexCall *call = &proposal->call;
	const PathKey *order = proposal->order;
	bool has_call = call->expression != NULL;
	List *fields = list_make3_int((int) proposal->index->indexoid,
	                              has_call && !conditions_drop_nulls(call, proposal->applied),
	                              has_call && call->shape.function->yield == YIELD_LIST &&
	                                  proposal->applied == NIL);

	if (order == NULL)
		return list_concat(fields, list_make5_int(SINK_ROWS, false, 0, false, call->text));
	return list_concat(fields, list_make5_int(IS_DESCENDING(order) ? SINK_HIGHEST : SINK_LOWEST,
	                                          order->pk_nulls_first, expected_rows(proposal, rows),
	                                          false, call->text));
}

Path *
index_path_create(RelOptInfo *table, List *fields, List *calls)
{
	CustomPath *custom = makeNode(CustomPath);

	custom->path.pathtype = T_CustomScan;
	custom->path.parent = table;
	custom->path.pathtarget = table->reltarget;
	custom->path.parallel_safe = table->consider_parallel;
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	custom->methods = &path_methods;
	custom->custom_private = list_make2(fields, calls);
	return &custom->path;
}

/* Also offers its partial form, if it is not for a join. */
static Path *
make_path(const Proposal *proposal)
{
	RelOptInfo *table = proposal->index->rel;
	Node *call = proposal->call.expression;
	double rows = proposal->parameters != NULL ? proposal->parameters->ppi_rows : table->rows;
	Path *path =
		index_path_create(table, fields_of(proposal, rows), call != NULL ? list_make1(call) : NIL);

	path->param_info = proposal->parameters;
	path->rows = rows;
	path->pathkeys = proposal->order != NULL ? list_make1(proposal->order) : NIL;

	Cost shared = estimate(proposal, path);
	Path *partial = call != NULL
	                    ? index_partial_path(path, proposal->index, proposal->share_read, shared)
	                    : NULL;

	if (partial != NULL)
		add_partial_path(table, partial);
	return path;
}

/* Whether the index applies a fuzzy match, or a bound that drops the rows that are far away. */
static bool
keeps_near_texts(const Proposal *proposal)
{
	const BatchFunction *function = proposal->call.shape.function;
	bool is_similarity = function->real_of_number != NULL;
	StrategyNumber strategy;
	ListCell *cell;

	foreach (cell, function->family == FAMILY_DISTANCE ? proposal->applied : NIL)
		if (bound_on_call((Node *) lfirst_node(RestrictInfo, cell)->clause,
		                  proposal->call.expression, &strategy) == NULL ||
		    (is_similarity ? strategy >= BTEqualStrategyNumber : strategy <= BTEqualStrategyNumber))
			return true;
	return false;
}

static void
propose(PlannerInfo *root, IndexOptInfo *index, Node *call, ParamPathInfo *parameters,
        PathKey *order)
{
	Proposal proposal = {root, index, .parameters = parameters, order,
	                     index->rel->baserestrictinfo};

	if (!is_index_call(root, index, call, &proposal.call))
		return;

	Yield yield = proposal.call.shape.function->yield;

	if (parameters != NULL)
		proposal.conditions = list_concat_copy(proposal.conditions, parameters->ppi_clauses);
	proposal.applied = conditions_applied(root, index, &proposal.call, proposal.conditions);
	proposal.fetched = selectivity_of(&proposal, proposal.applied);
	proposal.share_read =
		index_share_read(root, index, extract_actual_clauses(proposal.applied, false));
	if (yield == YIELD_LIST && proposal.applied != NIL)
		proposal.fetched = Min(proposal.fetched, MAX_SHARE_MATCHING);
	if (keeps_near_texts(&proposal))
		proposal.fetched = Min(proposal.fetched, MAX_SHARE_NEAR);
	if (order != NULL ? yield == YIELD_NUMBER : yield != YIELD_VERDICT || proposal.applied != NIL)
		add_path(index->rel, make_path(&proposal));
}

/* A row that the index is unsure of meets the conditions twice, so they must not be volatile. */
static void
propose_in_order(PlannerInfo *root, IndexOptInfo *index, ParamPathInfo *parameters)
{
	RelOptInfo *table = index->rel;
	PathKey *first = root->query_pathkeys != NIL ? linitial(root->query_pathkeys) : NULL;

	if (first == NULL || root->parse->limitCount == NULL || first->pk_eclass->ec_has_volatile ||
	    contain_volatile_functions((Node *) table->baserestrictinfo))
		return;

	const EquivalenceMember *member = find_computable_ec_member(
		root, first->pk_eclass, table->reltarget->exprs, table->relids, false);

	if (member != NULL && bms_equal(member->em_relids, table->relids) &&
	    first->pk_opfamily == family_of_numbers(member->em_datatype))
		propose(root, index, (Node *) member->em_expr, parameters, first);
}

/* For calls whose other arguments come from the outer side of a nested loop. */
static void
propose_for_joins(PlannerInfo *root, IndexOptInfo *index)
{
	RelOptInfo *table = index->rel;
	ListCell *join;
	ListCell *call;

	foreach (join, table->joininfo)
	{
		RestrictInfo *condition = lfirst(join);

		if (!join_clause_is_movable_to(condition, table) ||
		    index_calls_in(root, index, (Node *) condition) == NIL)
			continue;

		Relids outer = bms_difference(bms_union(condition->clause_relids, table->lateral_relids),
		                              table->relids);
		ParamPathInfo *parameters = get_baserel_parampathinfo(root, table, outer);

		foreach (call, parameters != NULL
		                   ? index_calls_in(root, index, (Node *) parameters->ppi_clauses)
		                   : NIL)
			propose(root, index, lfirst(call), parameters, NULL);
	}
}

/* The calls that the scan itself would evaluate, or an aggregate right above it. */
static List *
calls_of_scan(PlannerInfo *root, IndexOptInfo *index)
{
	List *expressions = index->rel->baserestrictinfo;

	if (bms_equal(index->rel->relids, root->all_baserels))
		expressions = list_concat_copy(expressions, root->processed_tlist);
	return index_calls_in(root, index, (Node *) expressions);
}

List *
usable_indexes(PlannerInfo *root, const RelOptInfo *table)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach (cell, table->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (index->amcostestimate == (void (*)()) estimate_scan && !index->hypothetical &&
		    (index->indpred == NIL || index->predOK))
			indexes = lappend(indexes, index);
	}
	if (indexes == NIL || !gpugrep_enable_batching || !enable_indexscan)
		return NIL;

	const RangeTblEntry *entry = planner_rt_fetch(table->relid, root);

	if (entry->inh || entry->tablesample != NULL || IS_DUMMY_REL(unconstify(RelOptInfo *, table)) ||
	    !is_heap_table(entry->relid))
		return NIL;
	for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
		if (!is_only_reading(level) || keeps_secrets(level->parse))
			return NIL;
	return indexes;
}

static void
consider_table(PlannerInfo *root, RelOptInfo *table, Index number, RangeTblEntry *entry)
{
	ListCell *index;
	ListCell *call;

	if (next_hook != NULL)
		next_hook(root, table, number, entry);
	add_partial_index_scans(root, table);
	foreach (index, usable_indexes(root, table))
	{
		ParamPathInfo *lateral = get_baserel_parampathinfo(root, table, table->lateral_relids);

		foreach (call, calls_of_scan(root, lfirst(index)))
			propose(root, lfirst(index), lfirst(call), lateral, NULL);
		propose_in_order(root, lfirst(index), lateral);
		propose_for_joins(root, lfirst(index));
	}
}

Path *
index_path_for_join(PlannerInfo *root, RelOptInfo *table, Node *text, double share_matching,
                    bool needs_gpu)
{
	ListCell *cell;

	foreach (cell, bms_is_empty(table->lateral_relids) ? usable_indexes(root, table) : NIL)
		if (match_index_to_operand(text, 0, lfirst(cell)) &&
		    (!needs_gpu || index_resident_share(lfirst(cell)) == 1))
			return make_path(&(Proposal){root, lfirst(cell), .conditions = table->baserestrictinfo,
			                             .fetched = Min(share_matching, MAX_SHARE_MATCHING),
			                             .share_read = 1});
	return NULL;
}

void
index_planner_init(void)
{
	RegisterCustomScanMethods(&index_scan_methods);
	next_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = consider_table;
	count_planner_init();
	trigram_cost_init();
}
