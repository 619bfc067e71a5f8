/*
 * The GpuIndexScan node: a GpuBatch whose source is an index. The index answers one call, or for a
 * count several, and any others are batched over the rows that it finds.
 */
#include "compat.h"

#include EXPLAIN_FORMAT_HEADER
#include EXPLAIN_STATE_HEADER
#include "access/genam.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "index/source.h"
#include "nodes/batch.h"
#include "nodes/index_scan.h"
#include "planner/index_plan.h"

/* A comparison of the call with a value. */
typedef struct Bound
{
	StrategyNumber strategy;
	ExprState *value;
} Bound;

/* A call that the index answers. */
typedef struct Answered
{
	Call *call;
	int text;
	List *bounds;
} Answered;

/* What any BatchScan shares follows it. */
typedef struct SharedIndexScan
{
	SharedSearch search;
	pg_atomic_uint64 rows_counted; /* by workers, for EXPLAIN */
	pg_atomic_uint64 fetches;
} SharedIndexScan;

#define SHARED_BYTES MAXALIGN(sizeof(SharedIndexScan))

typedef struct IndexSearchScan
{
	BatchScan batch;
	Relation index;
	Call *call; /* the first that the index answers; NULL below a join */
	List *answered;
	IndexRequest of_join;
	IndexCounts counts;
	uint64 rows_taken;       /* of those */
	SharedIndexScan *shared; /* in a parallel scan */
} IndexSearchScan;

static int
field_of(const IndexSearchScan *scan, IndexField field)
{
	return list_nth_int(((const CustomScan *) scan->batch.node.ss.ps.plan)->custom_private, field);
}

static Bounds
evaluate_bound(const BatchFunction *function, const Bound *bound, ExprContext *context)
{
	bool is_null;
	Datum datum = ExecEvalExprSwitchContext(bound->value, context, &is_null);

	return is_null ? EMPTY_BOUNDS
	               : bounds_of_comparison(function, bound->strategy, datum,
	                                      exprType((Node *) bound->value->expr));
}

/* Returns false if the call is always NULL. */
static bool
request_call(const Answered *answered, IndexRequest *request)
{
	Call *call = answered->call;
	bool has_values = call_prepare(call);
	ListCell *cell;

	request->function = call->shape.function;
	request->program = call->program;
	request->text = answered->text;
	if (request->program != NULL && request->function->text_count > 1)
		request->constant =
			span_of_text((text *) DatumGetPointer(call->args[!request->text].value));
	if (request->function->yield == YIELD_VERDICT)
		request->bounds.low = request->bounds.high =
			call->shape.negated ? VERDICT_FALSE : VERDICT_TRUE;
	foreach (cell, answered->bounds)
		request->bounds =
			bounds_of_both(request->bounds, evaluate_bound(request->function, lfirst(cell),
		                                                   call->scan->node.ss.ps.ps_ExprContext));
	return has_values;
}

static void
make_request(void *context, IndexRequest *request)
{
	IndexSearchScan *scan = context;
	ListCell *cell;

	if (scan->call == NULL)
	{
		*request = scan->of_join;
		return;
	}
	request->tally = &scan->batch.tally;
	request->shared = scan->shared != NULL ? &scan->shared->search : NULL;
	request->wants_nulls = field_of(scan, INDEX_WANTS_NULLS);
	request->wants_empty_lists = field_of(scan, INDEX_WANTS_EMPTY_LISTS);
	request->order = field_of(scan, INDEX_ORDER);
	request->nulls_first = field_of(scan, INDEX_NULLS_FIRST);
	request->expected_rows = field_of(scan, INDEX_EXPECTED_ROWS);
	request->counts = field_of(scan, INDEX_COUNTS) ? &scan->counts : NULL;
	if (!request_call(linitial(scan->answered), request) && !request->wants_nulls)
		request->bounds = EMPTY_BOUNDS;
	for_each_from (cell, scan->answered, 1)
	{
		IndexRequest *further = palloc(sizeof(IndexRequest));

		*further = (IndexRequest){.bounds = sink_of_all_rows().bounds, .further = request->further};
		if (!request_call(lfirst(cell), further) || bounds_are_empty(further->bounds))
			request->bounds = EMPTY_BOUNDS;
		further->sink = (Sink){SINK_ROWS, .bounds = further->bounds};
		request->further = further;
	}
}

/* As in any scan, the call can fail only on a row that passes the conditions. */
static bool
evaluate(void *context, const TupleRow *row, Datum *result)
{
	IndexSearchScan *scan = context;
	PlanState *state = &scan->batch.node.ss.ps;
	bool is_null;

	scan->batch.row = NO_ROW;
	tuple_source_show(scan->batch.tuples, row, scan->batch.slot);
	if (!ExecQualAndReset(state->qual, state->ps_ExprContext))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(state->ps_ExprContext->ecxt_per_tuple_memory);

	*result = call_result(scan->call, NULL, &is_null);
	MemoryContextSwitchTo(caller);
	return !is_null;
}

static Answered *
answer_call(IndexSearchScan *scan, Node *call, int text)
{
	PlanState *state = &scan->batch.node.ss.ps;
	Answered *answered = palloc(sizeof(Answered));
	ListCell *cell;

	*answered = (Answered){call_create_answered(&scan->batch, call, text), text};
	foreach (cell, state->plan->qual)
	{
		StrategyNumber strategy;
		Expr *value = bound_on_call(lfirst(cell), call, &strategy);

		if (value == NULL || !is_fixed((Node *) value))
			continue;

		Bound *bound = palloc(sizeof(Bound));

		*bound = (Bound){strategy, ExecInitExpr(value, state)};
		answered->bounds = lappend(answered->bounds, bound);
	}
	return answered;
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	IndexSearchScan *scan = (IndexSearchScan *) node;
	BatchScan *batch = &scan->batch;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	ListCell *cell;

	batch->demand = DEMAND_SOME;
	pipeline_init(&batch->pipeline, NULL, &batch->tally);
	create_slot(batch);
	foreach (cell, plan->custom_exprs)
		scan->answered = lappend(
			scan->answered, answer_call(scan, lfirst(cell),
		                                field_of(scan, INDEX_TEXT + foreach_current_index(cell))));
	scan->call = scan->answered != NIL ? linitial(batch->calls) : NULL;
	compile_expressions(batch, 0, 0, NIL);
	scan->of_join = (IndexRequest){.bounds = sink_of_all_rows().bounds};
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	IndexSearchScan *scan = (IndexSearchScan *) node;
	BatchScan *batch = &scan->batch;

	if (unlikely(scan->index == NULL))
	{
		scan->index = index_open((Oid) field_of(scan, INDEX_OID), AccessShareLock);
		batch->tuples = index_source_create(node->ss.ss_currentRelation, scan->index,
		                                    node->ss.ps.state->es_snapshot, batch->texts,
		                                    (IndexUser){make_request, evaluate});
		batch->tuples->context = scan;
		batch->pipeline.source = &batch->tuples->source;
	}
	return batch_next_row(node);
}

static void
end_node(CustomScanState *node)
{
	IndexSearchScan *scan = (IndexSearchScan *) node;

	batch_end(node);
	if (scan->index != NULL)
		index_close(scan->index, NoLock);
}

static void
explain_node(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const IndexSearchScan *scan = (IndexSearchScan *) node;
	SinkKind order = field_of(scan, INDEX_ORDER);
	const char *name = get_rel_name((Oid) field_of(scan, INDEX_OID));

	ExplainPropertyText(
		"Index", explain->format == EXPLAIN_FORMAT_TEXT ? quote_identifier(name) : name, explain);
	if (scan->call != NULL)
	{
		List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
		List *calls = ((const CustomScan *) node->ss.ps.plan)->custom_exprs;
		char *call = deparse_expression(
			(Node *) calls, context, explain->verbose || list_length(explain->rtable) > 1, false);
		bool nulls_first = field_of(scan, INDEX_NULLS_FIRST);

		if (order == SINK_ROWS)
			ExplainPropertyText("Index Search", call, explain);
		else if (order == SINK_LOWEST)
			ExplainPropertyText("Order By",
			                    psprintf("%s%s", call, nulls_first ? " NULLS FIRST" : ""), explain);
		else
			ExplainPropertyText(
				"Order By", psprintf("%s DESC%s", call, nulls_first ? "" : " NULLS LAST"), explain);
	}
	if (field_of(scan, INDEX_COUNTS) && explain->analyze)
	{
		ExplainPropertyUInteger("Rows Counted", NULL, scan->counts.rows, explain);
		ExplainPropertyUInteger("Heap Fetches", NULL, scan->counts.fetches, explain);
	}
	if (scan->batch.calls != NIL)
		explain_batches(node, ancestors, explain);
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *context)
{
	return SHARED_BYTES + parallel_estimate(node, context);
}

static void
begin_shared(CustomScanState *node, ParallelContext *context, void *memory)
{
	SharedIndexScan *shared = ((IndexSearchScan *) node)->shared = memory;

	shared_search_init(&shared->search);
	pg_atomic_init_u64(&shared->rows_counted, 0);
	pg_atomic_init_u64(&shared->fetches, 0);
	parallel_begin(node, context, (char *) memory + SHARED_BYTES);
}

static void
restart_shared(CustomScanState *node, ParallelContext *context, void *memory)
{
	shared_search_init(&((SharedIndexScan *) memory)->search);
}

static void
join_shared(CustomScanState *node, shm_toc *contents, void *memory)
{
	((IndexSearchScan *) node)->shared = memory;
	parallel_join(node, contents, (char *) memory + SHARED_BYTES);
}

/* A count reads to the end, so its workers have left by the time the leader does. */
static void
leave_shared(CustomScanState *node)
{
	IndexSearchScan *scan = (IndexSearchScan *) node;
	SharedIndexScan *shared = scan->shared;

	if (shared != NULL && IsParallelWorker())
	{
		pg_atomic_fetch_add_u64(&shared->rows_counted, (int64) scan->counts.rows);
		pg_atomic_fetch_add_u64(&shared->fetches, (int64) scan->counts.fetches);
	}
	else if (shared != NULL)
	{
		scan->counts.fetches += pg_atomic_read_u64(&shared->fetches);
		scan->counts.rows += pg_atomic_read_u64(&shared->rows_counted);
		scan->rows_taken = scan->counts.rows;
	}
	scan->shared = NULL;
	parallel_shutdown(node);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GpuIndexScan",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = batch_rescan,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = begin_shared,
	.ReInitializeDSMCustomScan = restart_shared,
	.InitializeWorkerCustomScan = join_shared,
	.ShutdownCustomScan = leave_shared,
	.ExplainCustomScan = explain_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(IndexSearchScan), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods index_scan_methods = {"GpuIndexScan", create_node};

static bool
is_index_scan(const PlanState *node)
{
	return IsA(node, CustomScanState) && ((const CustomScanState *) node)->methods == &exec_methods;
}

uint64
index_scan_take_count(PlanState *node)
{
	if (!is_index_scan(node))
		return 0;

	IndexSearchScan *scan = (IndexSearchScan *) node;
	uint64 rows = scan->counts.rows - scan->rows_taken;

	scan->rows_taken = scan->counts.rows;
	return rows;
}

bool
index_scan_serves_join(const PlanState *node)
{
	return is_index_scan(node) && ((const IndexSearchScan *) node)->call == NULL;
}

void
index_scan_search_for(PlanState *node, const BatchFunction *function, void *program,
                      bool wants_empty_lists, Tally *tally)
{
	((IndexSearchScan *) node)->of_join =
		(IndexRequest){function, program, .tally = tally, .bounds = sink_of_all_rows().bounds,
	                   .wants_empty_lists = wants_empty_lists};
}

const Known *
index_scan_known(const PlanState *node)
{
	return known_of_row((const BatchScan *) node);
}
