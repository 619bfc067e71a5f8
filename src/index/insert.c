/*
 * Inserts go to the tail, in turn, under the metapage's lock. A full tail is sealed, and the next
 * is a page that VACUUM has made room on, or else a new one. Each of these steps is one WAL record
 * that leaves a sound index. If a value in pieces is cut short, its row is dead, and VACUUM finds
 * the pieces by their TID.
 */
#include "compat.h"

#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/indexfsm.h"

#include "index/method.h"
#include "index/summary.h"

static const MetaPage *
meta_in(Buffer buffer)
{
	return (const MetaPage *) BufferGetPage(buffer);
}

static void
seal_tail(Relation index, Buffer meta_buffer)
{
	BlockNumber tail = meta_in(meta_buffer)->tail;
	Buffer segment = storage_pin(index, segment_block(segment_of(tail)), NULL);
	Change change = change_begin(index);
	DataPage page;

	/* With the segment's lock, VACUUM cannot change the page. */
	storage_lock(index, segment, PAGE_SEGMENT);
	storage_copy(index, storage_pin(index, tail, NULL), PAGE_ITEMS, &page);
	((MetaPage *) change_page(&change, meta_buffer))->tail = NO_BLOCK;
	segment_update(change_page(&change, segment), tail, &page);
	change_finish(&change);
	UnlockReleaseBuffer(segment);
}

static bool
reopen_page(Relation index, Buffer meta_buffer, uint32 segment)
{
	Buffer buffer = storage_pin(index, segment_block(segment), NULL);
	int page = segment_find_room(storage_lock(index, buffer, PAGE_SEGMENT));

	if (page >= 0)
	{
		Change change = change_begin(index);

		((MetaPage *) change_page(&change, meta_buffer))->tail = data_block(segment, page);
		segment_update(change_page(&change, buffer), data_block(segment, page), NULL);
		change_finish(&change);
	}
	UnlockReleaseBuffer(buffer);
	return page >= 0;
}

/* The tail follows the new segment's page, and the directory's if that grows too. */
static void
add_segment(Relation index, Buffer meta_buffer, BlockNumber block)
{
	uint32 version = meta_in(meta_buffer)->version;
	Buffer segment_buffer = storage_extend(index, block++);

	if (page_kind(version, block) == PAGE_DIRECTORY)
		storage_append(index, block++, PAGE_DIRECTORY);

	Buffer data = storage_extend(index, block);
	Change change = change_begin(index);
	MetaPage *meta = change_page(&change, meta_buffer);
	SegmentPage *segment = change_new_page(&change, segment_buffer, PAGE_SEGMENT);

	if (version < VERSION_WITH_DIRECTORY)
		segment->head.lower = OLD_SEGMENT_BYTES;
	meta->tail = block;
	meta->blocks = block + 1;
	segment_update(segment, block, NULL);
	change_new_page(&change, data, PAGE_DATA);
	change_finish(&change);
	UnlockReleaseBuffer(data);
	UnlockReleaseBuffer(segment_buffer);
}

static void
add_page(Relation index, Buffer meta_buffer)
{
	BlockNumber block = meta_in(meta_buffer)->blocks;

	while (page_kind(meta_in(meta_buffer)->version, block) == PAGE_SUMMARY)
		storage_append(index, block++, PAGE_SUMMARY);
	if (is_segment_block(block))
	{
		add_segment(index, meta_buffer, block);
		return;
	}

	Buffer segment = storage_pin(index, segment_block(segment_of(block)), NULL);

	storage_lock(index, segment, PAGE_SEGMENT);

	Buffer data = storage_extend(index, block);
	Change change = change_begin(index);
	MetaPage *meta = change_page(&change, meta_buffer);

	meta->tail = meta->blocks++;
	segment_update(change_page(&change, segment), block, NULL);
	change_new_page(&change, data, PAGE_DATA);
	change_finish(&change);
	UnlockReleaseBuffer(data);
	UnlockReleaseBuffer(segment);
}

/* Keeps to one segment while it has room, so that the others stay in the GPU's cache. */
static void
move_tail(Relation index, Buffer meta_buffer)
{
	const MetaPage *meta = meta_in(meta_buffer);
	BlockNumber block = meta->tail != NO_BLOCK ? meta->tail : meta->blocks - 1;

	if (meta->tail != NO_BLOCK)
		seal_tail(index, meta_buffer);

	/* The free space map is not logged, so it is only a hint. */
	for (; block != InvalidBlockNumber; block = GetFreeIndexPage(index))
		if (block != META_BLOCK && block < meta->blocks &&
		    reopen_page(index, meta_buffer, segment_of(block)))
			return;
	add_page(index, meta_buffer);
}

typedef enum Progress
{
	ADDED_NOTHING,
	ADDED_PIECE,
	ADDED_ALL
} Progress;

/*
 * A generic WAL record holds fragments of the page, each after its offset and length. The server
 * finds them by comparing the page with a copy, which would take most of an insert's time.
 */
static void
log_new_item(Buffer buffer, uint16 old_upper)
{
	char *page = BufferGetPage(buffer);
	const PageHead *head = (const PageHead *) page;
	uint16 fragments[][2] = {
		{offsetof(PageHead, lower), sizeof(PageHead) - offsetof(PageHead, lower)},
		{head->lower - sizeof(PageItem), sizeof(PageItem)},
		{head->upper, old_upper - head->upper},
	};

	XLogBeginInsert();
	XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
	for (size_t i = 0; i < lengthof(fragments); i++)
	{
		XLogRegisterBufData(0, (char *) fragments[i], sizeof(fragments[i]));
		XLogRegisterBufData(0, page + fragments[i][0], fragments[i][1]);
	}

	XLogRecPtr end = XLogInsert(RM_GENERIC_ID, 0);

	PageSetLSN(page, end);
}

static Progress
add_to_tail(Relation index, BlockNumber tail, NewValue *value)
{
	Buffer buffer = storage_pin(index, tail, NULL);
	DataPage *page = storage_lock(index, buffer, PAGE_DATA);
	uint16 old_upper = page->head.upper;
	Progress progress = ADDED_NOTHING;

	if (page_takes(page, value))
	{
		START_CRIT_SECTION();
		progress = page_add(page, tail, value) ? ADDED_ALL : ADDED_PIECE;
		page_set_sums(page, tail);
		MarkBufferDirty(buffer);
		if (RelationNeedsWAL(index))
			log_new_item(buffer, old_upper);
		END_CRIT_SECTION();
	}
	UnlockReleaseBuffer(buffer);
	return progress;
}

/*
 * A segment is summarised when the tail leaves it, or if it was the last, when it gets its
 * summary's pages. Other inserts go on meanwhile.
 */
static void
move_tail_and_unlock(Relation index, Buffer meta_buffer)
{
	const MetaPage *meta = meta_in(meta_buffer);
	MetaPage before = {.blocks = meta->blocks, .tail = meta->tail};

	move_tail(index, meta_buffer);

	uint32 entered = segment_of(meta->tail);
	uint32 last = segment_count(meta) - 1;

	LockBuffer(meta_buffer, BUFFER_LOCK_UNLOCK);
	if (before.tail != NO_BLOCK && segment_of(before.tail) != entered &&
	    segment_of(before.tail) < last)
		summary_write(index, segment_of(before.tail), NULL);
	if (last > 0 && segment_count(&before) == last)
		summary_write(index, last - 1, NULL);
}

bool
insert_row(Relation index, Datum *values, bool *isnull, ItemPointer row, Relation table,
           IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	if (isnull[0] && storage_read_meta(index).version < VERSION_WITH_NULLS)
		return false;

	Datum detoasted = isnull[0] ? values[0] : PointerGetDatum(DatumGetTextPP(values[0]));
	NewValue value = new_value(row, detoasted, isnull[0]);
	Buffer meta_buffer = storage_pin(index, META_BLOCK, NULL);

	for (Progress progress = ADDED_NOTHING; progress != ADDED_ALL;)
	{
		CHECK_FOR_INTERRUPTS();

		const MetaPage *meta = storage_lock(index, meta_buffer, PAGE_META);

		progress = meta->tail != NO_BLOCK ? add_to_tail(index, meta->tail, &value) : ADDED_NOTHING;
		if (progress == ADDED_NOTHING)
			move_tail_and_unlock(index, meta_buffer);
		else
			LockBuffer(meta_buffer, BUFFER_LOCK_UNLOCK);
	}
	ReleaseBuffer(meta_buffer);
	if (detoasted != values[0])
		pfree(DatumGetPointer(detoasted));
	return false;
}
