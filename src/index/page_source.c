#include "compat.h"

#include "index/page_source.h"

#define BLOCK_BYTES ((size_t) 256 * 1024)

/* Returns no data if a piece is missing, which it is while VACUUM is removing the row. */
static Span
join_pieces(Reader *reader, const DataPage *first, int item, MemoryContext memory)
{
	Tid tid = item_tid(&first->items[item]);
	Link link;
	Span piece = page_piece(first, item, &link);
	size_t length = piece.length + link.length;
	uint8 *text = memcpy(MemoryContextAlloc(memory, length), piece.data, piece.length);
	DataPage page;

	while (link.length > 0)
	{
		uint8 *target = text + length - link.length;

		reader_copy(reader, link.block, PAGE_DATA, &page);
		item = page_find_piece(&page, tid, link.length);
		if (item < 0)
			return (Span){0};
		piece = page_piece(&page, item, &link);
		memcpy(target, piece.data, piece.length);
	}
	return (Span){text, length};
}

void
read_item(PageSource *pages, const DataPage *page, int item, Chunk *chunk)
{
	Tid tid = item_tid(&page->items[item]);
	Span text = item_bytes(page, item);

	if (page->items[item].tid.offset & ITEM_LINKED)
	{
		text = join_pieces(pages->reader, page, item, chunk->memory);
		chunk->used += text.length;
	}
	if (text.data == NULL)
	{
		dynarray_add(&pages->broken, &tid, sizeof(Tid), &pages->arena);
		text.data = (const uint8 *) "";
		tid.offset = 0;
	}
	chunk_reserve(chunk, 1);
	((Tid *) chunk->rows)[chunk->count] = tid;
	chunk->columns[0].values[chunk->count++] = text;
}

/* Returns false, having added none, if the page has a NULL or a piece. */
static bool
read_whole_values(const DataPage *page, Chunk *chunk)
{
	int count = item_count(page);

	chunk_reserve(chunk, count);

	Tid *tids = (Tid *) chunk->rows + chunk->count;
	Span *texts = chunk->columns[0].values + chunk->count;
	size_t end = PAGE_BYTES;
	unsigned offsets = 0;

	for (int i = 0; i < count; i++)
	{
		size_t start = page->items[i].start;

		offsets |= page->items[i].tid.offset;
		tids[i] = page->items[i].tid;
		texts[i] = (Span){(const uint8 *) page + start, end - start};
		end = start;
	}
	if (offsets & ITEM_FLAGS)
		return false;
	chunk->count += count;
	return true;
}

/*
 * The engines work on a copy: they may look things up in the catalogs, which rules out holding the
 * page's lock, and a pin alone would not keep a standby from replaying VACUUM. The copy also
 * brings the page into the processor's cache in order. Returns its rows, dead ones included.
 */
static int
read_page(PageSource *pages, BlockNumber block, Chunk *chunk)
{
	DataPage *copy = MemoryContextAlloc(chunk->memory, sizeof(DataPage));
	int before = chunk->count;

	reader_copy(pages->reader, block, PAGE_DATA, copy);
	if (!read_whole_values(copy, chunk))
		for (int i = 0; i < item_count(copy); i++)
			if (item_is_row(&copy->items[i]))
				read_item(pages, copy, i, chunk);
	chunk->used += PAGE_BYTES;
	chunk->is_full = chunk->used >= chunk->limit;
	return chunk->count - before;
}

static void
read_sealed_page(PageSource *pages, const Segment *segment, int page, Chunk *chunk)
{
	if (segment->page.pages[page].rows > 0)
		segment_check_rows(pages->reader, segment, page,
		                   read_page(pages, data_block(segment->number, page), chunk));
}

void
read_sealed_pages(PageSource *pages, const Segment *segment, Chunk *chunk)
{
	size_t broken = pages->broken.count;

	chunk_reserve(chunk, (int) segment->rows);
	for (int page = 0; page < SEGMENT_PAGES; page++)
		read_sealed_page(pages, segment, page, chunk);
	if (chunk->count == 0 || pages->broken.count > broken ||
	    !segment_is_current(pages->reader, segment))
		return;

	CachedPart *part = MemoryContextAlloc(chunk->memory, sizeof(CachedPart));

	*part = segment_part(pages->reader, segment);
	chunk->segment = (Segments){part, 1};
}

bool
page_source_may_match(PageSource *pages, uint32 number, const SegmentState *state)
{
	Summary *summary = summary_open(&pages->summaries, number, state->id);
	ListCell *cell;

	foreach (cell, summary != NULL && state->rows > 0 ? pages->required : NIL)
	{
		const Step *step = lfirst(cell);

		if (!step->function->may_match(step->program, summary))
			return false;
	}
	return state->rows > 0;
}

static bool
enter_segment(PageSource *pages)
{
	if (pages->next_segment == pages->stop_segment)
		return false;

	uint32 number = pages->next_segment++;
	SegmentState state = reader_state(pages->reader, number);

	pages->tail = state.tail;
	if (!page_source_may_match(pages, number, &state))
		return true;

	/* If it has changed, it is read as it now is. */
	segment_read_as(pages->reader, number, &state, &pages->segment);
	pages->next_page = 0;
	pages->tail = pages->segment.page.tail;
	return true;
}

static bool
read_pages(Source *source, Chunk *chunk)
{
	PageSource *pages = (PageSource *) source;

	if (pages->next_page == SEGMENT_PAGES && pages->tail == NO_BLOCK && !enter_segment(pages))
		return false;
	if (pages->next_page == 0 && pages->offers)
	{
		if (chunk->count == 0)
		{
			read_sealed_pages(pages, &pages->segment, chunk);
			pages->next_page = SEGMENT_PAGES;
		}
		chunk->is_full = true;
	}
	else if (pages->next_page < SEGMENT_PAGES)
		read_sealed_page(pages, &pages->segment, pages->next_page++, chunk);
	else if (pages->tail != NO_BLOCK)
	{
		read_page(pages, pages->tail, chunk);
		pages->tail = NO_BLOCK;
	}
	return true;
}

PageSource
page_source_create(Reader *reader)
{
	return (PageSource){{read_pages, .column_count = 1, sizeof(Tid), BLOCK_BYTES},
	                    reader,
	                    .summaries = summary_reader_create(reader),
	                    .next_page = SEGMENT_PAGES,
	                    .arena = arena_in(CurrentMemoryContext)};
}

void
page_source_open(PageSource *pages, uint32 first_segment, uint32 stop_segment)
{
	pages->next_segment = first_segment;
	pages->stop_segment = stop_segment;
}

void
page_source_open_tail(PageSource *pages, BlockNumber tail)
{
	pages->tail = tail;
}

Chunk
page_chunk(void)
{
	Chunk chunk = {CurrentMemoryContext};

	chunk_init(&chunk, sizeof(Tid), 1, CurrentMemoryContext);
	return chunk;
}
