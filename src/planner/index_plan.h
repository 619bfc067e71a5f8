/*
 * GpuIndexScan: one call on an indexed text, answered from a gpugrep index. The index only picks
 * the rows to fetch, orders them, and says what it knows of each. All the plan's conditions stay.
 */
#ifndef GPUGREP_PLANNER_INDEX_PLAN_H
#define GPUGREP_PLANNER_INDEX_PLAN_H

#include "access/stratnum.h"
#include "nodes/extensible.h"

/*
 * custom_exprs has the call, unless a pattern join above supplies its rules. custom_private holds
 * these integers, most of them as in IndexRequest.
 */
typedef enum IndexField
{
	INDEX_OID,
	INDEX_TEXT,
	INDEX_WANTS_NULLS,
	INDEX_WANTS_EMPTY_LISTS,
	INDEX_ORDER,
	INDEX_NULLS_FIRST,
	INDEX_EXPECTED_ROWS
} IndexField;

extern const CustomScanMethods index_scan_methods;

extern void index_planner_init(void);

/* If a condition compares the call with an integer: that, and the comparison with the call first.
 */
extern Expr *bound_on_call(Node *condition, const Node *call, StrategyNumber *strategy);

/* A scan of the rows whose text may match a pattern join's rules, or NULL. */
extern Path *index_path_for_join(PlannerInfo *root, RelOptInfo *table, Node *text,
                                 double share_matching, bool needs_gpu);

#endif
