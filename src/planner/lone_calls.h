#ifndef GPUGREP_PLANNER_LONE_CALLS_H
#define GPUGREP_PLANNER_LONE_CALLS_H

#include "nodes/execnodes.h"

/* For a query that has just been started. */
extern void redirect_lone_calls(PlanState *top);

#endif
