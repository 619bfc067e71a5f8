/* The steps that the kernels of gpu_sw_score and gpu_sw_align have in common. */
#ifndef GPUGREP_ALIGN_BATCH_H
#define GPUGREP_ALIGN_BATCH_H

#include "align/search.h"
#include "align/symbols.h"
#include "batch/kernel.h"

/* Some 50 ms of one CPU. */
#define LARGE_PAIR_CELLS 5e8

/* Their program. */
typedef struct Aligner
{
	const Kernel *kernel;
	Scoring scoring;
	Scoring transposed;
	bool wants_ends;
	TupleDesc result_type;
} Aligner;

extern Aligner *aligner_create(const Kernel *kernel, const NullableDatum *args);
extern Encoder aligner_encoder(const Scoring *scoring, const Host *host);

extern double align_work(void *program, const Batch *batch);
extern void align_run_on_cpu(void *program, Batch *batch);
extern bool align_load_for_gpu(void *program, Batch *batch, Cargo *cargo);
extern void align_unload_from_gpu(void *program, Batch *batch, Span output);

/* Runs the row now if it was left out of its batch, which may raise an error. */
extern Hit align_hit(Aligner *aligner, const Batch *batch, int row);

#endif
