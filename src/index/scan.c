/*
 * A scan goes through the segments in order. Those that the GPU holds are left to resident.c. The
 * pages of the others, and the tail, are read in batches that run like a table scan's.
 */
#include "compat.h"

#include "access/relscan.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "index/method.h"
#include "index/prefetch.h"
#include "index/query.h"

/* Holds a CPU batch, so that none calls malloc. */
#define BATCH_MEMORY_BYTES ((size_t) 256 * 1024)

typedef struct Cursor
{
	bool has_started;
	IndexQuery query;
	Reader reader;

	uint32 next_segment;
	Segment segment;
	bool sealed_are_done;
	int next_page;

	Rows matches;
	int next_match;
} Cursor;

typedef struct Scanner
{
	MemoryContext query_memory;
	MemoryContext batch_memory;
	Cursor cursor;
} Scanner;

IndexScanDesc
scan_begin(Relation index, int key_count, int order_count)
{
	IndexScanDesc description = RelationGetIndexScan(index, key_count, order_count);
	Scanner *scanner = palloc0(sizeof(Scanner));

	scanner->query_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep index scan", ALLOCSET_SMALL_SIZES);
	scanner->batch_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep index batch", BATCH_MEMORY_BYTES,
	                          BATCH_MEMORY_BYTES, ALLOCSET_DEFAULT_MAXSIZE);
	description->opaque = scanner;
	return description;
}

void
scan_restart(IndexScanDesc description, ScanKey keys, int key_count, ScanKey orders,
             int order_count)
{
	Scanner *scanner = description->opaque;

	if (keys != NULL)
		memmove(description->keyData, keys, description->numberOfKeys * sizeof(ScanKeyData));
	MemoryContextReset(scanner->query_memory);
	scanner->cursor = (Cursor){.next_page = SEGMENT_PAGES};
}

void
scan_end(IndexScanDesc description)
{
	Scanner *scanner = description->opaque;

	MemoryContextDelete(scanner->query_memory);
	MemoryContextDelete(scanner->batch_memory);
	pfree(scanner);
}

static void
start(Cursor *cursor, IndexScanDesc description)
{
	pgstat_count_index_scan(description->indexRelation);
	COUNT_INDEX_SEARCH(description);
	cursor->has_started = true;
	cursor->query = query_compile(description->keyData, description->numberOfKeys);
	cursor->reader = reader_open(description->indexRelation, description->xs_snapshot);
	if (cursor->query.unsatisfiable)
		cursor->reader.segments = 0;
}

static void
enter_segment(Cursor *cursor)
{
	uint32 number = cursor->next_segment++;

	cursor->segment = segment_read(&cursor->reader, number);

	bool is_done = cursor->sealed_are_done && cursor->segment.page.tail == NO_BLOCK;

	cursor->next_page = is_done ? SEGMENT_PAGES : 0;
}

static int
next_candidate(const uint8 *verdicts, int row, int count)
{
	for (uint64 eight; row + 8 <= count; row += 8)
	{
		memcpy(&eight, &verdicts[row], sizeof(eight));
		if (eight != 0)
			break;
	}
	while (row < count && verdicts[row] == VERDICT_FALSE)
		row++;
	return row;
}

static void
search_pages(Cursor *cursor)
{
	const Segment *segment = &cursor->segment;
	Device device = chooser_prefer(FAMILY_REGEX);
	size_t limit = smaller(cursor->query.function.batch_bytes[device], batch_limit());
	Rows rows = {0};

	for (size_t bytes = 0; cursor->next_page < SEGMENT_PAGES && larger(bytes, rows.bytes) < limit;
	     cursor->next_page++)
	{
		BlockNumber block = data_block(segment->number, cursor->next_page);

		if (block != segment->page.tail &&
		    (cursor->sealed_are_done || segment->page.pages[cursor->next_page].rows == 0))
			continue;
		rows_add_page(&rows, &cursor->reader, segment, cursor->next_page);
		bytes += PAGE_BYTES;
	}
	if (rows.count == 0)
		return;

	const uint8 *verdicts = query_judge(&cursor->query, &rows, device);

	for (int row = 0; (row = next_candidate(verdicts, row, rows.count)) < rows.count; row++)
		if (rows.entries[row].tid.offset != 0)
			rows_add(&cursor->matches,
			         (Entry){rows.entries[row].tid, verdicts[row] == VERDICT_UNSURE}, (Span){0});
}

/* Replaces the matches with the next ones. Returns false at the end of the index. */
static bool
find_matches(IndexScanDesc description)
{
	Scanner *scanner = description->opaque;
	Cursor *cursor = &scanner->cursor;
	MemoryContext caller = MemoryContextSwitchTo(scanner->query_memory);

	if (!cursor->has_started)
		start(cursor, description);
	MemoryContextSwitchTo(scanner->batch_memory);
	cursor->matches = (Rows){0};
	cursor->next_match = 0;
	while (cursor->matches.count == 0 &&
	       (cursor->next_page < SEGMENT_PAGES || cursor->next_segment < cursor->reader.segments))
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scanner->batch_memory);
		cursor->matches = (Rows){0};
		if (cursor->next_page < SEGMENT_PAGES)
			search_pages(cursor);
		else
			enter_segment(cursor);
	}
	MemoryContextSwitchTo(caller);
	return cursor->matches.count > 0;
}

static bool
next_match(IndexScanDesc description)
{
	Cursor *cursor = &((Scanner *) description->opaque)->cursor;

	if (cursor->next_match == cursor->matches.count && !find_matches(description))
		return false;

	const Entry *match = &cursor->matches.entries[cursor->next_match++];

	description->xs_heaptid = pointer_of(match->tid);
	description->xs_recheck = match->recheck;
	return true;
}

bool
scan_next(IndexScanDesc description, ScanDirection direction)
{
	const Cursor *cursor = &((Scanner *) description->opaque)->cursor;

	if (!next_match(description))
		return false;

	int match = cursor->next_match - 1;

	if (match % PREFETCH_ROWS == 0)
		prefetch_rows(description->heapRelation, &cursor->matches.entries[match],
		              Min(PREFETCH_ROWS, cursor->matches.count - match));
	return true;
}

int64
scan_to_bitmap(IndexScanDesc description, TIDBitmap *bitmap)
{
	int64 count = 0;

	for (; next_match(description); count++)
		tbm_add_tuples(bitmap, &description->xs_heaptid, 1, description->xs_recheck);
	return count;
}
