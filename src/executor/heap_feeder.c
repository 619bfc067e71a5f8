/*
 * Feeds a page at a time. The server's own heap scan picks, reads and prunes each page and decides
 * what is visible on it. We take its list of visible tuples whole, and move it on past them.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "executor/feeder.h"

typedef struct HeapFeeder
{
	Feeder feeder;
	HeapScanDesc scan;
	Row rows[MaxHeapTuplesPerPage];
} HeapFeeder;

static bool
advance(Feeder *feeder)
{
	HeapScanDesc scan = ((HeapFeeder *) feeder)->scan;

	if (heap_getnext(&scan->rs_base, ForwardScanDirection) == NULL)
		return false;

	Page page = BufferGetPage(scan->rs_cbuf);

	Assert((scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE) && scan->rs_cindex == 0);
	feeder->buffer = scan->rs_cbuf;
	feeder->count = (int) scan->rs_ntuples;
	feeder->next = 0;
	for (int i = 0; i < feeder->count; i++)
	{
		ItemId item = PageGetItemId(page, scan->rs_vistuples[i]);
		Row *row = &feeder->rows[i];

		row->tuple = (HeapTupleHeader) PageGetItem(page, item);
		row->length = ItemIdGetLength(item);
		ItemPointerSet(&row->tid, scan->rs_cblock, scan->rs_vistuples[i]);
		if (i > 0)
			pgstat_count_heap_getnext(scan->rs_base.rs_rd);
	}
	scan->rs_cindex = scan->rs_ntuples - 1;
	return true;
}

static void
rewind_scan(Feeder *feeder)
{
	table_rescan(&((HeapFeeder *) feeder)->scan->rs_base, NULL);
}

static void
end_scan(Feeder *feeder)
{
	table_endscan(&((HeapFeeder *) feeder)->scan->rs_base);
}

Feeder *
heap_feeder_create(Relation table, Snapshot snapshot, ParallelTableScanDesc parallel)
{
	HeapFeeder *heap = palloc(sizeof(HeapFeeder));

	heap->feeder = (Feeder){advance, rewind_scan, end_scan, heap->rows};
	heap->scan = (HeapScanDesc) (parallel != NULL ? table_beginscan_parallel(table, parallel)
	                                              : table_beginscan(table, snapshot, 0, NULL));
	return &heap->feeder;
}
