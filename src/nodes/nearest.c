/*
 * The GpuNearest node. For each pass over the table, it gives the rows that might be among the
 * first k: the k closest that pass the conditions, and any whose value the finder could not tell.
 * The Sort above puts them in order and breaks ties, so rows too many do no harm.
 */
#include "compat.h"

#include <math.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "nodes/pairs.h"

/* If too few of the closest rows pass the conditions, so many times more are asked for. */
#define ROUND_GROWTH 8

/* Where fewer than one in so many pass, it is quicker to test every row and measure those. */
#define RARELY_PASSING 16

/* But that also passes over the other groups' rows, so many of which cost as much as one test. */
#define SKIPS_PER_TEST 256

typedef struct Nearest
{
	PairNode pairs;
	List *limits;
	WantedKind kind;
	bool nulls_first;

	bool is_started; /* on these parameters */
	MemoryContext probe_memory;
	Probe probe;
	uint32 limit;

	MemoryContext found_memory;
	DynArray kept; /* Neighbours */
	size_t next_kept;
} Nearest;

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	Nearest *nearest = (Nearest *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	MemoryContext query = state->es_query_cxt;

	pairs_begin(&nearest->pairs, 0, flags);
	nearest->limits =
		ExecInitExprList(list_nth(plan->custom_exprs, SIMILARITY_LIMITS), &node->ss.ps);
	nearest->kind =
		similarity_field(plan, SIMILARITY_KEEPS_TIES) ? WANTED_BEST_AND_TIES : WANTED_BEST;
	nearest->nulls_first = similarity_field(plan, SIMILARITY_NULLS_FIRST);
	nearest->probe_memory = AllocSetContextCreate(query, "gpugrep probe", ALLOCSET_SMALL_SIZES);
	nearest->found_memory = AllocSetContextCreate(query, "gpugrep pairs", ALLOCSET_DEFAULT_SIZES);
}

/* The Limit node has refused negative ones. A NULL is no limit, or no offset. */
static uint32
read_limit(const Nearest *nearest)
{
	double rows = 0;
	ListCell *cell;

	foreach (cell, nearest->limits)
	{
		bool is_null;
		Datum value = ExecEvalExprSwitchContext(lfirst(cell),
		                                        nearest->pairs.node.ss.ps.ps_ExprContext, &is_null);

		if (is_null && cell == list_head(nearest->limits))
			return PG_INT32_MAX;
		rows += is_null ? 0 : (double) DatumGetInt64(value);
	}
	return (uint32) Max(Min(rows, PG_INT32_MAX), 1);
}

static bool
keep_if_passing(Nearest *nearest, Neighbour neighbour)
{
	Arena arena = arena_in(nearest->found_memory);

	if (!pairs_test(&nearest->pairs, &nearest->probe, &neighbour))
		return false;
	dynarray_add(&nearest->kept, &neighbour, sizeof(Neighbour), &arena);
	return true;
}

/* Keeps every row that passes, as a scan would, and so leaves no NULLs to add. */
static void
keep_all(Nearest *nearest)
{
	const Probe *rows = nearest->pairs.texts.items;

	nearest->kept = (DynArray){0};
	for (uint32 row = 0; row < nearest->pairs.texts.count; row++)
		if (rows[row].group == nearest->probe.group)
			keep_if_passing(nearest, (Neighbour){row, NAN});
}

/* Returns whether any rows whose value is NULL are still to be kept. */
static bool
keep_closest(Nearest *nearest)
{
	PairNode *pairs = &nearest->pairs;
	bool has_conditions = pairs->guards != NULL || pairs->conditions != NULL;

	/* A condition most often keeps a row from finding itself. */
	for (size_t asked = nearest->limit + has_conditions;; asked *= ROUND_GROWTH)
	{
		Wanted wanted = {nearest->kind, (uint32) smaller(asked, pairs->rows.count)};
		Neighbours found = pairs_search(pairs, &nearest->probe, 1, wanted, nearest->found_memory);
		size_t ranked = 0;
		size_t passed = 0;

		nearest->kept = (DynArray){0};
		for (size_t i = found.starts[0]; i < found.starts[1]; i++)
		{
			bool is_ranked = !isnan(found.items[i].value);

			ranked += is_ranked;
			passed += keep_if_passing(nearest, found.items[i]) && is_ranked;
		}
		if (passed >= nearest->limit || ranked < asked)
			return nearest->nulls_first || passed < nearest->limit;
		if (pairs->guards != NULL && ranked >= RARELY_PASSING * (passed + 1) &&
		    ranked * SKIPS_PER_TEST >= pairs->texts.count)
		{
			keep_all(nearest);
			return false;
		}
	}
}

/* The rows whose value is NULL. Without ties to keep, the first will do. */
static void
keep_nulls(Nearest *nearest)
{
	const PairNode *pairs = &nearest->pairs;
	const Probe *rows = pairs->texts.items;
	const uint32 *listed = pairs->textless.items;
	bool are_all_null = nearest->probe.text.data == NULL || !pairs->has_texts;
	size_t count = are_all_null ? pairs->texts.count : pairs->textless.count;
	size_t wanted = nearest->kind == WANTED_BEST ? nearest->limit : count;

	for (size_t i = 0; i < count && wanted > 0; i++)
	{
		uint32 row = are_all_null ? i : listed[i];

		if (rows[row].group == nearest->probe.group)
			wanted -= keep_if_passing(nearest, (Neighbour){row, NAN});
	}
}

static void
search_pass(Nearest *nearest)
{
	MemoryContextReset(nearest->found_memory);
	nearest->kept = (DynArray){0};
	nearest->next_kept = 0;
	if (nearest->pairs.rows.count == 0)
		return;

	bool needs_nulls = nearest->probe.text.data == NULL || keep_closest(nearest);

	/* No NULL is within a bound. */
	if (needs_nulls && nearest->pairs.probe_reader.bound == NULL)
		keep_nulls(nearest);
}

static void
start(Nearest *nearest)
{
	PairNode *pairs = &nearest->pairs;

	if (pairs->pass == 0)
		pairs_read_pass(pairs);
	MemoryContextReset(nearest->probe_memory);
	if (pairs->rows.count > 0)
		nearest->probe = pairs_read_probe(pairs, nearest->probe_memory);
	nearest->limit = read_limit(nearest);
	nearest->is_started = true;
	search_pass(nearest);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	Nearest *nearest = (Nearest *) node;

	CHECK_FOR_INTERRUPTS();
	if (!nearest->is_started)
		start(nearest);
	while (nearest->next_kept == nearest->kept.count)
	{
		if (nearest->pairs.is_last_pass)
			return NULL;
		pairs_read_pass(&nearest->pairs);
		search_pass(nearest);
	}
	ResetExprContext(node->ss.ps.ps_ExprContext);
	pairs_load(&nearest->pairs, ((const Neighbour *) nearest->kept.items)[nearest->next_kept++]);
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

/* The planner has seen to it that no parameter is read in making the table, but by the child. */
static void
rescan_node(CustomScanState *node)
{
	Nearest *nearest = (Nearest *) node;

	nearest->is_started = false;
	pairs_rescan(&nearest->pairs, true);
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(((PairNode *) node)->inner.child);
}

static void
explain_node(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	pairs_explain((PairNode *) node, "Filter", ancestors, explain);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NEAREST_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.ExplainCustomScan = explain_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(Nearest), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods nearest_methods = {NEAREST_NAME, create_node};
