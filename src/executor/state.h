/*
 * The GpuBatch node while it runs.
 *
 * It gathers rows into a chunk, runs each call's kernel over the chunk as one batch, and then
 * returns the rows one by one through the plan's own conditions and target list. In those, each
 * batched call has been replaced by a look-up of the current row's result. Everything else about
 * the expressions, such as CASE, NULLs and the order of errors, stays the server's business.
 *
 * A call learns its options when a row first reaches it, so a bad pattern fails exactly when it
 * would without batching. From then on its kernel runs as soon as a chunk is full.
 */
#ifndef GPUGREP_STATE_H
#define GPUGREP_STATE_H

#include "access/parallel.h"
#include "nodes/extensible.h"

#include "batch/call_site.h"
#include "batch/run.h"
#include "executor/feeder.h"

/* More pins than this leave the backend's fast array of them, and crowd a scan's ring. */
#define MOST_PINS 6

#define NO_COLUMN (-1)

/* A row's place in a call's batch, or one of these. */
#define PLACE_NULL (-1)
#define PLACE_SINGLE (-2) /* a text is too large for a batch, and waits until its row is due */

typedef struct BatchScan BatchScan;

typedef struct Call
{
	BatchScan *scan;
	int number;
	FuncExpr *expression;
	const Kernel *kernel;
	int columns[MAX_COLUMNS];          /* for each text, its index in the scan's, or NO_COLUMN */
	ExprState *fixed[MAX_KERNEL_ARGS]; /* the arguments that are not columns */

	/* For this pass over the rows. */
	NullableDatum args[MAX_KERNEL_ARGS];
	void *program;
	MemoryContext memory;
	CallSite *site; /* NULL until a row reaches the call */
} Call;

/* A condition that is a boolean call or its negation, with only others like it before it. */
typedef struct Filter
{
	Call *call;
	Verdict failing;
} Filter;

/* One call over one chunk. */
typedef struct Pass
{
	Device preferred;
	Run run;     /* zero until the pass starts */
	int *places; /* by row, or NULL if the batch is the whole chunk */
} Pass;

typedef struct Chunk
{
	MemoryContext memory; /* NULL unless the scan is under way */
	int count;
	Row *rows;
	int column_count;
	Span **values; /* [column][row], as column_read() gives them */
	bool plain;    /* none is NULL or toasted */
	Pass *passes;  /* by call */

	int *wanted; /* the rows that no filter has dropped, or NULL for all */
	int wanted_count;
	int next; /* in `wanted` */

	Buffer pins[MOST_PINS];
	int pin_count;
} Chunk;

struct BatchScan
{
	CustomScanState node;
	Feeder *feeder;
	ExprState *ahead; /* the conditions that run while a chunk is gathered */
	bool drained;

	List *calls;
	List *filters;
	List *columns; /* of ColumnReader: those that the calls read */

	Chunk chunks[2];
	Chunk *current;
	Chunk *following; /* gathered while the GPU works on the current one */
	size_t allowance; /* for the next chunk; it starts small, for LIMIT's sake */
	bool exhausted;

	int row; /* the one in the scan slot, while the plan's expressions run */
	HeapTupleData tuple;

	Tally tally;
	struct SharedScan *shared; /* in a parallel scan */
};

/* gather.c */
extern void chunk_gather(BatchScan *scan, Chunk *chunk);
extern void chunk_release(Chunk *chunk);

/* calls.c */
extern Call *call_create(BatchScan *scan, FuncExpr *expression);
extern void call_forget(Call *call);
extern void call_start(Call *call, Chunk *chunk, int first_wanted);
extern Datum call_result(Call *call, ExprContext *context, bool *is_null);
extern void filter_apply(const Filter *filter, Chunk *chunk);

/* rewrite.c */
extern void rewrite_expressions(BatchScan *scan, int ahead_count);

/* parallel.c */
extern Size parallel_estimate(CustomScanState *node, ParallelContext *context);
extern void parallel_begin(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_restart(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_join(CustomScanState *node, shm_toc *contents, void *shared);
extern void parallel_share_tally(CustomScanState *node);
extern void parallel_shutdown(CustomScanState *node);

/* explain.c */
extern void explain_batches(CustomScanState *node, List *ancestors, struct ExplainState *explain);

static inline int
wanted_row(const Chunk *chunk, int i)
{
	return chunk->wanted != NULL ? chunk->wanted[i] : i;
}

static inline void
store_row(BatchScan *scan, const Row *row)
{
	scan->tuple.t_data = row->tuple;
	scan->tuple.t_len = row->length;
	scan->tuple.t_self = row->tid;
	ExecStoreHeapTuple(&scan->tuple, scan->node.ss.ss_ScanTupleSlot, false);
}

#endif
