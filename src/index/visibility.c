/*
 * A row of the index needs no fetching if its block of the table is all-visible. An insert clears
 * that bit before it adds the row here, and VACUUM takes a dead row from here before it sets the
 * bit. So the bit speaks for a row that was read earlier, unless a whole VACUUM came in between:
 *
 *     the count                          VACUUM
 *     reads the TID of a deleted row
 *                                        clears that TID, and adds 1 to the metapage's `vacuums`
 *                                        removes the row from the table, and sets its block's bit
 *     finds the bit set
 *
 * A B-tree rules this out by making VACUUM wait for the scan's pin, which a standby could not do
 * for our WAL records. Instead, a count reads `vacuums` as it starts, and again after each look at
 * the map. If that has moved, the look is void, and from then on every match is fetched.
 *
 * The same holds for a whole segment that has no dead rows, if all its rows' blocks are
 * all-visible. Any search of that segment's id then gives only visible rows, however much later it
 * runs.
 */
#include "compat.h"

#include "access/visibilitymap.h"

#include "common/text.h"
#include "index/visibility.h"

/* The map's stored format, as in visibilitymap.c. */
#define BLOCKS_PER_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define BLOCKS_PER_WORD (BLOCKS_PER_BYTE * sizeof(uint64))
#define BLOCKS_PER_PAGE (BLOCKS_PER_BYTE * (BLCKSZ - MAXALIGN(SizeOfPageHeaderData)))
#define WORD_ALL_VISIBLE UINT64CONST(0x5555555555555555)

/* One look at the map. Segments' blocks often overlap, so it remembers what it has found. */
typedef struct MapReader
{
	Relation table;
	Buffer buffer;
	TableBlocks visible;
	BlockNumber not_visible;
} MapReader;

static MapReader
begin_look(const IndexSearch *search)
{
	return (MapReader){search->counted_table, InvalidBuffer, .not_visible = InvalidBlockNumber};
}

/* Returns whether what was found holds. */
static bool
end_look(IndexSearch *search, const MapReader *map)
{
	if (BufferIsValid(map->buffer))
		ReleaseBuffer(map->buffer);
	pg_read_barrier();
	if (storage_read_meta(search->reader.index).vacuums != search->reader.vacuums)
		search->counted_table = NULL;
	return search->counted_table != NULL;
}

/* Moves on from an all-visible block, past the whole words of such blocks on the pinned page. */
static uint64
skip_visible(const MapReader *map, uint64 block, uint64 stop)
{
	const uint8 *bits = (const uint8 *) PageGetContents(BufferGetPage(map->buffer));
	uint64 first = block - block % BLOCKS_PER_PAGE;

	if (++block % BLOCKS_PER_WORD != 0)
		return block;
	while (block < Min(stop, first + BLOCKS_PER_PAGE) &&
	       !(WORD_ALL_VISIBLE & ~load_word(bits + (block - first) / BLOCKS_PER_BYTE)))
		block += BLOCKS_PER_WORD;
	return block;
}

static bool
read_map(MapReader *map, uint64 block, uint64 stop)
{
	for (; block < stop; block = skip_visible(map, block, stop))
		if (!VM_ALL_VISIBLE(map->table, (BlockNumber) block, &map->buffer))
		{
			map->not_visible = (BlockNumber) block;
			return false;
		}
	return true;
}

static bool
are_visible(MapReader *map, TableBlocks blocks)
{
	TableBlocks known = map->visible;

	if (map->not_visible >= blocks.start && map->not_visible < blocks.stop)
		return false;
	if (blocks.start > known.stop || blocks.stop < known.start)
		known = (TableBlocks){blocks.start, blocks.start};
	if (!read_map(map, blocks.start, known.start) || !read_map(map, known.stop, blocks.stop))
		return false;
	map->visible = (TableBlocks){Min(blocks.start, known.start), Max(blocks.stop, known.stop)};
	return true;
}

void
mark_visible_segments(IndexSearch *search, ListedSegment *segments, int count)
{
	if (search->counted_table == NULL)
		return;

	MapReader map = begin_look(search);

	for (ListedSegment *segment = segments; segment < segments + count; segment++)
		segment->is_visible =
			!segment->state.has_dead_rows && are_visible(&map, segment->state.blocks);
	if (!end_look(search, &map))
		for (int i = 0; i < count; i++)
			segments[i].is_visible = false;
}

void
count_visible_matches(IndexSearch *search)
{
	if (search->counted_table == NULL)
		return;

	MapReader map = begin_look(search);
	Match *rest = MemoryContextAlloc(search->match_memory, search->count * sizeof(Match));
	int left = 0;

	for (const Match *match = search->matches; match < search->matches + search->count; match++)
	{
		BlockNumber block = table_block(match->tid);

		if (match->number == NUMBER_UNSURE || !are_visible(&map, (TableBlocks){block, block + 1}))
			rest[left++] = *match;
	}
	if (!end_look(search, &map))
		return;
	search->counted += search->count - left;
	search->matches = rest;
	search->count = left;
}
