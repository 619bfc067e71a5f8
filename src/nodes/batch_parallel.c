/*
 * A parallel GpuBatch shares the server's block allocator, and a GpuIndexScan its search. Both
 * share their counts for EXPLAIN.
 */
#include "compat.h"

#include "access/tableam.h"
#include "storage/spin.h"

#include "nodes/batch.h"
#include "planner/index_plan.h"

/* For a heap, a ParallelTableScanDesc follows it. */
typedef struct SharedScan
{
	slock_t lock;
	Tally tally;
} SharedScan;

/* NULL if the node has a child or an index instead. */
static Relation
heap_of(const CustomScanState *node)
{
	bool has_index = ((const CustomScan *) node->ss.ps.plan)->methods == &index_scan_methods;

	return outerPlanState(node) == NULL && !has_index ? node->ss.ss_currentRelation : NULL;
}

static ParallelTableScanDesc
table_scan_of(void *shared)
{
	return (ParallelTableScanDesc) ((char *) shared + MAXALIGN(sizeof(SharedScan)));
}

Size
parallel_estimate(CustomScanState *node, ParallelContext *context)
{
	Relation table = heap_of(node);

	return MAXALIGN(sizeof(SharedScan)) +
	       (table != NULL ? table_parallelscan_estimate(table, node->ss.ps.state->es_snapshot) : 0);
}

void
parallel_begin(CustomScanState *node, ParallelContext *context, void *shared)
{
	SharedScan *header = shared;

	SpinLockInit(&header->lock);
	header->tally = (Tally){0};
	if (heap_of(node) != NULL)
		table_parallelscan_initialize(heap_of(node), table_scan_of(shared),
		                              node->ss.ps.state->es_snapshot);
	parallel_join(node, NULL, shared);
}

void
parallel_restart(CustomScanState *node, ParallelContext *context, void *shared)
{
	if (heap_of(node) != NULL)
		table_parallelscan_reinitialize(heap_of(node), table_scan_of(shared));
}

void
parallel_join(CustomScanState *node, shm_toc *contents, void *shared)
{
	BatchScan *scan = (BatchScan *) node;

	scan->shared = shared;
	if (heap_of(node) == NULL)
		return;
	batch_open(scan);
	heap_source_join(scan->tuples, table_scan_of(shared));
}

/* Workers report as they go, because under LIMIT the leader does not wait for their end. */
void
parallel_share_tally(CustomScanState *node)
{
	BatchScan *scan = (BatchScan *) node;

	if (scan->shared == NULL || node->ss.ps.instrument == NULL)
		return;
	SpinLockAcquire(&scan->shared->lock);
	if (IsParallelWorker())
		tally_move(&scan->tally, &scan->shared->tally);
	else
		tally_move(&scan->shared->tally, &scan->tally);
	SpinLockRelease(&scan->shared->lock);
}

void
parallel_shutdown(CustomScanState *node)
{
	parallel_share_tally(node);
	((BatchScan *) node)->shared = NULL;
}
