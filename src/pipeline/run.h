/* One batch on its way through a function and a sink, on either device. */
#ifndef GPUGREP_PIPELINE_RUN_H
#define GPUGREP_PIPELINE_RUN_H

#include "pipeline/stats.h"

/* The index segments that a batch's varying text is made of. */
typedef struct Segments
{
	const CachedPart *parts;
	int count;

	/* If so, the GPU is thought to hold them. If not, it is offered the batch's rows as the one. */
	bool are_resident;

	bool *is_cached; /* as in a ColumnInput, for the one part of a table that is no index */
} Segments;

typedef struct Run
{
	/* Set by the caller, who zeroes the rest. */
	const BatchFunction *function;
	void *program;
	Batch batch;
	MemoryContext memory; /* lasts as long as the batch; resetting it cancels the run */
	Tally *tally;         /* counts in addition to the process's, or NULL */
	const Sink *sink;     /* if set, only the rows that it lists are sure to have results */
	Segments segments;

	/*
	 * Once it has finished, if it has a sink. For resident segments, some rows may be skipped or
	 * not done, and there is no output if the GPU failed or had none of them.
	 */
	const SinkOutput *output;
	const uint64 *held; /* for each segment, the bytes that the GPU has of it; or NULL */

	Device device;
	double work;
	double load_ms;
	double gpu_ms;         /* once it has finished there: all that it cost */
	struct Ticket *ticket; /* while the GPU has the batch */
	int place;             /* among the ticket's programs */
} Run;

/* The most memory that a batch's rows may take. As much again is left for their packed copy. */
extern size_t batch_limit(void);

/* A batch's texts on the side that is constant. */
extern Span *repeat_text(Span text, int rows);

/* Some rows of a batch, as a batch of their own. */
extern Batch batch_subset(const BatchFunction *function, const Batch *batch, const int *rows,
                          int count);

/* Runs the batch on the CPU, or sends it to the GPU and returns at once. */
extern void run_start(Run *run, Device preferred);

/* The same for up to MAX_PROGRAMS runs of one family over one batch, which is then sent once. */
extern void run_start_together(Run **runs, int count, Device preferred);

/* Waits for the GPU. Under auto, a batch that it loses is run on the CPU. */
extern void run_finish(Run *run);

/* Returns whether the GPU can be used. With `insists`, device = gpu makes it an error if not. */
extern bool run_connect(bool insists);

/* A row's value. A set-returning function adds its rows to `set`, which is otherwise NULL. */
extern Datum run_result(Run *run, int row, ReturnSetInfo *set);

/* For a caller that reads the batch's results itself, and leaves one to the server. */
extern void run_count_recheck(const Run *run);

/* For a row that had to wait until it was reached: a finished batch of that row alone. */
extern Batch run_alone(const BatchFunction *function, void *program, const Batch *batch, int row);

/* A batch of one, made in `memory`. Only the first text_count arguments are read. */
extern Datum run_single(const BatchFunction *function, void *program, const NullableDatum *args,
                        MemoryContext memory, Tally *tally, ReturnSetInfo *set);

#endif
