/* What the paths of our join nodes have in common. */
#ifndef GPUGREP_PLANNER_JOINS_H
#define GPUGREP_PLANNER_JOINS_H

#include "nodes/pathnodes.h"

/*
 * Sorts a join's restrictions into its own conditions and the filters that follow an outer join,
 * each in the server's order. Returns false if one of them is best left to the server's joins.
 */
extern bool order_restrictions(const RelOptInfo *join, JoinType type, List *restrictions,
                               List **conditions, List **filters);

/* Whether a hash join or a merge join could use it. */
extern bool is_join_key(const RestrictInfo *restriction);

extern bool is_of_one_side(PlannerInfo *root, Node *expression, const RelOptInfo *side);

/* In such a subquery, gpugrep_stats might tell how much text had been hidden. */
extern bool is_behind_barrier(const PlannerInfo *root);

/* Whether some cannot be in a scan tuple. */
extern bool has_unfit_columns(const PathTarget *columns);

extern bool can_join_in_custom_node(PlannerInfo *root, const RelOptInfo *join,
                                    const RelOptInfo *outer, const RelOptInfo *inner,
                                    JoinType type);

/* A scan tuple of the plans' columns, one plan after the other, spelt as in the target list. */
extern List *columns_of_children(List *children, List *target_list);

/* Spells each column as a target list does, if that has it. */
extern Node *as_in_list(Node *node, void *target_list);

#endif
