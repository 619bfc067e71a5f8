/* What the distance family's SQL functions have in common, and how a planner tells them apart. */
#ifndef GPUGREP_DISTANCE_SQL_MEASURES_H
#define GPUGREP_DISTANCE_SQL_MEASURES_H

#include "diff/sql/batch.h"
#include "distance/engine/limits.h"

typedef struct DistanceProgram
{
	DiffProgram diff;
	Measure measure;
	int32 max_distance;
} DistanceProgram;

extern const BatchFunction edit_distance_function;
extern const BatchFunction osa_distance_function;
extern const BatchFunction similarity_function;
extern const BatchFunction fuzzystrmatch_function;
extern const BatchFunction fuzzy_match_function;
extern const BatchFunction fuzzy_find_function;

/* Returns false unless the function compares two whole texts. Any third argument is its bound. */
extern bool function_measure(const BatchFunction *function, Measure *measure);

extern DistanceProgram *distance_program(const BatchFunction *function, Measure measure,
                                         int32 max_distance);

/* The third argument, which must not be negative, or the largest integer if there is none. */
extern int32 max_distance_option(const NullableDatum *args, int count);

extern double distance_work(void *program, const Batch *batch);
extern void distance_run_on_cpu(void *program, Batch *batch);
extern bool distance_load_for_gpu(void *program, Batch *batch, JobInput *input);

/* A row's number. If the batch is unsure of it, the row runs alone or raises its error. */
extern Datum distance_result(void *program, Batch *batch, int row);

/* clang-format off */
#define DISTANCE_FUNCTION_MEMBERS \
	.family = FAMILY_DISTANCE, \
	.text_count = SIDES, \
	.single_cost = 20, \
	.batched_cost = 5, \
	.batch_bytes = {[DEVICE_CPU] = DIFF_CPU_BATCH_BYTES, [DEVICE_GPU] = DIFF_GPU_BATCH_BYTES}, \
	.work = distance_work
/* clang-format on */

/* clang-format off */
#define DISTANCE_NUMBER_MEMBERS \
	DISTANCE_FUNCTION_MEMBERS, \
	.yield = YIELD_NUMBER, \
	.run_on_cpu = distance_run_on_cpu, \
	.load_for_gpu = distance_load_for_gpu
/* clang-format on */

/* Whether a call is of fuzzystrmatch's, with unit costs. If so, those are taken from `args`. */
extern bool is_fuzzystrmatch_call(Oid funcid, List **args);

#endif
