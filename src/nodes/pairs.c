#include "compat.h"

#include <math.h>

#include EXPLAIN_FORMAT_HEADER
#include EXPLAIN_STATE_HEADER
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "nodes/pairs.h"
#include "planner/expressions.h"

/* Far below what the engines can number. */
#define MAX_TABLE_ROWS (1 << 26)
#define MAX_TABLE_BYTES ((size_t) 1 << 30)

static const CustomScan *
plan_of(const PairNode *pairs)
{
	return (const CustomScan *) pairs->node.ss.ps.plan;
}

static ProbeReader
begin_reader(PairNode *pairs, int text, SimilarityList keys, KeyField hash)
{
	PlanState *state = &pairs->node.ss.ps;
	const List *fields = lsecond(plan_of(pairs)->custom_private);
	int count = list_length(fields) / KEY_FIELDS;
	ProbeReader reader = {
		.text = ExecInitExpr(list_nth(pairs->call.args, text), state),
		.keys = ExecInitExprList(list_nth(plan_of(pairs)->custom_exprs, keys), state),
		.hashes = palloc(count * sizeof(FmgrInfo)),
		.collations = palloc(count * sizeof(Oid)),
	};

	for (int key = 0; key < count; key++)
	{
		fmgr_info(list_nth_oid(fields, key * KEY_FIELDS + (int) hash), &reader.hashes[key]);
		reader.collations[key] = list_nth_oid(fields, key * KEY_FIELDS + KEY_COLLATION);
	}
	return reader;
}

/* Setting this up also checks that the user may call the function. */
static ExprState *
begin_function(PairNode *pairs, FuncExpr *call)
{
	call->args = list_copy(call->args);
	for (PairColumn text = 0; text < PAIR_VALUE; text++)
		lfirst(list_nth_cell(call->args, text)) =
			makeVar(INDEX_VAR, (AttrNumber) (pairs->first_pair_column + text + 1), TEXTOID, -1,
		            InvalidOid, 0);
	return ExecInitExpr((Expr *) call, &pairs->node.ss.ps);
}

void
pairs_begin(PairNode *pairs, int first_inner_column, int flags)
{
	const CustomScan *plan = plan_of(pairs);
	PlanState *state = &pairs->node.ss.ps;
	FuncExpr *call = similarity_call(plan);
	List *bound = list_nth(plan->custom_exprs, SIMILARITY_BOUND);
	int table_text = similarity_field(plan, SIMILARITY_TABLE_TEXT);

	if (!is_finder_call((Node *) call, &pairs->call))
		elog(ERROR, "function %u can no longer be used in a similarity join", call->funcid);
	pairs->call.table_text = table_text;
	pairs->inner = begin_side(&pairs->node, llast(plan->custom_plans), first_inner_column,
	                          flags & ~EXEC_FLAG_REWIND);
	pairs->first_pair_column = first_inner_column + pairs->inner.width;
	pairs->gives_integer = call->funcresulttype == INT4OID;
	pairs->table_reader = begin_reader(pairs, table_text, SIMILARITY_TABLE_KEYS, KEY_TABLE_HASH);
	pairs->probe_reader = begin_reader(pairs, !table_text, SIMILARITY_PROBE_KEYS, KEY_PROBE_HASH);
	pairs->probe_reader.bound = bound != NIL ? ExecInitExpr(linitial(bound), state) : NULL;
	pairs->options = ExecInitExprList(list_copy_tail(pairs->call.args, PAIR_VALUE), state);
	pairs->guards = ExecInitQual(list_nth(plan->custom_exprs, SIMILARITY_GUARDS), state);
	pairs->conditions = ExecInitQual(list_nth(plan->custom_exprs, SIMILARITY_CONDITIONS), state);
	pairs->function = begin_function(pairs, call);
	pairs->rows.memory =
		AllocSetContextCreate(state->state->es_query_cxt, "gpugrep table", ALLOCSET_DEFAULT_SIZES);
	begin_scan_tuple(&pairs->node);
}

/* These return false at a NULL, with which no condition can pass. */
static bool
read_group(const ProbeReader *reader, ExprContext *context, Probe *probe)
{
	ListCell *cell;

	foreach (cell, reader->keys)
	{
		int key = foreach_current_index(cell);
		bool is_null;
		Datum value = ExecEvalExpr(lfirst(cell), context, &is_null);

		if (is_null)
			return false;
		value = FunctionCall1Coll(&reader->hashes[key], reader->collations[key], value);
		probe->group = hash_combine(probe->group, DatumGetUInt32(value));
	}
	return true;
}

static bool
read_bound(const PairNode *pairs, const ProbeReader *reader, ExprContext *context, Probe *probe)
{
	double farthest = pairs->call.is_similarity ? -INFINITY : INFINITY;
	bool is_null;

	probe->bound = farthest;
	if (reader->bound == NULL)
		return true;

	Datum value = ExecEvalExpr(reader->bound, context, &is_null);

	if (is_null)
		return false;

	double bound = bound_as_double(value, exprType((Node *) reader->bound->expr));

	/* To the server, NaN is greater than any number. */
	probe->bound = isnan(bound) ? INFINITY : bound;
	if (similarity_field(plan_of(pairs), SIMILARITY_EXCLUDES_BOUND))
		probe->bound = nextafter(probe->bound, -farthest);
	return true;
}

static Probe
read_probe(const PairNode *pairs, const ProbeReader *reader, MemoryContext memory)
{
	ExprContext *context = pairs->node.ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	Probe probe = {0};
	Datum value = 0;
	bool is_null = true;

	ResetExprContext(context);
	if (read_group(reader, context, &probe) && read_bound(pairs, reader, context, &probe))
		value = ExecEvalExpr(reader->text, context, &is_null);
	MemoryContextSwitchTo(memory);
	if (!is_null)
		probe.text =
			span_of_text(column_of((Node *) reader->text->expr) != NULL ? DatumGetTextPP(value)
		                                                                : DatumGetTextPCopy(value));
	MemoryContextSwitchTo(caller);
	return probe;
}

Probe
pairs_read_probe(PairNode *pairs, MemoryContext memory)
{
	return read_probe(pairs, &pairs->probe_reader, memory);
}

static void
forget_table(PairNode *pairs)
{
	MemoryContextReset(pairs->rows.memory);
	pairs->rows = (Rows){pairs->rows.memory};
	pairs->texts = pairs->textless = (DynArray){0};
	pairs->has_texts = false;
	pairs->table = NULL;
}

static bool
is_full(const PairNode *pairs, size_t text_bytes)
{
	const PairFinder *finder = pairs->call.finder;
	size_t bytes = MemoryContextMemAllocated(pairs->rows.memory, false) +
	               pairs->rows.count * finder->bytes_per_row + text_bytes * finder->bytes_per_byte;

	return bytes >= finder_memory_limit() || pairs->rows.count == MAX_TABLE_ROWS ||
	       text_bytes >= MAX_TABLE_BYTES;
}

void
pairs_read_pass(PairNode *pairs)
{
	Arena arena = arena_in(pairs->rows.memory);
	size_t text_bytes = 0;

	forget_table(pairs);
	pairs->pass++;
	pairs->most_passes = Max(pairs->most_passes, pairs->pass);
	do
	{
		TupleTableSlot *slot = ExecProcNode(pairs->inner.child);

		CHECK_FOR_INTERRUPTS();
		pairs->is_last_pass = TupIsNull(slot);
		if (pairs->is_last_pass)
			return;
		copy_row(&pairs->rows, slot, pairs->inner.width);
		load_copy(&pairs->node, &pairs->inner, &pairs->rows, pairs->rows.count - 1);

		Probe row = read_probe(pairs, &pairs->table_reader, pairs->rows.memory);

		dynarray_add(&pairs->texts, &row, sizeof(Probe), &arena);
		if (row.text.data == NULL)
			dynarray_add(&pairs->textless, &(uint32){pairs->rows.count - 1}, sizeof(uint32),
			             &arena);
		pairs->has_texts |= row.text.data != NULL;
		text_bytes += row.text.length;
	} while (!is_full(pairs, text_bytes));
}

void
pairs_rescan(PairNode *pairs, bool may_keep)
{
	PlanState *child = pairs->inner.child;

	if (pairs->node.ss.ps.chgParam != NULL)
		UpdateChangedParamSet(child, pairs->node.ss.ps.chgParam);
	if (pairs->pass == 0 ||
	    (may_keep && pairs->pass == 1 && pairs->is_last_pass && child->chgParam == NULL))
		return;
	forget_table(pairs);
	pairs->pass = 0;

	/* A child whose parameters have changed rescans itself. */
	if (child->chgParam == NULL)
		ExecReScan(child);
}

/* A NULL option makes every value NULL, as NULL texts do. */
static void
prepare_table(PairNode *pairs)
{
	const FinderCall *call = &pairs->call;
	MemoryContext caller = MemoryContextSwitchTo(pairs->rows.memory);
	NullableDatum args[MAX_FUNCTION_ARGS] = {0};
	int count = PAIR_VALUE;
	ListCell *cell;

	foreach (cell, pairs->options)
	{
		NullableDatum *option = &args[count++];

		option->value =
			ExecEvalExpr(lfirst(cell), pairs->node.ss.ps.ps_ExprContext, &option->isnull);
		if (!option->isnull &&
		    get_typlen(exprType((Node *) ((ExprState *) lfirst(cell))->expr)) == -1)
			option->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(option->value));
	}
	if (call_gives_null(call->function, args, PAIR_VALUE, count))
		pairs->has_texts = false;
	else
	{
		Oid collation = (Oid) similarity_field(plan_of(pairs), SIMILARITY_COLLATION);

		pairs->table = call->finder->prepare(call, call->function->prepare(args, count, collation),
		                                     pairs->texts.items, pairs->rows.count);
	}
	MemoryContextSwitchTo(caller);
}

Neighbours
pairs_search(PairNode *pairs, const Probe *probes, int count, Wanted wanted, MemoryContext memory)
{
	static const size_t none[2];
	Neighbours found = {0};

	if (pairs->table == NULL && pairs->has_texts && probes->text.data != NULL)
		prepare_table(pairs);
	if (pairs->table == NULL)
		return (Neighbours){1, none};

	MemoryContext caller = MemoryContextSwitchTo(memory);

	while (found.probes == 0)
	{
		MemoryContextReset(memory);
		found = pairs->call.finder->search(pairs->table, probes, count, wanted, &pairs->tally);
	}
	MemoryContextSwitchTo(caller);
	return found;
}

static void
store_value(PairNode *pairs, double value)
{
	TupleTableSlot *slot = pairs->node.ss.ss_ScanTupleSlot;
	int column = pairs->first_pair_column + PAIR_VALUE;

	slot->tts_isnull[column] = isnan(value);
	if (!isnan(value))
		slot->tts_values[column] =
			pairs->gives_integer ? Int32GetDatum((int32) value) : Float8GetDatum(value);
}

void
pairs_load(PairNode *pairs, Neighbour neighbour)
{
	load_copy(&pairs->node, &pairs->inner, &pairs->rows, (int) neighbour.row);
	store_value(pairs, neighbour.value);
}

static double
call_function(PairNode *pairs, Span probe, Span row)
{
	TupleTableSlot *slot = pairs->node.ss.ss_ScanTupleSlot;
	ExprContext *context = pairs->node.ss.ps.ps_ExprContext;
	bool is_null;

	if (probe.data == NULL || row.data == NULL)
		return NAN;

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	for (int column = 0; column < PAIR_VALUE; column++)
	{
		Span span = column == pairs->call.table_text ? row : probe;

		slot->tts_isnull[pairs->first_pair_column + column] = false;
		slot->tts_values[pairs->first_pair_column + column] =
			PointerGetDatum(cstring_to_text_with_len((const char *) span.data, (int) span.length));
	}

	Datum value = ExecEvalExpr(pairs->function, context, &is_null);

	MemoryContextSwitchTo(caller);
	if (is_null)
		return NAN;
	return pairs->gives_integer ? DatumGetInt32(value) : DatumGetFloat8(value);
}

bool
pairs_test(PairNode *pairs, const Probe *probe, Neighbour *neighbour)
{
	ExprContext *context = pairs->node.ss.ps.ps_ExprContext;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context);
	pairs_load(pairs, *neighbour);
	if (!ExecQual(pairs->guards, context))
		return false;
	if (isnan(neighbour->value))
	{
		const Probe *row = (const Probe *) pairs->texts.items + neighbour->row;

		neighbour->value = call_function(pairs, probe->text, row->text);
		store_value(pairs, neighbour->value);
	}
	return ExecQual(pairs->conditions, context);
}

void
pairs_explain(PairNode *pairs, const char *label, List *ancestors, ExplainState *explain)
{
	const CustomScan *plan = plan_of(pairs);
	List *context =
		set_deparse_context_plan(explain->deparse_cxt, pairs->node.ss.ps.plan, ancestors);
	List *keys = list_nth(plan->custom_exprs, SIMILARITY_TABLE_KEYS);
	List *conditions = list_concat_copy(list_nth(plan->custom_exprs, SIMILARITY_GUARDS),
	                                    list_nth(plan->custom_exprs, SIMILARITY_CONDITIONS));

	if (conditions != NIL)
		ExplainPropertyText(
			label,
			deparse_expression((Node *) make_ands_explicit(conditions), context, true, false),
			explain);
	if (keys != NIL)
		ExplainPropertyText("Hash Key", deparse_expression((Node *) keys, context, true, false),
		                    explain);
	if (!explain->analyze)
		return;
	ExplainPropertyInteger("Passes", NULL, pairs->most_passes, explain);
	ExplainPropertyFloat("CPU Batches", NULL, pairs->tally.of[DEVICE_CPU][COUNT_BATCHES], 0,
	                     explain);
	ExplainPropertyFloat("GPU Batches", NULL, pairs->tally.of[DEVICE_GPU][COUNT_BATCHES], 0,
	                     explain);
}
