/*
 * Offers GpuBatch as another way to scan a table. Costs decide, so a good index still wins.
 *
 * The node reads ahead of the row that it returns, which must not show. In
 *
 *     WHERE source = 'sshd' AND 100 / id > 1 AND gpu_regex_match(line, 'x') LIMIT 1
 *
 * the first condition cannot fail, so it runs while a batch is gathered and spares the kernel some
 * rows. The second could fail on a row that LIMIT never reaches, so it waits until its row is due,
 * as does everything after it. Only the kernel, which raises no errors early, runs ahead of it.
 */
#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "executor/expressions.h"
#include "executor/node.h"

/* The server lets a leakproof condition this cheap run before row-level security. */
#define CHEAP_CONDITION_COST (10 * cpu_operator_cost)

/*
 * The select list is costed later, and the same for every path. This share of the scan's cost
 * wins against the plain scan without tempting the planner away from an index.
 */
#define SELECT_LIST_DISCOUNT 0.02

typedef struct Proposal
{
	List *conditions; /* RestrictInfos, in the order that they run */
	int ahead;
	bool drained;
	bool scans_heap;
	Cost saving; /* on the conditions */
	bool batches_select_list;
} Proposal;

bool gpugrep_enable_batching = true;

static set_rel_pathlist_hook_type previous_hook;

static Index
security_rank(const RestrictInfo *condition)
{
	bool cheap = condition->eval_cost.per_tuple < CHEAP_CONDITION_COST;

	return condition->leakproof && cheap ? 0 : condition->security_level;
}

static bool
runs_before(const RestrictInfo *a, const RestrictInfo *b)
{
	if (security_rank(a) != security_rank(b))
		return security_rank(a) < security_rank(b);
	return a->eval_cost.per_tuple < b->eval_cost.per_tuple;
}

/* The order that the server gives a plain scan's conditions, but only once its path is chosen. */
static List *
ordered_conditions(PlannerInfo *root, RelOptInfo *rel)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);
		int place = list_length(ordered);
		QualCost unused;

		if (condition->pseudoconstant)
			continue;
		cost_qual_eval_node(&unused, (Node *) condition, root); /* fills in eval_cost */
		while (place > 0 && runs_before(condition, list_nth(ordered, place - 1)))
			place--;
		ordered = list_insert_nth(ordered, place, condition);
	}
	return ordered;
}

static bool
is_only_relation(PlannerInfo *root)
{
	return bms_membership(root->all_baserels) == BMS_SINGLETON;
}

/* An aggregate or a sort reads all its input before it returns a row. */
static bool
is_drained(PlannerInfo *root)
{
	return is_only_relation(root) && (root->parse->hasAggs || root->query_pathkeys != NIL);
}

/* The planner hands the select list down to a lone table, or to the partitions of one. */
static bool
computes_select_list(PlannerInfo *root, RelOptInfo *rel)
{
	const Query *query = root->parse;

	if (!is_only_relation(root) || query->hasAggs || query->hasWindowFuncs ||
	    query->groupClause != NIL || query->groupingSets != NIL)
		return false;
	return rel->reloptkind == RELOPT_BASEREL ||
	       find_base_rel(root, bms_singleton_member(root->all_baserels))->part_scheme != NULL;
}

/* Counts the conditions that can run ahead. Returns false if those of a policy cannot. */
static bool
divide_conditions(PlannerInfo *root, Proposal *proposal)
{
	ListCell *cell;

	foreach (cell, proposal->conditions)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;

		if (batchable_calls(clause) != NIL ||
		    (proposal->drained ? contain_volatile_functions(clause) : !is_harmless_ahead(clause)))
			break;
		proposal->ahead++;
	}

	/* No kernel may see a row that row-level security hides. */
	for_each_from (cell, proposal->conditions, proposal->ahead)
		if (lfirst_node(RestrictInfo, cell)->security_level < root->qual_security_level)
			return false;
	return true;
}

static double
rows_passing(PlannerInfo *root, RelOptInfo *rel, List *conditions, int count)
{
	List *leading = list_truncate(list_copy(conditions), count);

	return rel->tuples * clauselist_selectivity(root, leading, 0, JOIN_INNER, NULL);
}

/*
 * Batching runs a kernel on every row that passes the conditions ahead, and single calls only on
 * those that reach them. Returns whether it is still the cheaper.
 */
static bool
weigh_calls(PlannerInfo *root, RelOptInfo *rel, Proposal *proposal, List *select_list_calls)
{
	int count = list_length(proposal->conditions);
	double batched_rows = rows_passing(root, rel, proposal->conditions, proposal->ahead);
	double gain = 0;

	for (int i = proposal->ahead; i <= count; i++)
	{
		List *calls =
			i == count ? select_list_calls
					   : batchable_calls(
							 (Node *) list_nth_node(RestrictInfo, proposal->conditions, i)->clause);
		double rows = calls != NIL ? rows_passing(root, rel, proposal->conditions, i) : 0;
		ListCell *cell;

		foreach (cell, calls)
		{
			const Kernel *kernel = batchable_kernel(lfirst(cell));

			gain += rows * kernel->single_cost - batched_rows * kernel->batched_cost;

			/* The plain scan's cost has every condition run on every row. */
			if (i < count)
				proposal->saving += cpu_operator_cost * (rel->tuples * kernel->single_cost -
				                                         batched_rows * kernel->batched_cost);
		}

		/* The node drops the rows that fail a call before it runs the next. */
		if (calls != NIL && i < count)
			batched_rows = Min(batched_rows, rows_passing(root, rel, proposal->conditions, i + 1));
	}
	return gain >= 0;
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *unordered,
          List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	List *conditions = linitial(path->custom_private);
	List *fields = list_copy(lsecond(path->custom_private));

	plan->methods = &gpu_batch_methods;
	plan->flags = path->flags;
	plan->custom_private = fields;
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = conditions;
	if (children == NIL)
	{
		plan->scan.scanrelid = rel->relid;
		return &plan->scan.plan;
	}

	/* The child keeps the conditions that run ahead, and passes up the columns for the others. */
	Plan *child = linitial(children);
	int ahead = list_nth_int(fields, PLAN_AHEAD_QUALS);

	list_nth_cell(fields, PLAN_AHEAD_QUALS)->int_value = 0;
	plan->scan.plan.qual = list_copy_tail(conditions, ahead);
	child->qual = list_truncate(list_copy(conditions), ahead);
	child->targetlist =
		add_to_flat_tlist(child->targetlist,
	                      pull_var_clause((Node *) plan->scan.plan.qual, PVC_RECURSE_PLACEHOLDERS));
	plan->custom_scan_tlist = copyObject(child->targetlist);
	plan->custom_plans = children;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "GpuBatch",
                                               .PlanCustomPath = make_plan};

static Path *
make_path(RelOptInfo *rel, const Proposal *proposal, Path *plain)
{
	CustomPath *path = makeNode(CustomPath);
	double share = plain->rows / rel->rows; /* of one process in a parallel scan */

	path->path = *plain;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->path.total_cost -= proposal->saving * share;
	if (proposal->batches_select_list)
		path->path.total_cost -=
			(path->path.total_cost - path->path.startup_cost) * SELECT_LIST_DISCOUNT;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	path->custom_private = list_make2(extract_actual_clauses(proposal->conditions, false),
	                                  list_make2_int(proposal->ahead, proposal->drained));
	if (!proposal->scans_heap)
	{
		path->path.parallel_aware = false;
		path->custom_paths = list_make1(plain);
	}
	return &path->path;
}

static bool
is_table_scan(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry)
{
	/* Rechecking a locked row's new version is left to the server's own scans. */
	if (root->rowMarks != NIL ||
	    (root->parse->commandType != CMD_SELECT && root->parse->commandType != CMD_INSERT))
		return false;
	return entry->rtekind == RTE_RELATION && !entry->inh && !IS_DUMMY_REL(rel) &&
	       (entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW) &&
	       bms_is_empty(rel->lateral_relids);
}

static bool
is_plain_heap(const RangeTblEntry *entry)
{
	Relation table = table_open(entry->relid, NoLock);
	bool heap = table->rd_tableam == GetHeapamTableAmRoutine();

	table_close(table, NoLock);
	return heap && entry->tablesample == NULL;
}

static bool
propose(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry, Proposal *proposal)
{
	List *select_list_calls =
		computes_select_list(root, rel) ? batchable_calls((Node *) root->processed_tlist) : NIL;

	if (select_list_calls == NIL &&
	    batchable_calls((Node *) extract_actual_clauses(rel->baserestrictinfo, false)) == NIL)
		return false;
	*proposal = (Proposal){
		.conditions = ordered_conditions(root, rel),
		.drained = is_drained(root),
		.scans_heap = is_plain_heap(entry),
		.batches_select_list = select_list_calls != NIL,
	};

	/* Another plan might fail on a row that is never asked for, and hides it from CURRENT OF. */
	if (!proposal->scans_heap && (!proposal->drained || root->hasPseudoConstantQuals))
		return false;
	return divide_conditions(root, proposal) && weigh_calls(root, rel, proposal, select_list_calls);
}

static void
add_batch_paths(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	Proposal proposal;

	if (previous_hook != NULL)
		previous_hook(root, rel, index, entry);
	if (!gpugrep_enable_batching || !is_table_scan(root, rel, entry) ||
	    !propose(root, rel, entry, &proposal))
		return;

	if (entry->tablesample != NULL)
	{
		add_path(rel, make_path(rel, &proposal, create_samplescan_path(root, rel, NULL)));
		return;
	}
	add_path(rel, make_path(rel, &proposal, create_seqscan_path(root, rel, NULL, 0)));

	int workers = compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);

	if (rel->consider_parallel && workers > 0)
		add_partial_path(rel,
		                 make_path(rel, &proposal, create_seqscan_path(root, rel, NULL, workers)));
}

void
planner_init(void)
{
	RegisterCustomScanMethods(&gpu_batch_methods);
	previous_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_batch_paths;
}
