/* What the planner and the executor agree on about the GpuBatch node. */
#ifndef GPUGREP_NODE_H
#define GPUGREP_NODE_H

#include "nodes/extensible.h"

/*
 * The plan keeps its conditions and target list as they were written. It has a child plan, or else
 * scans a heap itself. Its custom_private holds these integers.
 */
typedef enum PlanField
{
	PLAN_AHEAD_QUALS, /* how many leading conditions run while a batch is gathered */
	PLAN_DRAINED      /* whether the query is sure to read every row */
} PlanField;

extern const CustomScanMethods gpu_batch_methods;

extern bool gpugrep_enable_batching;

extern void planner_init(void);

#endif
