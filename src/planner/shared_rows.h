/* The GpuSharedRows node deals a few rows out to parallel workers, one at a time. */
#ifndef GPUGREP_PLANNER_SHARED_ROWS_H
#define GPUGREP_PLANNER_SHARED_ROWS_H

#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

#define SHARED_ROWS_NAME "GpuSharedRows"

extern const CustomScanMethods shared_rows_methods;

/* A partial path, or NULL if the rows are many or might not be the same in every process. */
extern Path *shared_rows_path(PlannerInfo *root, RelOptInfo *rows);

#endif
