/*
 * GpuIndexScan: one call on an indexed text, answered from a gpugrep index. The index only picks
 * the rows to fetch, orders them, and says what it knows of each. All the plan's conditions stay.
 *
 * Under a GpuIndexCount it answers a call for every condition. It then counts the rows that it is
 * sure of, and returns only the others that pass.
 */
#ifndef GPUGREP_PLANNER_INDEX_PLAN_H
#define GPUGREP_PLANNER_INDEX_PLAN_H

#include "access/stratnum.h"
#include "nodes/extensible.h"

/*
 * custom_exprs has the calls, unless a pattern join above supplies its rules. custom_private holds
 * these integers, most of them as in IndexRequest.
 */
typedef enum IndexField
{
	INDEX_OID,
	INDEX_WANTS_NULLS,
	INDEX_WANTS_EMPTY_LISTS,
	INDEX_ORDER,
	INDEX_NULLS_FIRST,
	INDEX_EXPECTED_ROWS,
	INDEX_COUNTS,
	INDEX_TEXT /* one for each call */
} IndexField;

extern const CustomScanMethods index_scan_methods;
extern const CustomScanMethods index_count_methods;

extern void index_planner_init(void);
extern void count_planner_init(void);

/* The table's gpugrep indexes, unless they hold rows that this query may not see. */
extern List *usable_indexes(PlannerInfo *root, const RelOptInfo *table);

/* A path without rows or costs. */
extern Path *index_path_create(RelOptInfo *table, List *fields, List *calls);

/* What it costs to run a call on so many of the index's rows. */
extern Cost index_call_cost(const IndexOptInfo *index, double share_read, double rows, Cost each);

/* The B-tree operator family that orders a call's numbers as they are, by its type; or none. */
extern Oid family_of_numbers(Oid type);

/* If a condition compares the call with a value: that, and the comparison with the call first. */
extern Expr *bound_on_call(Node *condition, const Node *call, StrategyNumber *strategy);

/* A scan of the rows whose text may match a pattern join's rules, or NULL. */
extern Path *index_path_for_join(PlannerInfo *root, RelOptInfo *table, Node *text,
                                 double share_matching, bool needs_gpu);

#endif
