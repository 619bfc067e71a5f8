/*
 * The GpuBatch node while it runs.
 *
 * It gathers rows into a chunk, runs each call's function over the chunk as one batch, and then
 * returns the rows one by one through the plan's own conditions and target list. In those, each
 * batched call has been replaced by a look-up of the current row's result. Everything else about
 * the expressions, such as CASE, NULLs and the order of errors, stays the server's business.
 *
 * A call learns its options when a row first reaches it, so a bad pattern fails exactly when it
 * would without batching. From then on its function runs as soon as a chunk is full.
 */
#ifndef GPUGREP_NODES_BATCH_H
#define GPUGREP_NODES_BATCH_H

#include "access/parallel.h"
#include "nodes/extensible.h"

#include "pipeline/call_site.h"
#include "pipeline/run.h"
#include "planner/expressions.h"
#include "pipeline/feeder.h"
#include "planner/batch_plan.h"

/* More pins than this leave the backend's fast array of them, and crowd a scan's ring. */
#define MAX_PINS 6

#define NO_COLUMN (-1)

/* A row's place in a call's batch, or one of these. */
#define PLACE_NULL (-1)
#define PLACE_SINGLE (-2) /* a text is too large for a batch, and waits until its row is due */

typedef struct BatchScan BatchScan;

typedef struct Filter Filter;

typedef struct Call
{
	BatchScan *scan;
	int number;
	Node *expression;
	CallShape shape;
	int columns[MAX_COLUMNS];            /* for each text, its index in the scan's, or NO_COLUMN */
	ExprState *fixed[MAX_FUNCTION_ARGS]; /* the arguments that are not columns */
	ExprState *stock;                    /* an operator as it was written */

	/* For this pass over the rows. */
	MemoryContext memory;
	CallSite *site; /* NULL until a row reaches the call */
	NullableDatum args[MAX_FUNCTION_ARGS];
	bool prepared;
	void *program; /* NULL until then, and if the function leaves an operator to the server */

	/* Under CASE, say, so few rows may reach a call that batches cost more than they save. */
	int rows_asked; /* in the current chunk */
	bool is_rare;
} Call;

/* One call over one chunk. */
typedef struct Pass
{
	bool singly; /* the function is not to run ahead in this chunk */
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

	bool drained;        /* it was gathered when every row was sure to be asked for */
	int settled_filters; /* that every wanted row is known to pass */

	Buffer pins[MAX_PINS];
	int pin_count;
} Chunk;

struct BatchScan
{
	CustomScanState node;
	Feeder *feeder;
	TupleTableSlot *slot; /* for the feeder's rows */

	/* As in PlanField. The other conditions are the node's qual. */
	Demand demand;
	ExprState *harmless_quals;
	ExprState *drained_quals;
	bool must_drain;

	List *calls;
	List *offers;  /* the calls that are for a lateral function scan */
	List *filters; /* for as many leading conditions of the qual as have one */
	int condition_count;
	List *columns; /* of ColumnReader: those that the calls read */

	Chunk chunks[2];
	Chunk *current;
	Chunk *following;  /* gathered while the GPU works on the current one */
	size_t allowance;  /* for the next chunk; it starts small, for LIMIT's sake */
	bool drain_tested; /* the feeder's rows have passed drained_quals */
	bool exhausted;
	bool turned; /* a cursor has gone backwards, so a chunk is one row */

	int row; /* the one in the slot */
	HeapTupleData tuple;

	Tally tally;
	struct SharedScan *shared; /* in a parallel scan */
};

/* gather.c */
extern void chunk_gather(BatchScan *scan, Chunk *chunk);
extern void chunk_release(Chunk *chunk);

/* calls.c */
extern Call *call_create(BatchScan *scan, Node *expression);
extern Call *find_call(const BatchScan *scan, const Node *expression);
extern void call_forget(Call *call);
extern void call_review(Call *call, const Chunk *spent);
extern Datum call_result(Call *call, ReturnSetInfo *set, bool *is_null);
extern void call_offer(Call *call, Chunk *chunk);

/* pass.c */
extern void call_start(Call *call, Chunk *chunk, int first_wanted);

/* filter.c: a condition may have no filter, and a filter's calls may not be ready to run. */
extern Filter *filter_create(const BatchScan *scan, Node *condition);
extern bool filter_apply(const Filter *filter, BatchScan *scan, Chunk *chunk);

/* compile.c */
extern void compile_expressions(BatchScan *scan, int harmless_count, int drained_count);

/* parallel.c */
extern Size parallel_estimate(CustomScanState *node, ParallelContext *context);
extern void parallel_begin(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_restart(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_join(CustomScanState *node, shm_toc *contents, void *shared);
extern void parallel_share_tally(CustomScanState *node);
extern void parallel_shutdown(CustomScanState *node);

/* explain.c */
extern void explain_batches(CustomScanState *node, List *ancestors, struct ExplainState *explain);

static inline bool
call_can_start(const Call *call, const Chunk *chunk)
{
	return call->program != NULL && !chunk->passes[call->number].singly;
}

static inline int
place_of(const Pass *pass, int row)
{
	return pass->places != NULL ? pass->places[row] : row;
}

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
	ExecStoreHeapTuple(&scan->tuple, scan->slot, false);
}

#endif
