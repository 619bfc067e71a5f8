#include <string.h>

#include "index/page.h"

/* Dead rows stay until they take this share of a page's contents, since caches outlive a mark. */
#define DEAD_SHARE 4

PageKind
page_kind(uint32_t version, uint32_t block)
{
	if (block == META_BLOCK)
		return PAGE_META;
	if (is_segment_block(block))
		return PAGE_SEGMENT;
	if (version < VERSION_WITH_DIRECTORY)
		return PAGE_DATA;
	if (block == directory_block(segment_of(block)))
		return PAGE_DIRECTORY;
	return block >= summary_block(segment_of(block), 0) ? PAGE_SUMMARY : PAGE_DATA;
}

void
page_init(void *page, PageKind kind)
{
	PageHead *head = page;

	head->upper = PAGE_BYTES;
	head->lower = kind == PAGE_META      ? sizeof(MetaPage)
	              : kind == PAGE_SEGMENT ? sizeof(SegmentPage)
	                                     : sizeof(PageHead);
	if (kind == PAGE_META)
		*(MetaPage *) page = (MetaPage){*head, INDEX_MAGIC, INDEX_VERSION, 1, NO_BLOCK};
}

static size_t
room_of(const DataPage *page)
{
	return page->head.upper - page->head.lower;
}

static bool
fits(const DataPage *page, const NewValue *value)
{
	size_t link = value->stored.length > 0 ? sizeof(Link) : 0;

	return sizeof(PageItem) + link + value->rest.length <= room_of(page);
}

bool
page_takes(const DataPage *page, const NewValue *value)
{
	return fits(page, value) || room_of(page) >= MIN_PIECE_BYTES;
}

static void
prepend(DataPage *page, const void *bytes, size_t length)
{
	page->head.upper -= length;
	memcpy((uint8_t *) page + page->head.upper, bytes, length);
}

static void
end_item(DataPage *page, Tid tid)
{
	page->items[item_count(page)] = (PageItem){tid, page->head.upper};
	page->head.lower += sizeof(PageItem);
}

bool
page_add(DataPage *page, uint32_t block, NewValue *value)
{
	if (value->rest.data == NULL)
	{
		end_item(page,
		         (Tid){value->tid.block_high, value->tid.block_low, value->tid.offset | ITEM_NULL});
		return true;
	}

	bool first = fits(page, value);
	size_t length = first ? value->rest.length : room_of(page) - sizeof(PageItem) - sizeof(Link);
	Tid tid = value->tid;

	value->rest.length -= length;
	prepend(page, value->rest.data + value->rest.length, length);
	if (!first || value->stored.length > 0)
	{
		prepend(page, &value->stored, sizeof(Link));
		tid.offset |= first ? ITEM_LINKED : ITEM_LINKED | ITEM_LATER;
	}
	end_item(page, tid);
	value->stored = (Link){block, value->stored.length + (uint32_t) length};
	return first;
}

static bool
is_dead(const PageItem *item)
{
	return item_tid(item).offset == 0;
}

PageState
page_state(const DataPage *page)
{
	PageState state = {0, (uint16_t) room_of(page)};

	for (int i = 0; i < item_count(page); i++)
	{
		const PageItem *item = &page->items[i];

		state.rows += item_is_row(item);
		state.room |= item_is_null(item) ? PAGE_HAS_NULLS : 0;
		state.room |= item_is_row(item) && is_dead(item) ? PAGE_HAS_DEAD_ROWS : 0;
	}
	return state;
}

Span
page_piece(const DataPage *page, int i, Link *link)
{
	Span bytes = item_bytes(page, i);

	memcpy(link, bytes.data, sizeof(Link));
	return (Span){bytes.data + sizeof(Link), bytes.length - sizeof(Link)};
}

int
page_find_piece(const DataPage *page, Tid tid, uint32_t length)
{
	tid.offset |= ITEM_LINKED | ITEM_LATER;
	for (int i = 0; i < item_count(page); i++)
	{
		Link link;

		if (memcmp(&page->items[i].tid, &tid, sizeof(Tid)) != 0)
			continue;

		Span text = page_piece(page, i, &link);

		if (text.length + link.length == length)
			return i;
	}
	return -1;
}

void
page_mark_dead(DataPage *page, int i)
{
	page->items[i].tid.offset &= ITEM_FLAGS;
}

/* A value in pieces goes at once: an id must not stand for text that can no longer be read. */
static bool
is_worth_compacting(const DataPage *page)
{
	size_t used = PAGE_BYTES - sizeof(PageHead) - room_of(page);
	size_t dead = 0;

	for (int i = 0; i < item_count(page); i++)
	{
		if (!is_dead(&page->items[i]))
			continue;
		if (page->items[i].tid.offset & ITEM_LINKED)
			return true;
		dead += sizeof(PageItem) + item_bytes(page, i).length;
	}
	return dead > 0 && dead * DEAD_SHARE >= used;
}

bool
page_compact(DataPage *page)
{
	if (!is_worth_compacting(page))
		return false;

	DataPage old = *page;

	memset(page->items, 0, sizeof(page->items));
	page->head.lower = sizeof(PageHead);
	page->head.upper = PAGE_BYTES;
	for (int i = 0; i < item_count(&old); i++)
		if (!is_dead(&old.items[i]))
		{
			Span bytes = item_bytes(&old, i);

			prepend(page, bytes.data, bytes.length);
			end_item(page, old.items[i].tid);
		}
	return true;
}

static TableBlocks
span_both(TableBlocks a, TableBlocks b)
{
	if (a.stop == 0 || b.stop == 0)
		return a.stop == 0 ? b : a;
	return (TableBlocks){smaller(a.start, b.start), larger(a.stop, b.stop)};
}

static TableBlocks
blocks_of(const DataPage *page)
{
	TableBlocks blocks = {0};

	for (int i = 0; i < item_count(page); i++)
	{
		uint32_t block = table_block(page->items[i].tid);

		if (item_is_row(&page->items[i]) && !is_dead(&page->items[i]))
			blocks = span_both(blocks, (TableBlocks){block, block + 1});
	}
	return blocks;
}

void
segment_note_page(SegmentPage *segment, uint32_t block, const DataPage *sealed)
{
	uint32_t page = block - data_block(segment_of(block), 0);

	segment->pages[page] = sealed != NULL ? page_state(sealed) : (PageState){0};
	if (has_directory(segment))
		segment->blocks[page] = sealed != NULL ? blocks_of(sealed) : (TableBlocks){0};
	else
		segment->pages[page].room &= ~PAGE_HAS_DEAD_ROWS;
	if (sealed == NULL)
		segment->tail = block;
	else if (segment->tail == block)
		segment->tail = NO_BLOCK;
}

SegmentState
segment_state(const SegmentPage *segment)
{
	SegmentState state = {segment->id, .tail = segment->tail};
	unsigned flags = 0;

	for (int page = 0; page < SEGMENT_PAGES; page++)
	{
		state.rows += segment->pages[page].rows;
		state.blocks = span_both(state.blocks, segment->blocks[page]);
		flags |= segment->pages[page].room;
	}
	state.has_dead_rows = !has_directory(segment) || (flags & PAGE_HAS_DEAD_ROWS);
	state.has_nulls = (flags & PAGE_HAS_NULLS) != 0;
	return state;
}
