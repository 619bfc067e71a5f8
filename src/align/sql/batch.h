/* The steps that the functions for scores and for whole alignments have in common. */
#ifndef GPUGREP_ALIGN_SQL_BATCH_H
#define GPUGREP_ALIGN_SQL_BATCH_H

#include "align/engine/search.h"
#include "align/engine/symbols.h"
#include "pipeline/finder.h"
#include "align/sql/options.h"

/* Some 50 ms of one CPU. */
#define LARGE_PAIR_CELLS 5e8

/* Their program. */
typedef struct Aligner
{
	const BatchFunction *function;
	Scoring scoring;
	Scoring transposed;
	bool wants_ends;
	TupleDesc result_type;
} Aligner;

extern const BatchFunction sw_score_function;
extern const BatchFunction sw_align_function;
extern const BatchFunction mode_score_function;
extern const BatchFunction mode_align_function;
extern const PairFinder score_finder;

extern Aligner *aligner_create(const BatchFunction *function, const NullableDatum *args);
extern Encoder aligner_encoder(const Scoring *scoring, const Arena *arena);

extern double align_work(void *program, const Batch *batch);
extern void align_run_on_cpu(void *program, Batch *batch);
extern bool align_load_for_gpu(void *program, Batch *batch, JobInput *input);
extern void align_unload_hits(void *program, Batch *batch, Span output);

/* clang-format off */
#define ALIGN_FUNCTION_MEMBERS(has_mode) \
	.family = FAMILY_ALIGN, \
	.text_count = 2, \
	.nullable = (1 << ARG_MATRIX | 1 << ARG_GAP_OPEN) << (has_mode), \
	.work = align_work, \
	.gpu_work = LARGE_PAIR_CELLS, \
	.run_on_cpu = align_run_on_cpu, \
	.load_for_gpu = align_load_for_gpu
/* clang-format on */

/* Runs the row now if it had to wait, which may raise an error. */
extern Hit align_hit(Aligner *aligner, const Batch *batch, int row);

#endif
