/*
 * A sequential scan, a page at a time. The server's own heap scan picks, reads and prunes each page
 * and decides what is visible on it. We take its list of visible tuples whole, and move it on.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "common/lookahead.h"
#include "pipeline/block_ranges.h"
#include "pipeline/tuple_source.h"

typedef struct HeapSource
{
	TupleSource tuples;
	MemoryContext memory;
	HeapScanDesc scan;              /* NULL until it starts */
	const ScanDirection *direction; /* once it has turned */
	BlockRanges ranges;
} HeapSource;

/*
 * Tuples run from a page's end to its start, in uneven steps that the processor cannot foresee, and
 * waiting for each would take longer than all the rest of a scan. One pass in order streams the
 * page into the cache. These are real loads, because most of a burst of prefetches is dropped.
 */
void
warm_tuples(Page page)
{
	lookahead_follow(page, BLCKSZ);
	for (int offset = ((PageHeader) page)->pd_upper; offset < BLCKSZ; offset += CACHE_LINE)
		(void) ((volatile const char *) page)[offset];
}

static HeapScanDesc
scan_of(TupleSource *source)
{
	HeapSource *heap = (HeapSource *) source;

	if (unlikely(heap->scan == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(heap->memory);

		heap->scan = (HeapScanDesc) table_beginscan(source->table, source->snapshot, 0, NULL);
		MemoryContextSwitchTo(caller);
	}
	source->strategy = heap->scan->rs_strategy;
	return heap->scan;
}

static bool
next_page(TupleSource *source, Chunk *chunk)
{
	HeapSource *heap = (HeapSource *) source;
	HeapScanDesc scan = scan_of(source);

	source->next = source->count = 0;
	if (unlikely(!heap->ranges.has_begun))
		ranges_begin(&heap->ranges, &scan->rs_base, chunk);
	if (heap_getnext(&scan->rs_base, ForwardScanDirection) == NULL)
		return ranges_next(&heap->ranges, &source->source, chunk);

	Page page = BufferGetPage(scan->rs_cbuf);
	BlockNumber block = scan->rs_cblock;
	int count = (int) scan->rs_ntuples;
	TupleRow *rows = source->rows;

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
	source->buffer = scan->rs_cbuf;
	source->count = count;

	scan->rs_cindex = count - 1;
	if (pgstat_should_count_relation(source->table))
		TUPLES_RETURNED(source->table->pgstat_info) += count - 1;
	return true;
}

static bool
next_tuple(TupleSource *source, Chunk *chunk)
{
	HeapScanDesc scan = scan_of(source);
	HeapTuple tuple = heap_getnext(&scan->rs_base, *((HeapSource *) source)->direction);

	if (tuple == NULL)
		return false;
	source->rows[0] = (TupleRow){tuple->t_data, NULL, tuple->t_self, tuple->t_len};
	source->buffer = scan->rs_cbuf;
	source->count = 1;
	source->next = 0;
	return true;
}

void
heap_source_turn(TupleSource *source, ItemPointer current, const ScanDirection *direction)
{
	HeapTuple tuple;

	((HeapSource *) source)->direction = direction;
	source->advance = next_tuple;
	while (current != NULL &&
	       (tuple = heap_getnext(&scan_of(source)->rs_base, ForwardScanDirection)) != NULL &&
	       !ItemPointerEquals(&tuple->t_self, current))
		CHECK_FOR_INTERRUPTS();
}

static void
rewind_scan(Source *source)
{
	HeapSource *heap = (HeapSource *) source;

	tuple_source_reset(&heap->tuples);
	heap->tuples.advance = next_page;
	ranges_forget(&heap->ranges);
	if (heap->scan != NULL)
		table_rescan(&heap->scan->rs_base, NULL);
}

static void
end_scan(Source *source)
{
	HeapSource *heap = (HeapSource *) source;

	tuple_source_reset(&heap->tuples);
	ranges_forget(&heap->ranges);
	if (heap->scan != NULL)
		table_endscan(&heap->scan->rs_base);
	heap->scan = NULL;
}

void
heap_source_join(TupleSource *source, ParallelTableScanDesc parallel)
{
	end_scan(&source->source);
	((HeapSource *) source)->scan =
		(HeapScanDesc) table_beginscan_parallel(source->table, parallel);
}

TupleSource *
heap_source_create(Relation table, Snapshot snapshot, const List *texts)
{
	HeapSource *heap = palloc0(sizeof(HeapSource));

	tuple_source_init(&heap->tuples, table, snapshot, texts);
	heap->tuples.source.rewind = rewind_scan;
	heap->tuples.source.end = end_scan;
	heap->tuples.advance = next_page;
	heap->memory = CurrentMemoryContext;
	return &heap->tuples;
}
