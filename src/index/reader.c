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

	return (Reader){index,
	                snapshot,
	                is_large ? GetAccessStrategy(BAS_BULKREAD) : NULL,
	                segment_count(&meta),
	                meta.version >= VERSION_WITH_NULLS,
	                meta.version >= VERSION_WITH_DIRECTORY,
	                meta.vacuums,
	                palloc(sizeof(DirectoryPage))};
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

SegmentState
reader_state(Reader *reader, uint32 number)
{
	BlockNumber block = directory_block(number);

	if (!reader->has_directory)
	{
		Segment segment = segment_read(reader, number);

		return segment_state(&segment.page);
	}
	if (block != reader->directory_block)
	{
		storage_copy(reader->index, storage_pin(reader->index, block, NULL), PAGE_DIRECTORY,
		             reader->directory);
		TEST_FOR_OLD_SNAPSHOT(reader->snapshot, reader->index, (Page) reader->directory);
		reader->directory_block = block;
	}
	if (number % DIRECTORY_SEGMENTS >= directory_count(reader->directory))
		report_damage(reader->index, block, "It lacks a segment.");
	return reader->directory->segments[number % DIRECTORY_SEGMENTS];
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

/* Ids do not come back, so if the directory still has the old one, no change explains a new one. */
bool
segment_read_as(Reader *reader, uint32 number, const SegmentState *state, Segment *segment)
{
	*segment = segment_read(reader, number);
	if (segment->page.id == state->id && segment->rows == state->rows)
		return true;
	reader->directory_block = NO_BLOCK;
	if (reader_state(reader, number).id == state->id)
		report_damage(reader->index, directory_block(number), "It disagrees with a segment.");
	return false;
}

/* The id alone decides a hit. The rest lets a new id push out the old, after REINDEX too. */
CachedPart
listed_part(const Reader *reader, uint32 number, const SegmentState *state)
{
	uint64 owner = (uint64) MyDatabaseId << 32 | RelationGetRelid(reader->index);

	return (CachedPart){{owner, number, state->id}, state->rows};
}

CachedPart
segment_part(const Reader *reader, const Segment *segment)
{
	return listed_part(reader, segment->number, &(SegmentState){segment->page.id, segment->rows});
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
