/*
 * Feeds a page at a time. The server's own heap scan picks, reads and prunes each page and decides
 * what is visible on it. We take its list of visible tuples whole, and move it on past them.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "common/lookahead.h"
#include "pipeline/feeder.h"

typedef struct HeapFeeder
{
	Feeder feeder;
	HeapScanDesc scan;
	const ScanDirection *direction; /* once it has turned */
	Row rows[MaxHeapTuplesPerPage];
} HeapFeeder;

/*
 * Tuples run from a page's end to its start, in uneven steps that the processor cannot foresee, and
 * waiting for each would take longer than all the rest of a scan. One pass in order streams the
 * page into the cache. These are real loads, because most of a burst of prefetches is dropped.
 */
static void
warm_tuples(Page page)
{
	for (int offset = ((PageHeader) page)->pd_upper; offset < BLCKSZ; offset += CACHE_LINE)
		(void) ((volatile const char *) page)[offset];
}

static bool
advance(Feeder *feeder)
{
	HeapScanDesc scan = ((HeapFeeder *) feeder)->scan;

	if (heap_getnext(&scan->rs_base, ForwardScanDirection) == NULL)
		return false;

	Relation table = scan->rs_base.rs_rd;
	Page page = BufferGetPage(scan->rs_cbuf);
	BlockNumber block = scan->rs_cblock;
	int count = (int) scan->rs_ntuples;
	Row *rows = feeder->rows;

	lookahead_follow(page, BLCKSZ);
	warm_tuples(page);
	Assert((scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE) && scan->rs_cindex == 0);
	for (int i = 0; i < count; i++)
	{
		OffsetNumber offset = scan->rs_vistuples[i];
		ItemIdData item = *PageGetItemId(page, offset);

		rows[i].tuple = (HeapTupleHeader) PageGetItem(page, &item);
		rows[i].length = ItemIdGetLength(&item);
		ItemPointerSet(&rows[i].tid, block, offset);
	}
	feeder->buffer = scan->rs_cbuf;
	feeder->count = count;
	feeder->next = 0;

	scan->rs_cindex = count - 1;
	if (pgstat_should_count_relation(table))
		TUPLES_RETURNED(table->pgstat_info) += count - 1;
	return true;
}

static bool
step(Feeder *feeder)
{
	HeapFeeder *heap = (HeapFeeder *) feeder;
	HeapTuple tuple = heap_getnext(&heap->scan->rs_base, *heap->direction);

	if (tuple == NULL)
		return false;
	heap->rows[0] = (Row){tuple->t_data, tuple->t_len, tuple->t_self};
	feeder->buffer = heap->scan->rs_cbuf;
	feeder->count = 1;
	feeder->next = 0;
	return true;
}

void
heap_feeder_turn(Feeder *feeder, ItemPointer current, const ScanDirection *direction)
{
	HeapFeeder *heap = (HeapFeeder *) feeder;
	HeapTuple tuple;

	heap->direction = direction;
	feeder->advance = step;
	while (current != NULL &&
	       (tuple = heap_getnext(&heap->scan->rs_base, ForwardScanDirection)) != NULL &&
	       !ItemPointerEquals(&tuple->t_self, current))
		CHECK_FOR_INTERRUPTS();
}

static void
rewind_scan(Feeder *feeder)
{
	feeder->advance = advance;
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
