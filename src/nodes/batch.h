/*
 * The GpuBatch node while it runs.
 *
 * It has a pipeline with a step for each call, and returns each chunk's rows one by one through the
 * plan's own conditions and target list. In those, each batched call has been replaced by a look-up
 * of the current row's result. Everything else about the expressions, such as CASE, NULLs and the
 * order of errors, stays the server's business.
 *
 * A call learns its options when a row first reaches it, so a bad pattern fails exactly when it
 * would without batching. From then on its function runs as soon as a chunk is full.
 */
#ifndef GPUGREP_NODES_BATCH_H
#define GPUGREP_NODES_BATCH_H

#include "access/parallel.h"
#include "executor/executor.h"
#include "nodes/extensible.h"

#include "pipeline/best.h"
#include "pipeline/call_site.h"
#include "pipeline/pipeline.h"
#include "pipeline/tuple_source.h"
#include "planner/batch_plan.h"
#include "planner/guards.h"

/* The row in the slot is in no chunk, so calls on it run alone. */
#define NO_ROW (-1)

typedef struct BatchScan BatchScan;

typedef struct Filter Filter;

/* Something that a guard tests. It is evaluated once for a row, whether ahead of time or not. */
typedef struct Operand
{
	BatchScan *scan;
	Node *expression;
	ExprState *state;
	struct Kept *kept; /* for each row of the current chunk, or NULL */
} Operand;

typedef struct WindowRow
{
	bool is_reached; /* or else the rest is not set */
	int place;       /* in the window's batch, as in a Pass */
	NullableDatum texts[MAX_COLUMNS];
} WindowRow;

/* Some of the current chunk's wanted rows, and a batch of those that reach a call. */
typedef struct Window
{
	MemoryContext memory;
	WindowRow *rows;
	int first;
	int end;
	int due; /* where the next is to begin, or 0 */
	Run run;
} Window;

typedef struct Call
{
	BatchScan *scan;
	int number;
	Node *expression;
	CallShape shape;
	Step *step;                              /* NULL if the source has the call's answers */
	bool varies[MAX_COLUMNS];                /* for each text: by row */
	ExprState *arguments[MAX_FUNCTION_ARGS]; /* at least those that are not the step's columns */
	ExprState *stock;                        /* an operator, as the server runs it */

	/* See batch_guards.c. */
	bool is_guarded;
	bool computes;      /* some text is an expression */
	bool prefers_step;  /* to a window, for texts that are at hand */
	const Reach *reach; /* NULL if it never needs a window */
	ExprState *guard;
	Window window;

	/* For this scan of the rows. */
	MemoryContext memory;
	CallSite *site; /* NULL until a row reaches the call */
	NullableDatum args[MAX_FUNCTION_ARGS];
	bool prepared;
	void *program; /* NULL until then, and if the function leaves an operator to the server */

	/* Its value for the row in the slot, if that is the scan's visit. */
	uint64 visit;
	NullableDatum value;

	/* Under CASE, say, so few rows may reach a call that batches cost more than they save. */
	int rows_asked; /* in the current chunk */
	bool is_common; /* nearly every row of the last one did */

	/* For an operator that is quick, or whose pattern may change with each scan. */
	bool may_wait;
	int64 scan_rows; /* that have asked in earlier chunks */
	int patience;    /* rows to leave to the server before the pattern is compiled */
} Call;

struct BatchScan
{
	CustomScanState node;
	Pipeline pipeline;
	TupleSource *tuples;  /* the source, unless that is a child plan */
	TupleTableSlot *slot; /* for the source's rows */

	/* As in PlanField. The other conditions are the node's qual. */
	ExprState *harmless_quals;
	ExprState *drained_quals;
	Demand demand;
	bool must_drain;
	bool runs_as_stock; /* settled by its first row, and then nothing is compiled */

	List *calls;
	List *offers;   /* the calls that are for a lateral function scan */
	List *operands; /* of the calls' guards */
	List *filters;  /* for as many leading conditions of the qual as have one */
	int condition_count;
	List *texts; /* the numbers of the attributes that are the source's columns */

	/* See batch_sinks.c. */
	bool has_planned_sinks;
	Call *counted; /* the one condition, if no row's contents are wanted; or NULL */
	Sink count_sink;
	Call *ranked;    /* what a sort above keeps the best rows by; or NULL */
	int rank_column; /* its place in the target list */
	Best best;

	bool drain_tested;   /* the source's rows in hand have passed drained_quals */
	bool passes_through; /* every call is patient, so the child's rows need no chunk */
	bool turned;         /* a cursor has gone backwards, so a chunk is one row */

	/* In the current chunk. */
	int next;               /* among the wanted rows */
	int row;                /* the one in the slot, or NO_ROW */
	int settled_filters;    /* that every wanted row is known to pass */
	uint64 visit;           /* counts the times that a chunk's row has been put in the slot */
	uint64 window_requests; /* 0 if no window is due */
	bool only_peeks;        /* calls give only the answers that they have, as none may fail */
	bool has_guessed;       /* one had none, and gave NULL */
	uint64 empty_rows;      /* that are yet to be returned for a count */

	Tally tally;
	struct SharedScan *shared; /* in a parallel scan */
};

/* batch.c. GpuIndexScan is this node with another source, and shares the last three. */
extern void batch_compile(BatchScan *scan);
extern void batch_open(BatchScan *scan);
extern TupleTableSlot *batch_next_row(CustomScanState *node);
extern void batch_rescan(CustomScanState *node);
extern void batch_end(CustomScanState *node);

/* batch_calls.c */
extern Call *call_create(BatchScan *scan, const Reach *reach);
extern Call *call_create_answered(BatchScan *scan, Node *expression, int varying_text);
extern Call *find_call(const BatchScan *scan, const Node *expression);
extern bool call_rescan(Call *call); /* returns whether it is patient */
extern void call_forget(Call *call);
extern void call_review(Call *call, const Chunk *spent, bool will_drain);

/* batch_results.c */
extern Datum call_result(Call *call, ReturnSetInfo *set, bool *is_null);
extern void call_offer(Call *call, Chunk *chunk);

/* For a call that has no step: sets its program, if it can. Returns false if it is always NULL. */
extern bool call_prepare(Call *call);

/* batch_guards.c: windows are asked for in the middle of a row, and opened between rows. */
extern Datum operand_value(Operand *operand, bool *is_null);
extern bool window_can_open(const Call *call, bool is_drained);
extern void window_request(Call *call);
extern void windows_open(BatchScan *scan, Chunk *chunk);
extern void windows_forget(BatchScan *scan);

/* batch_filter.c: a condition may have no filter, and a filter's calls may not be ready to run. */
extern Filter *filter_create(const BatchScan *scan, Node *condition);
extern bool filter_apply(const Filter *filter, BatchScan *scan, Chunk *chunk);

/* batch_sinks.c */
extern void sinks_plan(BatchScan *scan);
extern void sinks_forget(BatchScan *scan);
extern bool count_apply(BatchScan *scan, Chunk *chunk);
extern void rank_apply(BatchScan *scan, Chunk *chunk);
extern bool rank_rules_out(BatchScan *scan, const Chunk *chunk, int row);
extern void rank_note(BatchScan *scan, TupleTableSlot *returned);

/* batch_compile.c */
extern void create_slot(BatchScan *scan);
extern void compile_expressions(BatchScan *scan, int harmless_count, int drained_count,
                                List *offers);

/* batch_parallel.c */
extern Size parallel_estimate(CustomScanState *node, ParallelContext *context);
extern void parallel_begin(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_restart(CustomScanState *node, ParallelContext *context, void *shared);
extern void parallel_join(CustomScanState *node, shm_toc *contents, void *shared);
extern void parallel_share_tally(CustomScanState *node);
extern void parallel_shutdown(CustomScanState *node);

/* batch_stock.c */
extern void stock_begin_scan(CustomScanState *node, int flags);
extern TupleTableSlot *stock_next_row(CustomScanState *node);

/* batch_explain.c */
extern void explain_batches(CustomScanState *node, List *ancestors, struct ExplainState *explain);

/* Puts the scan's row in the slot. */
static inline void
visit_row(BatchScan *scan, const Chunk *chunk)
{
	scan->visit++;
	ResetExprContext(scan->node.ss.ps.ps_ExprContext);
	scan->pipeline.source->store(scan->pipeline.source, chunk, scan->row, scan->slot);
}

static inline bool
call_can_start(const Call *call, const Chunk *chunk)
{
	return call->step != NULL && pass_can_start(call->step, chunk);
}

/* The row in the slot, if the call's window has its texts; or NULL. */
static inline const WindowRow *
window_row(const Call *call)
{
	const Window *window = &call->window;
	int i = call->scan->next - 1;

	return i >= window->first && i < window->end && window->rows[i - window->first].is_reached
	           ? &window->rows[i - window->first]
	           : NULL;
}

/* What the index knows of the row in the slot, or NULL. */
static inline const Known *
known_of_row(const BatchScan *scan)
{
	return ((const TupleRow *) scan->pipeline.current->rows)[scan->row].known;
}

#endif
