#include "compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "index/nulls.h"

static Expr *
indexed_value(Relation table, Relation index)
{
	AttrNumber number = index->rd_index->indkey.values[0];

	if (number == InvalidAttrNumber)
		return linitial(RelationGetIndexExpressions(index));

	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), number - 1);

	return (Expr *) makeVar(1, number, column->atttypid, column->atttypmod, column->attcollation,
	                        0);
}

NullSearch *
nulls_begin(Relation table, Relation index, Snapshot snapshot)
{
	NullSearch *nulls = palloc0(sizeof(NullSearch));

	nulls->reader = reader_open(index, snapshot);
	nulls->next_page = SEGMENT_PAGES;
	if (nulls->reader.has_nulls)
		return nulls;
	nulls->table_scan = table_beginscan_strat(table, snapshot, 0, NULL, true, false);
	nulls->slot = table_slot_create(table, NULL);
	nulls->predicate = ExecInitQual(RelationGetIndexPredicate(index), NULL);
	nulls->value = ExecInitExpr(indexed_value(table, index), NULL);
	nulls->context = CreateStandaloneExprContext();
	nulls->context->ecxt_scantuple = nulls->slot;
	return nulls;
}

static bool
next_in_index(NullSearch *nulls)
{
	const Segment *segment = &nulls->segment;

	if (nulls->next_page == SEGMENT_PAGES)
	{
		if (nulls->next_segment == nulls->reader.segments)
			return false;

		uint32 number = nulls->next_segment++;
		SegmentState state = reader_state(&nulls->reader, number);

		if (!state.has_nulls && state.tail == NO_BLOCK)
			return true;
		nulls->segment = segment_read(&nulls->reader, number);
		nulls->next_page = 0;
	}
	while (nulls->next_page < SEGMENT_PAGES && nulls->count == 0)
	{
		BlockNumber block = data_block(segment->number, nulls->next_page);
		bool has_nulls = segment->page.pages[nulls->next_page++].room & PAGE_HAS_NULLS;
		DataPage page;

		if (!has_nulls && block != segment->page.tail)
			continue;
		reader_copy(&nulls->reader, block, PAGE_ITEMS, &page);
		for (int i = 0; i < item_count(&page); i++)
			if (item_is_null(&page.items[i]) && item_tid(&page.items[i]).offset != 0)
				nulls->matches[nulls->count++] =
					(Match){item_tid(&page.items[i]), false, NUMBER_UNSURE};
	}
	return true;
}

/* An index's TID leads to the first of a row's versions on its page. */
static Tid
root_of(const TupleTableSlot *slot)
{
	const BufferHeapTupleTableSlot *row = (const BufferHeapTupleTableSlot *) slot;
	ItemPointerData tid = slot->tts_tid;
	OffsetNumber roots[MaxHeapTuplesPerPage];

	if (HeapTupleIsHeapOnly(row->base.tuple))
	{
		LockBuffer(row->buffer, BUFFER_LOCK_SHARE);
		heap_get_root_tuples(BufferGetPage(row->buffer), roots);
		LockBuffer(row->buffer, BUFFER_LOCK_UNLOCK);
		tid.ip_posid = roots[tid.ip_posid - 1];
	}
	return (Tid){tid.ip_blkid.bi_hi, tid.ip_blkid.bi_lo, tid.ip_posid};
}

static bool
next_in_table(NullSearch *nulls)
{
	bool is_null = false;

	while (!is_null)
	{
		CHECK_FOR_INTERRUPTS();
		if (!table_scan_getnextslot(nulls->table_scan, ForwardScanDirection, nulls->slot))
			return false;
		ResetExprContext(nulls->context);
		if (ExecQual(nulls->predicate, nulls->context))
			ExecEvalExprSwitchContext(nulls->value, nulls->context, &is_null);
	}
	nulls->matches[nulls->count++] = (Match){root_of(nulls->slot), false, NUMBER_UNSURE};
	return true;
}

bool
nulls_next(NullSearch *nulls)
{
	nulls->count = 0;
	return nulls->table_scan != NULL ? next_in_table(nulls) : next_in_index(nulls);
}

void
nulls_end(NullSearch *nulls)
{
	if (nulls->table_scan == NULL)
		return;
	FreeExprContext(nulls->context, true);
	ExecDropSingleTupleTableSlot(nulls->slot);
	table_endscan(nulls->table_scan);
}
