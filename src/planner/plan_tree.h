/* Facts about the server's finished plans. */
#ifndef GPUGREP_PLANNER_PLAN_TREE_H
#define GPUGREP_PLANNER_PLAN_TREE_H

#include "nodes/plannodes.h"

#include "planner/batch_plan.h"

typedef bool (*PlanVisitor)(Plan **plan, void *context);

/* Stops when a visit returns true. */
extern bool visit_children(Plan *plan, PlanVisitor visit, void *context);

/* Whether it is another extension's custom node. */
extern bool is_foreign_node(const Plan *plan);

/* Whether the node's conditions and target list are all that it makes of its rows. */
extern bool can_split(const Plan *plan);

/* Whether WHERE CURRENT OF looks through the node. Such a node also passes on a step back. */
extern bool shows_current_row(const Plan *plan);

/* Whether running the plan on past the rows that are asked for has no effect, and a bounded cost.
 */
extern bool plan_is_harmless(Plan *plan, const PlannedStmt *statement);

extern bool plan_is_volatile(Plan *plan, const PlannedStmt *statement);

/* The first plan_node_id that is not in use. */
extern int next_node_id(PlannedStmt *statement);

/* Whether the table has the server's own access method. */
extern bool is_heap_table(Oid relid);

#endif
