/* The one rule that makes a GpuBatch node: see split.c. */
#ifndef GPUGREP_PLANNER_SPLIT_H
#define GPUGREP_PLANNER_SPLIT_H

#include "nodes/plannodes.h"

#include "planner/batch_plan.h"

typedef struct Rewriting
{
	PlannedStmt *statement;
	int next_node_id;
	bool has_policies; /* some table is under row-level security */
} Rewriting;

/* Where a node stands in its plan. */
typedef struct Place
{
	Demand demand;
	bool under_cursor; /* WHERE CURRENT OF may look for the node's current row */
	bool scrolls;      /* the node may be asked to go backwards */
	bool is_foreign;   /* below another extension's node, which may count on the plan's shape */
} Place;

/*
 * Returns a GpuBatch to stand in for the node, or NULL, leaving it as it was. `offers` are further
 * calls to run, over the node's input.
 */
extern Plan *split_node(Rewriting *rewriting, Plan *plan, Place place, List *offers);

/* Fills in a new node that returns the same rows as `below`, from above it. */
extern void stack_on(Rewriting *rewriting, Plan *above, Plan *below);

#endif
