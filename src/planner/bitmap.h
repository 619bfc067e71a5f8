/* When a bitmap scan's own conditions may be batched. */
#ifndef GPUGREP_PLANNER_BITMAP_H
#define GPUGREP_PLANNER_BITMAP_H

#include "nodes/plannodes.h"

/* Whether the scan's index conditions may be run on every row, as if they were in its filter. */
extern bool rechecks_every_row(const BitmapHeapScan *scan);

#endif
