/*
 * The GpuSimilarityJoin node. It reads outer rows in chunks, has the finder list the neighbours of
 * as many as it has room for, and returns those pairs before it asks for more.
 *
 * If the inner rows do not all fit, each pass writes the outer rows that it has not settled to a
 * tuplestore, with their Probes and whether they have had a partner. The next pass reads that.
 */
#include "compat.h"

#include <math.h>

#include EXPLAIN_FORMAT_HEADER
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "nodes/pairs.h"

/* Chunks grow from this, so that a LIMIT stays cheap. */
#define FIRST_CHUNK_ROWS 16
#define CHUNK_GROWTH 4

/* A chunk may take this share of what a table may. */
#define CHUNKS_PER_TABLE 8

/* A large chunk is sorted into classes, by its texts' lengths and a hash of how they start. */
#define SORTED_LENGTHS 64
#define SORTED_STARTS 256
#define CLASSES (SORTED_LENGTHS * SORTED_STARTS)
#define MIN_SORTED_ROWS 4096
#define START_BYTES 4

/* Where one partner settles a row, so many are tried before all are asked for. */
#define FIRST_TRIES 4

/* In the tuplestore, these follow the outer plan's columns. */
typedef enum SpoolColumn
{
	SPOOL_TEXT,
	SPOOL_GROUP,
	SPOOL_BOUND,
	SPOOL_MATCHED,
	SPOOL_COLUMNS
} SpoolColumn;

typedef struct SimilarityJoin
{
	PairNode pairs;
	JoinType type;
	Wanted wanted;
	Side outer;
	bool is_drained;          /* this pass has read its last outer row */
	Tuplestorestate *earlier; /* what the last pass left, or NULL in the first */
	Tuplestorestate *later;
	TupleTableSlot *read_slot;
	TupleTableSlot *write_slot;

	Rows chunk;
	int chunk_rows; /* at most */
	bool *matched;
	Probe *probes; /* in the order of the search */
	int *row_of;   /* each of those */
	int next_probe;

	MemoryContext found_memory;
	Neighbours found;
	int first_found; /* the probe that its first list is for */

	bool row_is_open;         /* the one before next_probe may yet give output */
	bool may_have_more;       /* than are in its list */
	MemoryContext row_memory; /* for its whole list, if that is asked for */
	const Neighbour *next_neighbour;
	size_t neighbours_left;
} SimilarityJoin;

static bool
stops_at_partner(const SimilarityJoin *join)
{
	return join->type == JOIN_SEMI || join->type == JOIN_ANTI;
}

static bool
keeps_lone_rows(const SimilarityJoin *join)
{
	return join->type == JOIN_LEFT || join->type == JOIN_ANTI;
}

static TupleDesc
spool_columns(const SimilarityJoin *join)
{
	static const Oid types[] = {[SPOOL_TEXT] = TEXTOID,
	                            [SPOOL_GROUP] = INT4OID,
	                            [SPOOL_BOUND] = FLOAT8OID,
	                            [SPOOL_MATCHED] = BOOLOID};
	int width = join->outer.width;
	TupleDesc columns = CreateTemplateTupleDesc(width + SPOOL_COLUMNS);

	for (int i = 1; i <= width; i++)
		TupleDescCopyEntry(columns, i, ExecGetResultType(join->outer.child), i);
	for (int i = 0; i < SPOOL_COLUMNS; i++)
		TupleDescInitEntry(columns, width + i + 1, NULL, types[i], -1, 0);
	return columns;
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	SimilarityJoin *join = (SimilarityJoin *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	MemoryContext query = state->es_query_cxt;

	join->type = similarity_field(plan, SIMILARITY_JOIN_TYPE);
	join->wanted = (Wanted){stops_at_partner(join) ? WANTED_ANY : WANTED_ALL, FIRST_TRIES};
	join->outer = begin_side(node, linitial(plan->custom_plans), 0, flags);
	pairs_begin(&join->pairs, join->outer.width, flags);

	TupleDesc columns = spool_columns(join);

	join->read_slot = ExecInitExtraTupleSlot(state, columns, &TTSOpsMinimalTuple);
	join->write_slot = ExecInitExtraTupleSlot(state, columns, &TTSOpsVirtual);
	join->chunk.memory = AllocSetContextCreate(query, "gpugrep probes", ALLOCSET_DEFAULT_SIZES);
	join->found_memory = AllocSetContextCreate(query, "gpugrep pairs", ALLOCSET_DEFAULT_SIZES);
	join->row_memory = AllocSetContextCreate(query, "gpugrep row's pairs", ALLOCSET_SMALL_SIZES);
}

/* Leaves the outer row in the scan tuple for the next pass. */
static void
spool_row(SimilarityJoin *join, const Probe *probe, bool matched)
{
	const PlanState *state = &join->pairs.node.ss.ps;
	const TupleTableSlot *scanned = join->pairs.node.ss.ss_ScanTupleSlot;
	TupleTableSlot *slot = join->write_slot;
	Datum *extras = slot->tts_values + join->outer.width;
	MemoryContext caller = MemoryContextSwitchTo(state->state->es_query_cxt);

	if (join->later == NULL)
		join->later = tuplestore_begin_heap(false, false, work_mem);
	ResetExprContext(state->ps_ExprContext);
	MemoryContextSwitchTo(state->ps_ExprContext->ecxt_per_tuple_memory);
	ExecStoreAllNullTuple(slot);
	memcpy(slot->tts_values, scanned->tts_values, join->outer.width * sizeof(Datum));
	memcpy(slot->tts_isnull, scanned->tts_isnull, join->outer.width);
	memset(slot->tts_isnull + join->outer.width, false, SPOOL_COLUMNS);
	extras[SPOOL_TEXT] = PointerGetDatum(
		cstring_to_text_with_len((const char *) probe->text.data, (int) probe->text.length));
	extras[SPOOL_GROUP] = UInt32GetDatum(probe->group);
	extras[SPOOL_BOUND] = Float8GetDatum(probe->bound);
	extras[SPOOL_MATCHED] = BoolGetDatum(matched);
	tuplestore_puttupleslot(join->later, slot);
	MemoryContextSwitchTo(caller);
}

static bool
read_spooled_row(SimilarityJoin *join)
{
	TupleTableSlot *slot = join->read_slot;
	const Datum *extras = slot->tts_values + join->outer.width;
	int row = join->chunk.count;

	if (!tuplestore_gettupleslot(join->earlier, true, false, slot))
		return false;
	copy_row(&join->chunk, slot, join->outer.width);

	MemoryContext caller = MemoryContextSwitchTo(join->chunk.memory);

	join->probes[row] =
		(Probe){span_of_text(DatumGetTextPCopy(extras[SPOOL_TEXT])),
	            DatumGetUInt32(extras[SPOOL_GROUP]), DatumGetFloat8(extras[SPOOL_BOUND])};
	join->matched[row] = DatumGetBool(extras[SPOOL_MATCHED]);
	MemoryContextSwitchTo(caller);
	return true;
}

/* As in a nested loop, neither side's texts are computed if the other has no rows. */
static bool
read_outer_row(SimilarityJoin *join)
{
	PairNode *pairs = &join->pairs;
	TupleTableSlot *slot = ExecProcNode(join->outer.child);
	int row = join->chunk.count;

	if (TupIsNull(slot))
		return false;
	copy_row(&join->chunk, slot, join->outer.width);
	if (pairs->pass == 0)
		pairs_read_pass(pairs);
	load_copy(&pairs->node, &join->outer, &join->chunk, row);
	join->probes[row] =
		pairs->rows.count > 0 ? pairs_read_probe(pairs, join->chunk.memory) : (Probe){0};
	join->matched[row] = false;
	return pairs->rows.count > 0 || keeps_lone_rows(join);
}

static void
forget_chunk(SimilarityJoin *join)
{
	MemoryContextReset(join->chunk.memory);
	join->chunk = (Rows){join->chunk.memory};
	join->found = (Neighbours){0};
	join->next_probe = join->first_found = 0;
}

static int
class_of(Span text)
{
	uint32 start = 0;

	for (size_t i = 0; i < smaller(text.length, START_BYTES); i++)
		start = 31 * start + text.data[i];
	return (int) (smaller(text.length, SORTED_LENGTHS - 1) * SORTED_STARTS + start % SORTED_STARTS);
}

/* Probes that are alike look at the same parts of a table, which then stay in the cache. */
static void
sort_probes(SimilarityJoin *join)
{
	MemoryContext memory = join->chunk.memory;
	const Probe *probes = join->probes;
	int count = join->chunk.count;

	join->row_of = MemoryContextAlloc(memory, count * sizeof(int));
	for (int row = 0; row < count; row++)
		join->row_of[row] = row;
	if (count < MIN_SORTED_ROWS)
		return;

	int *starts = MemoryContextAllocZero(memory, (CLASSES + 1) * sizeof(int));

	join->probes = MemoryContextAlloc(memory, count * sizeof(Probe));
	for (int row = 0; row < count; row++)
		starts[class_of(probes[row].text) + 1]++;
	for (int i = 0; i < CLASSES; i++)
		starts[i + 1] += starts[i];
	for (int row = 0; row < count; row++)
	{
		int place = starts[class_of(probes[row].text)]++;

		join->probes[place] = probes[row];
		join->row_of[place] = row;
	}
}

static bool
read_chunk(SimilarityJoin *join)
{
	const PairFinder *finder = join->pairs.call.finder;
	MemoryContext memory = join->chunk.memory;

	forget_chunk(join);
	join->chunk_rows =
		Min(Max(CHUNK_GROWTH * join->chunk_rows, FIRST_CHUNK_ROWS), finder->chunk_rows);
	join->probes = MemoryContextAlloc(memory, join->chunk_rows * sizeof(Probe));
	join->matched = MemoryContextAlloc(memory, join->chunk_rows);

	size_t most =
		MemoryContextMemAllocated(memory, false) + finder_memory_limit() / CHUNKS_PER_TABLE;

	while (!join->is_drained && join->chunk.count < join->chunk_rows &&
	       MemoryContextMemAllocated(memory, false) < most)
	{
		CHECK_FOR_INTERRUPTS();
		join->is_drained = !(join->earlier != NULL ? read_spooled_row(join) : read_outer_row(join));
	}
	sort_probes(join);
	return join->chunk.count > 0;
}

/* Returns false if no outer row was left for another pass. */
static bool
turn_spools(SimilarityJoin *join)
{
	ExecClearTuple(join->read_slot);
	if (join->earlier != NULL)
		tuplestore_end(join->earlier);
	join->earlier = join->later;
	join->later = NULL;
	return join->earlier != NULL;
}

static void
take_list(SimilarityJoin *join, Neighbours found, int probe)
{
	join->next_neighbour = found.items + found.starts[probe];
	join->neighbours_left = found.starts[probe + 1] - found.starts[probe];
}

static bool
open_row(SimilarityJoin *join)
{
	while (join->next_probe == join->chunk.count && !read_chunk(join))
	{
		if (!turn_spools(join))
			return false;
		pairs_read_pass(&join->pairs);
		join->is_drained = false;
	}

	int probe = join->next_probe++;

	if (probe == join->first_found + (int) join->found.probes)
	{
		join->first_found = probe;
		join->found = pairs_search(&join->pairs, join->probes + probe, join->chunk.count - probe,
		                           join->wanted, join->found_memory);
	}
	take_list(join, join->found, probe - join->first_found);
	join->may_have_more = stops_at_partner(join) && join->neighbours_left >= join->wanted.count;
	load_copy(&join->pairs.node, &join->outer, &join->chunk, join->row_of[probe]);
	return join->row_is_open = true;
}

/* Loads the next inner row that joins the open outer row, if there is one. */
static bool
next_partner(SimilarityJoin *join) /* NOLINT(misc-no-recursion) */
{
	const Probe *probe = &join->probes[join->next_probe - 1];

	while (join->neighbours_left > 0)
	{
		Neighbour neighbour = *join->next_neighbour++;

		join->neighbours_left--;
		if (pairs_test(&join->pairs, probe, &neighbour))
			return true;
	}
	if (!join->may_have_more)
		return false;
	join->may_have_more = false;
	take_list(join, pairs_search(&join->pairs, probe, 1, (Wanted){WANTED_ALL}, join->row_memory),
	          0);
	return next_partner(join);
}

/* Fills the scan tuple with the next result of the open row, or closes that row. */
static bool
continue_row(SimilarityJoin *join)
{
	PairNode *pairs = &join->pairs;
	const Probe *probe = &join->probes[join->next_probe - 1];
	int row = join->row_of[join->next_probe - 1];

	if (next_partner(join))
	{
		join->matched[row] = true;
		join->row_is_open = !stops_at_partner(join);
		return join->type != JOIN_ANTI;
	}
	join->row_is_open = false;
	if (!pairs->is_last_pass && probe->text.data != NULL)
	{
		spool_row(join, probe, join->matched[row]);
		return false;
	}
	if (join->matched[row] || !keeps_lone_rows(join))
		return false;
	load_nulls(&pairs->node, &(Side){NULL, join->outer.width, pairs->inner.width + PAIR_COLUMNS});
	return true;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	SimilarityJoin *join = (SimilarityJoin *) node;
	PlanState *state = &node->ss.ps;

	while (join->row_is_open || open_row(join))
	{
		CHECK_FOR_INTERRUPTS();
		if (!continue_row(join))
			continue;
		if (ExecQualAndReset(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered1(node, 1);
	}
	return NULL;
}

static void
restart(SimilarityJoin *join)
{
	while (turn_spools(join))
		;
	forget_chunk(join);
	join->is_drained = join->row_is_open = false;
	join->chunk_rows = 0;
}

static void
rescan_node(CustomScanState *node)
{
	SimilarityJoin *join = (SimilarityJoin *) node;

	restart(join);
	pairs_rescan(&join->pairs, node->ss.ps.chgParam == NULL);
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(join->outer.child, node->ss.ps.chgParam);
	if (join->outer.child->chgParam == NULL)
		ExecReScan(join->outer.child);
}

static void
end_node(CustomScanState *node)
{
	SimilarityJoin *join = (SimilarityJoin *) node;

	restart(join);
	ExecEndNode(join->outer.child);
	ExecEndNode(join->pairs.inner.child);
}

static void
explain_node(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	SimilarityJoin *join = (SimilarityJoin *) node;

	ExplainPropertyText("Join Type", join_type_name(join->type), explain);
	pairs_explain(&join->pairs, "Join Filter", ancestors, explain);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SIMILARITY_JOIN_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.ExplainCustomScan = explain_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(SimilarityJoin), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods similarity_join_methods = {SIMILARITY_JOIN_NAME, create_node};
