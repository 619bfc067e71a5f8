/*
 * What a scan costs beside a sequential one.
 *
 * The planner charges a sequential scan for its pages and rows, and next to nothing for matching.
 * That is about right for one that is batched when it starts, since both scans then run the same
 * engines over the same text. So matching is left out here too, but for the patterns of an array,
 * which the planner does count.
 */
#include "compat.h"

#include <math.h>

#include "access/genam.h"
#include "nodes/tidbitmap.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "pipeline/chooser.h"
#include "device/status.h"
#include "index/cost.h"
#include "index/method.h"
#include "index/query.h"

/* The planner ignores TOAST, so the index's copy of long values must not count against it. */
#define MAX_PAGES_PER_TABLE_PAGE 0.8

/* In cpu_operator_cost: fetching a row by its TID, and the server's matcher on a short line. */
#define FETCH_COST 20
#define RECHECK_COST 400

/* A warm scan's cost for a segment, in pages. */
#define RESIDENT_SEGMENT_PAGES 2

/* A sequential scan in up to this many processes is not clearly faster. */
#define EVEN_PROCESSES 3

/* Whether the index would hand every row back to the server. */
static bool
is_useless(const IndexPath *path, const List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		const OpExpr *condition = (OpExpr *) lfirst_node(RestrictInfo, cell)->clause;

		if (!IsA(condition, OpExpr))
			return false;

		const Const *pattern = lsecond(condition->args);
		int strategy = get_op_opfamily_strategy(condition->opno, path->indexinfo->opfamily[0]);

		if (strategy == STRATEGY_FLAGGED || !IsA(pattern, Const) || pattern->constisnull ||
		    query_takes(strategy, DatumGetTextPP(pattern->constvalue), condition->inputcollid))
			return false;
	}
	return true;
}

/* As the query has them, so that the estimate for gpu_regex_match is the same for every path. */
static List *
written_clauses(const IndexPath *path)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, path->indexclauses)
		clauses = lappend(clauses, lfirst_node(IndexClause, cell)->rinfo);
	return clauses;
}

double
index_resident_share(const IndexOptInfo *index)
{
	DeviceStatus status = device_status();

	if (gpugrep_device == DEVICE_CPU || status.state != DEVICE_READY)
		return 0;
	return Min(1, (double) status.info.cache_bytes / Max(index->pages, 1) / PAGE_BYTES);
}

/* Of `pages`, how many have any of `rows` that are scattered over them. */
static double
pages_touched(double rows, double pages)
{
	return pages * -expm1(-rows / Max(pages, 1));
}

/* The planner thinks that workers share a scan's rows but not its pages. They share both. */
double
index_serial_handicap(const IndexOptInfo *index)
{
	RelOptInfo *table = index->rel;
	int workers =
		table->consider_parallel
			? compute_parallel_worker(table, table->pages, -1, max_parallel_workers_per_gather)
			: 0;

	return Max(1, (workers + 1.0) / EVEN_PROCESSES);
}

double
index_scan_share_read(PlannerInfo *root, const IndexPath *path)
{
	return index_share_read(root, path->indexinfo,
	                        extract_actual_clauses(written_clauses(path), false));
}

Cost
index_search_cost(const IndexOptInfo *index, double share_read, double matches)
{
	double pages = Min(index->pages, MAX_PAGES_PER_TABLE_PAGE * index->rel->pages);
	double share = index_resident_share(index);
	double resident =
		RESIDENT_SEGMENT_PAGES * pages / SEGMENT_PAGES + pages_touched(matches, pages) / 4;
	double page_cost;

	get_tablespace_page_costs(index->reltablespace, NULL, &page_cost);
	return (share * resident + (1 - share) * pages * share_read) * page_cost;
}

Cost
index_pattern_cost(const IndexOptInfo *index, double share_read)
{
	return (1 - index_resident_share(index)) * share_read * index->tuples * cpu_operator_cost;
}

double
index_visible_share(const IndexOptInfo *index)
{
	Relation relation = index_open(index->indexoid, NoLock);
	bool has_directory = storage_read_meta(relation).version >= VERSION_WITH_DIRECTORY;

	index_close(relation, NoLock);
	return has_directory ? index->rel->allvisfrac : 0;
}

Cost
index_fetch_cost(void)
{
	return FETCH_COST * cpu_operator_cost;
}

/*
 * An array costs what the planner charges a table scan for it, even on the GPU. GpuIndexScan then
 * takes it where it can, as that rechecks a row against its candidate patterns and not against all.
 */
static Cost
matching_cost(PlannerInfo *root, const IndexOptInfo *index, const List *conditions,
              double share_read)
{
	double rows = Min(share_read, 1) * index->tuples;
	Cost cost = 0;
	ListCell *cell;

	foreach (cell, conditions)
	{
		const ScalarArrayOpExpr *any =
			(ScalarArrayOpExpr *) lfirst_node(RestrictInfo, cell)->clause;

		cost += IsA(any, ScalarArrayOpExpr)
		            ? Max(0.5 * ESTIMATE_ARRAY_LENGTH(root, lsecond(any->args)), 1) * rows *
		                  cpu_operator_cost
		            : index_pattern_cost(index, share_read);
	}
	return cost;
}

/* A path that serves an arm of an OR can only become a bitmap. */
static bool
needs_bitmap(const IndexPath *path)
{
	const RelOptInfo *table = path->indexinfo->rel;
	ListCell *cell;

	foreach (cell, written_clauses(path))
	{
		const RestrictInfo *clause = lfirst(cell);

		if (bms_membership(clause->clause_relids) == BMS_SINGLETON &&
		    !list_member_ptr(table->baserestrictinfo, clause))
			return true;
	}
	return false;
}

/*
 * Past work_mem a bitmap keeps only pages, and the server's matcher reruns on all their rows. A
 * plain scan has no such limit, so where there is one it is all that is offered.
 */
static Cost
lossy_cost(IndexPath *path, double table_pages)
{
	const RelOptInfo *table = path->indexinfo->rel;
	double exact_pages = (double) tbm_calculate_entries((Size) work_mem * 1024);

	if (table_pages <= exact_pages)
		return 0;
	if (needs_bitmap(path))
		return (table_pages - exact_pages / 2) / table->pages * table->tuples * RECHECK_COST *
		       cpu_operator_cost;
	path->indexinfo->amhasgetbitmap = false;
	return 0;
}

void
estimate_scan(PlannerInfo *root, IndexPath *path, double loops, Cost *startup, Cost *total,
              Selectivity *selectivity, double *correlation, double *pages)
{
	IndexOptInfo *index = path->indexinfo;
	const RelOptInfo *table = index->rel;
	List *conditions = get_quals_from_indexclauses(path->indexclauses);
	List *clauses = is_useless(path, conditions) ? NIL : written_clauses(path);

	*selectivity = clauselist_selectivity(root, add_predicate_to_index_quals(index, clauses),
	                                      (int) table->relid, JOIN_INNER, NULL);

	double matches = *selectivity * table->tuples;
	double share_read = index_scan_share_read(root, path) *
	                    (path->path.param_info != NULL ? index_serial_handicap(index) : 1);

	/* Matches come in the table's order, so no page is read twice. */
	*correlation = 1;
	*pages = index->pages;
	*startup = index_other_operands_eval_cost(root, conditions) + random_page_cost;
	*total = *startup + index_search_cost(index, share_read, matches) +
	         matching_cost(root, index, conditions, share_read) + matches * index_fetch_cost() +
	         lossy_cost(path, pages_touched(matches, table->pages));

	/*
	 * The planner takes a join's probe that finds nothing to cost no more than a first row. Here it
	 * is a whole pass.
	 */
	if (path->path.param_info != NULL)
		*startup = *total - matches * index_fetch_cost();
}
