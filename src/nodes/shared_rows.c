/*
 * The GpuSharedRows node. A parallel scan deals out whole pages, which is too coarse for twenty
 * queries that take a second each. So here every process reads all the child's rows, puts them in
 * the same order, and takes them one at a time by tickets from a shared counter.
 *
 * The largest rows come first, so that no process starts on one as the others are finishing.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/parallel.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "nodes/sides.h"
#include "planner/shared_rows.h"

/* The rows are read and ordered so many at a time. */
#define ROUND_ROWS 1024

typedef struct Turn
{
	size_t bytes;
	int row;
} Turn;

typedef struct SharedRows
{
	CustomScanState node;
	Side side;
	pg_atomic_uint64 *tickets; /* NULL if the plan runs without its workers' memory */
	uint64 own_tickets;

	Rows round;
	uint64 first_ticket; /* of the round */
	bool is_last_round;
	Turn turns[ROUND_ROWS];
} SharedRows;

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	SharedRows *shared = (SharedRows *) node;

	shared->side =
		begin_side(node, linitial(((CustomScan *) node->ss.ps.plan)->custom_plans), 0, flags);
	shared->round.memory =
		AllocSetContextCreate(state->es_query_cxt, "gpugrep shared rows", ALLOCSET_DEFAULT_SIZES);
	begin_scan_tuple(node);
}

static size_t
bytes_in(const TupleTableSlot *slot, int width)
{
	size_t bytes = 0;

	for (int i = 0; i < width; i++)
		if (!slot->tts_isnull[i] && TupleDescAttr(slot->tts_tupleDescriptor, i)->attlen == -1)
			bytes += toast_raw_datum_size(slot->tts_values[i]);
	return bytes;
}

static int
largest_first(const void *a, const void *b)
{
	const Turn *first = a;
	const Turn *second = b;

	if (first->bytes != second->bytes)
		return first->bytes > second->bytes ? -1 : 1;
	return first->row - second->row;
}

static void
forget_round(SharedRows *shared)
{
	MemoryContextReset(shared->round.memory);
	shared->round = (Rows){shared->round.memory};
}

static void
read_round(SharedRows *shared)
{
	Rows *round = &shared->round;
	int level = NewGUCNestLevel();

	/* Such a scan would start wherever another has got to, and so differently in each process. */
	set_config_option("synchronize_seqscans", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
	                  true, 0, false);
	shared->first_ticket += round->count;
	forget_round(shared);
	while (round->count < ROUND_ROWS && !shared->is_last_round)
	{
		TupleTableSlot *slot = ExecProcNode(shared->side.child);
		int row = round->count;

		if ((shared->is_last_round = TupIsNull(slot)))
			continue;
		copy_row(round, slot, shared->side.width);
		shared->turns[row] = (Turn){bytes_in(slot, shared->side.width), row};
	}
	AtEOXact_GUC(true, level);
	qsort(shared->turns, round->count, sizeof(Turn), largest_first);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	SharedRows *shared = (SharedRows *) node;
	uint64 ticket = shared->tickets != NULL ? pg_atomic_fetch_add_u64(shared->tickets, 1)
	                                        : shared->own_tickets++;

	CHECK_FOR_INTERRUPTS();
	while (ticket >= shared->first_ticket + shared->round.count)
	{
		if (shared->is_last_round)
			return NULL;
		read_round(shared);
	}
	ResetExprContext(node->ss.ps.ps_ExprContext);
	load_copy(node, &shared->side, &shared->round,
	          shared->turns[ticket - shared->first_ticket].row);
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

static void
rescan_node(CustomScanState *node)
{
	SharedRows *shared = (SharedRows *) node;

	forget_round(shared);
	shared->first_ticket = shared->own_tickets = 0;
	shared->is_last_round = false;
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(shared->side.child, node->ss.ps.chgParam);
	if (shared->side.child->chgParam == NULL)
		ExecReScan(shared->side.child);
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(((SharedRows *) node)->side.child);
}

static Size
estimate_tickets(CustomScanState *node, ParallelContext *context)
{
	return sizeof(pg_atomic_uint64);
}

static void
join_tickets(CustomScanState *node, shm_toc *contents, void *tickets)
{
	((SharedRows *) node)->tickets = tickets;
}

static void
begin_tickets(CustomScanState *node, ParallelContext *context, void *tickets)
{
	pg_atomic_init_u64(tickets, 0);
	join_tickets(node, NULL, tickets);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SHARED_ROWS_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.EstimateDSMCustomScan = estimate_tickets,
	.InitializeDSMCustomScan = begin_tickets,
	.ReInitializeDSMCustomScan = begin_tickets,
	.InitializeWorkerCustomScan = join_tickets,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(SharedRows), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods shared_rows_methods = {SHARED_ROWS_NAME, create_node};
