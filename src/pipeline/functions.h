/* What the SQL functions share with each other and with _PG_init(). */
#ifndef GPUGREP_PIPELINE_FUNCTIONS_H
#define GPUGREP_PIPELINE_FUNCTIONS_H

#include "pipeline/function.h"

extern const BatchFunction regex_match_function;
extern const BatchFunction sw_score_function;
extern const BatchFunction sw_align_function;
extern const BatchFunction diff_rows_function;
extern const BatchFunction diff_stats_function;
extern const BatchFunction diff_unified_function;
extern const BatchFunction edit_distance_function;

extern double gpugrep_max_cells;

extern void operators_init(void);

/* Answers the planner's requests about gpu_regex_match, and returns NULL for any other. */
extern Node *regex_match_support(Node *request);

/* One of the extension's composite types, for a function whose results have it. */
extern TupleDesc extension_row_type(const char *name, int columns);

#endif
