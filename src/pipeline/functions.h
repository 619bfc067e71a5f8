/* What the SQL functions share with each other and with _PG_init(). */
#ifndef GPUGREP_PIPELINE_FUNCTIONS_H
#define GPUGREP_PIPELINE_FUNCTIONS_H

#include "pipeline/function.h"

extern const Kernel regex_match_kernel;
extern const Kernel sw_score_kernel;
extern const Kernel sw_align_kernel;
extern const Kernel diff_rows_kernel;
extern const Kernel diff_stats_kernel;
extern const Kernel diff_unified_kernel;
extern const Kernel edit_distance_kernel;

extern double gpugrep_max_cells;

extern void operators_init(void);

/* Answers the planner's requests about gpu_regex_match, and returns NULL for any other. */
extern Node *regex_match_support(Node *request);

/* One of the extension's composite types, for a kernel whose results have it. */
extern TupleDesc extension_row_type(const char *name, int columns);

#endif
