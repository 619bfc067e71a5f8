/* One batch on its way through a function, on either device. */
#ifndef GPUGREP_PIPELINE_RUN_H
#define GPUGREP_PIPELINE_RUN_H

#include "pipeline/stats.h"

typedef struct Run
{
	/* Set by the caller, who zeroes the rest. */
	const BatchFunction *function;
	void *program;
	Batch batch;
	MemoryContext memory; /* lasts as long as the batch; resetting it cancels the run */
	Tally *tally;         /* counts in addition to the process's, or NULL */

	Device device;
	double work;
	double load_ms;
	struct Ticket *ticket; /* while the GPU has the batch */
	int part;              /* of the ticket's inputs */
} Run;

/* The most memory that a batch's rows may take. As much again is left for their packed copy. */
extern size_t batch_limit(void);

/* Runs the batch on the CPU, or sends it to the GPU and returns at once. */
extern void run_start(Run *run, Device preferred);

/* The same for up to MAX_PROGRAMS runs of one family over one batch, which is then packed once. */
extern void run_start_together(Run **runs, int count, Device preferred);

/* Waits for the GPU. Under auto, a batch that it loses is run on the CPU. */
extern void run_finish(Run *run);

/* For a caller that sends jobs of its own. Both raise an error if the function may not fall back.
 */
extern bool run_connect(const BatchFunction *function);
extern void run_note_fault(const BatchFunction *function, const char *error);

/* A row's value. A set-returning function adds its rows to `set`, which is otherwise NULL. */
extern Datum run_result(Run *run, int row, ReturnSetInfo *set);

/* For a caller that reads the batch's results itself, and leaves one to the server. */
extern void run_count_recheck(const Run *run);

/* A batch of one, made in `memory`. Only the first text_count arguments are read. */
extern Datum run_single(const BatchFunction *function, void *program, const NullableDatum *args,
                        MemoryContext memory, Tally *tally, ReturnSetInfo *set);

#endif
