/* What the diff functions and gpu_edit_distance have in common. */
#ifndef GPUGREP_DIFF_SQL_BATCH_H
#define GPUGREP_DIFF_SQL_BATCH_H

#include "lib/stringinfo.h"

#include "pipeline/function.h"
#include "diff/engine/script.h"

/* The CPU reads rows while they are in its cache. On the GPU a token takes 21 bytes. */
#define DIFF_CPU_BATCH_BYTES ((size_t) 96 * 1024)
#define DIFF_GPU_BATCH_BYTES ((size_t) 4 * 1024 * 1024)

/* A function's program is this, or starts with it. */
typedef struct DiffProgram
{
	const BatchFunction *function;
	Comparison comparison;
	bool with_script;
} DiffProgram;

extern const BatchFunction diff_rows_function;
extern const BatchFunction diff_runs_function;
extern const BatchFunction diff_stats_function;
extern const BatchFunction diff_unified_function;

/* These raise an error for a bad option. Flags may be NULL. */
extern Unit diff_unit(const text *name);
extern Comparison diff_comparison(Unit unit, const text *flags);
extern int32 diff_count_option(Datum value, const char *name);

/* The batch as the engines see it, under the current gpugrep.max_cells. */
extern Pairs diff_pairs(Comparison *comparison, const Batch *batch);

/* For a row that came out TOO_FAR: a finished batch of that row alone, or the error. */
extern Batch diff_retry(DiffProgram *program, const Batch *batch, int row);

extern void diff_run_on_cpu(void *program, Batch *batch);
extern bool diff_load_for_gpu(void *program, Batch *batch, JobInput *input);
extern void diff_unload_from_gpu(void *program, Batch *batch, Span output);

/* clang-format off */
#define DIFF_FUNCTION_MEMBERS \
	.family = FAMILY_DIFF, \
	.text_count = SIDES, \
	.batch_bytes = {[DEVICE_CPU] = DIFF_CPU_BATCH_BYTES, [DEVICE_GPU] = DIFF_GPU_BATCH_BYTES}, \
	.run_on_cpu = diff_run_on_cpu, \
	.load_for_gpu = diff_load_for_gpu, \
	.unload_from_gpu = diff_unload_from_gpu
/* clang-format on */

/* Raises the error for a row that is past gpugrep.max_cells. */
extern const Edits *diff_edits(DiffProgram *program, const Batch *batch, int row);

extern Script diff_script(const DiffProgram *program, const Batch *batch, int row,
                          const Edits *edits, MemoryContext memory);

/* What is written becomes a text value, with no further copy. */
extern Writer text_writer_start(StringInfo buffer);
extern Datum text_writer_finish(StringInfo buffer);

#endif
