/* How many of a plan's rows are sure to be asked for. */
#ifndef GPUGREP_PLANNER_DEMAND_H
#define GPUGREP_PLANNER_DEMAND_H

#include "nodes/plannodes.h"

#include "planner/batch_plan.h"

/* The demand on a child, given that on its parent. */
extern Demand demand_on(const Plan *child, const Plan *parent, Demand demand);

/* One for each of the statement's subplans, given the demand on its main plan. */
extern Demand *demands_on_subplans(PlannedStmt *statement, Demand demand);

#endif
