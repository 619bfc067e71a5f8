/*
 * VACUUM clears the TIDs of dead rows, and takes their text off a page once there is enough of it.
 * It waits for no scan: one that has already read a dead row's TID may be led to a new row in the
 * same place, but that row is too young for its snapshot.
 */
#include "compat.h"

#include "commands/vacuum.h"
#include "storage/indexfsm.h"

#include "index/method.h"
#include "index/summary.h"

typedef struct Sweep
{
	IndexVacuumInfo *info;
	IndexBulkDeleteResult *stats;
	IndexBulkDeleteCallback is_dead;
	void *context;
} Sweep;

/* Returns whether it marked any item. */
static bool
mark_dead_items(const Sweep *sweep, DataPage *page)
{
	bool marked = false;

	for (int i = 0; i < item_count(page); i++)
	{
		ItemPointerData row = pointer_of(item_tid(&page->items[i]));
		bool is_tuple = item_is_row(&page->items[i]) || item_is_null(&page->items[i]);

		if (!ItemPointerIsValid(&row))
			continue;
		if (sweep->is_dead(&row, sweep->context))
		{
			page_mark_dead(page, i);
			sweep->stats->tuples_removed += is_tuple;
			marked = true;
		}
		else
			sweep->stats->num_index_tuples += is_tuple;
	}
	return marked;
}

static void
sweep_page(const Sweep *sweep, Buffer segment_buffer, BlockNumber block)
{
	Relation index = sweep->info->index;
	Buffer buffer = storage_pin(index, block, sweep->info->strategy);
	const SegmentPage *segment = storage_lock(index, segment_buffer, PAGE_SEGMENT);
	DataPage page = *(const DataPage *) storage_lock(index, buffer, PAGE_DATA);

	if (mark_dead_items(sweep, &page))
	{
		Change change = change_begin(index);
		bool is_sealed = block != segment->tail;

		if (page_compact(&page) && is_sealed)
			segment_update(change_page(&change, segment_buffer), block, &page);
		else if (is_sealed && has_directory(segment))
			segment_note_page(change_page(&change, segment_buffer), block, &page);
		*(DataPage *) change_page(&change, buffer) = page;
		change_finish(&change);
	}
	UnlockReleaseBuffer(buffer);
	LockBuffer(segment_buffer, BUFFER_LOCK_UNLOCK);
}

/* The table's pages can become all-visible only after this, which is what a count relies on. */
static void
note_vacuum(Relation index)
{
	Buffer buffer = storage_pin(index, META_BLOCK, NULL);

	storage_lock(index, buffer, PAGE_META);

	Change change = change_begin(index);

	((MetaPage *) change_page(&change, buffer))->vacuums++;
	change_finish(&change);
	UnlockReleaseBuffer(buffer);
}

/* Pages that are added meanwhile have no row that was dead when this began. */
IndexBulkDeleteResult *
vacuum_rows(IndexVacuumInfo *info, IndexBulkDeleteResult *stats, IndexBulkDeleteCallback is_dead,
            void *context)
{
	Sweep sweep = {info, stats != NULL ? stats : palloc0(sizeof(*stats)), is_dead, context};
	MetaPage meta = storage_read_meta(info->index);

	sweep.stats->num_index_tuples = 0;
	for (uint32 segment = 0; segment < segment_count(&meta); segment++)
	{
		Buffer buffer = storage_pin(info->index, segment_block(segment), NULL);

		for (int page = 0; page < SEGMENT_PAGES && data_block(segment, page) < meta.blocks; page++)
		{
			VACUUM_DELAY_POINT();
			if (page_kind(meta.version, data_block(segment, page)) == PAGE_DATA)
				sweep_page(&sweep, buffer, data_block(segment, page));
		}
		ReleaseBuffer(buffer);
	}
	if (meta.version >= VERSION_WITH_DIRECTORY)
		note_vacuum(info->index);
	return sweep.stats;
}

/* Runs even if no row was dead, and so also repairs summaries and free space that a crash has lost.
 */
IndexBulkDeleteResult *
vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	if (info->analyze_only)
		return stats;

	MetaPage meta = storage_read_meta(info->index);
	BlockNumber empty_pages = 0;

	for (uint32 number = 0; number < segment_count(&meta); number++)
	{
		SegmentPage segment = storage_read_segment(info->index, number);

		VACUUM_DELAY_POINT();
		if (number + 1 < segment_count(&meta))
			summary_write(info->index, number, info->strategy);
		if (segment_find_room(&segment) >= 0)
			RecordFreeIndexPage(info->index, segment_block(number));
		for (int page = 0; page < SEGMENT_PAGES; page++)
			empty_pages += segment.pages[page].room == PAGE_BYTES - sizeof(PageHead);
	}
	IndexFreeSpaceMapVacuum(info->index);
	if (stats != NULL)
	{
		stats->num_pages = RelationGetNumberOfBlocks(info->index);
		stats->pages_deleted = stats->pages_free = empty_pages;
	}
	return stats;
}
