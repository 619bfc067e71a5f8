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

/* Looking up a page that is not in shared buffers costs a system call, so try seldom after one. */
#define PAGES_AFTER_MISS 256

#define CACHE_LINE 64

typedef struct HeapFeeder
{
	Feeder feeder;
	HeapScanDesc scan;
	int pages_unprefetched; /* to go before the next try */
	Row rows[MaxHeapTuplesPerPage];
} HeapFeeder;

/*
 * Tuples run from a page's end to its start, and pages lie anywhere in memory, so the processor
 * foresees little. Waiting for memory would otherwise take longer than all the rest of a scan.
 * Nothing is read here, so it does no harm if the buffer is reused or the scan goes elsewhere.
 */
static void
prefetch_next_page(HeapFeeder *heap)
{
	HeapScanDesc scan = heap->scan;

	if (--heap->pages_unprefetched > 0 || scan->rs_cblock + 1 >= scan->rs_nblocks)
		return;

	Buffer next =
		PrefetchBuffer(scan->rs_base.rs_rd, MAIN_FORKNUM, scan->rs_cblock + 1).recent_buffer;

	heap->pages_unprefetched = BufferIsValid(next) ? 0 : PAGES_AFTER_MISS;
	for (int offset = 0; BufferIsValid(next) && offset < BLCKSZ; offset += CACHE_LINE)
		__builtin_prefetch((char *) BufferGetBlock(next) + offset, 0, 2);
}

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
	prefetch_next_page((HeapFeeder *) feeder);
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
	HeapFeeder *heap = palloc0(sizeof(HeapFeeder));

	heap->feeder = (Feeder){advance, rewind_scan, end_scan, heap->rows};
	heap->scan = (HeapScanDesc) (parallel != NULL ? table_beginscan_parallel(table, parallel)
	                                              : table_beginscan(table, snapshot, 0, NULL));
	return &heap->feeder;
}
