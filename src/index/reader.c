#include "compat.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "common/lookahead.h"
#include "index/reader.h"

Reader
reader_open(Relation index, Snapshot snapshot)
{
	MetaPage meta = storage_read_meta(index);

	/* Like a sequential scan, a large one leaves the rest of the shared buffers alone. */
	bool is_large = meta.blocks > (BlockNumber) NBuffers / 4;

	return (Reader){index, snapshot, is_large ? GetAccessStrategy(BAS_BULKREAD) : NULL,
	                segment_count(&meta), meta.version >= VERSION_WITH_NULLS};
}

/* Pages that were loaded in order tend to lie in order, up or down, and a guess misses the cache
 * less than a look-up. */
static Buffer
pin(Reader *reader, BlockNumber block)
{
	int64 guess = reader->last_buffer + reader->direction * ((int64) block - reader->last_block);
	Buffer buffer = (Buffer) guess;

	if (!RelationUsesLocalBuffers(reader->index) && guess > 0 && guess <= NBuffers &&
	    ReadRecentBuffer(RELATION_FILE(reader->index), MAIN_FORKNUM, block, buffer))
	{
		pgstat_count_buffer_read(reader->index);
		pgstat_count_buffer_hit(reader->index);
	}
	else
		buffer = storage_pin(reader->index, block, reader->strategy);
	if (block != reader->last_block)
		reader->direction = (buffer < reader->last_buffer) == (block < reader->last_block) ? 1 : -1;
	reader->last_block = block;
	reader->last_buffer = buffer;
	return buffer;
}

void
reader_copy(Reader *reader, BlockNumber block, PageKind kind, DataPage *copy)
{
	CHECK_FOR_INTERRUPTS();

	Buffer buffer = pin(reader, block);

	lookahead_follow(BufferGetPage(buffer), BLCKSZ);
	storage_copy(reader->index, buffer, kind, copy);
	TEST_FOR_OLD_SNAPSHOT(reader->snapshot, reader->index, (Page) copy);
}

Segment
segment_read(const Reader *reader, uint32 number)
{
	Segment segment = {number, .page = storage_read_segment(reader->index, number)};

	/* This covers the rows that VACUUM has taken off pages that the scan does not read. */
	TEST_FOR_OLD_SNAPSHOT(reader->snapshot, reader->index, (Page) &segment.page);
	for (int page = 0; page < SEGMENT_PAGES; page++)
		segment.rows += segment.page.pages[page].rows;
	return segment;
}

/* The id alone decides a hit. The rest lets a new id push out the old, after REINDEX too. */
CachedPart
segment_part(const Reader *reader, const Segment *segment)
{
	uint64 owner = (uint64) MyDatabaseId << 32 | RelationGetRelid(reader->index);

	return (CachedPart){{owner, segment->number, segment->page.id}, segment->rows};
}

bool
segment_is_current(const Reader *reader, const Segment *segment)
{
	return storage_read_segment(reader->index, segment->number).id == segment->page.id;
}

void
segment_check_rows(const Reader *reader, const Segment *segment, int page, int rows)
{
	BlockNumber block = data_block(segment->number, page);

	if (rows != segment->page.pages[page].rows && block != segment->page.tail &&
	    segment_is_current(reader, segment))
		report_damage(reader->index, block, "Its segment has another number of rows for it.");
}
