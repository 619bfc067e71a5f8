/* What the placement of GpuBatch nodes and their execution agree on. */
#ifndef GPUGREP_PLANNER_BATCH_PLAN_H
#define GPUGREP_PLANNER_BATCH_PLAN_H

#include "nodes/extensible.h"

/* How many of a node's rows the nodes above it will ask for. */
typedef enum Demand
{
	DEMAND_SOME,      /* as under LIMIT */
	DEMAND_AS_CLIENT, /* all, unless the caller of the executor sets a limit */
	DEMAND_ALL        /* as under a sort */
} Demand;

/*
 * A GpuBatch plan either scans a heap or has an outer plan. Its conditions and target list are
 * ordinary ones, and custom_exprs has the calls that it runs for a lateral function scan above it.
 * custom_private holds these integers.
 */
typedef enum PlanField
{
	PLAN_DEMAND,
	PLAN_HARMLESS_QUALS, /* this many leading conditions run while a chunk is gathered */
	PLAN_DRAINED_QUALS,  /* and then this many more, if every row is sure to be asked for */
	PLAN_MUST_DRAIN      /* whether functions may run ahead only in that case */
} PlanField;

extern const CustomScanMethods gpu_batch_methods;

/* The other node of ours, whose children may be batched too. */
#define PATTERN_JOIN_NAME "GpuPatternJoin"

extern bool gpugrep_enable_batching;
extern bool gpugrep_enable_operators;

extern void executor_hooks_init(void);

/* Whether the executor has been asked for all of this query's remaining rows. */
extern bool client_reads_to_end(const EState *state);

/* The top of the query's plan, or NULL if another is running. */
extern PlanState *running_plan(const EState *state);

/* Whether a call to a function appears anywhere that GpuBatch could serve it. */
extern bool statement_has_calls(PlannedStmt *statement);

/* A copy of the statement with GpuBatch nodes in it, which shares all but the plan trees. */
extern PlannedStmt *place_batch_nodes(const PlannedStmt *statement, bool is_cursor, bool scrolls);

#endif
