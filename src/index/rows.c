#include "compat.h"

#include "index/rows.h"

static void
make_room(Rows *rows, int count)
{
	if (rows->count + count <= rows->capacity)
		return;
	rows->capacity = Max(2 * (rows->count + count), (int) (PAGE_BYTES / sizeof(PageItem)));
	rows->entries = rows->entries == NULL ? palloc(rows->capacity * sizeof(Entry))
	                                      : repalloc(rows->entries, rows->capacity * sizeof(Entry));
	rows->texts = rows->texts == NULL ? palloc(rows->capacity * sizeof(Span))
	                                  : repalloc(rows->texts, rows->capacity * sizeof(Span));
}

void
rows_add(Rows *rows, Entry entry, Span text)
{
	make_room(rows, 1);
	rows->entries[rows->count] = entry;
	rows->texts[rows->count++] = text;
	rows->bytes += text.length;
}

/* If a piece is missing, VACUUM is removing the row. The table has the last word on that. */
static void
add_pieces(Rows *rows, Reader *reader, const DataPage *first, int i)
{
	Entry entry = {item_tid(&first->items[i])};
	Link link;
	Span piece = page_piece(first, i, &link);
	size_t length = piece.length + link.length;
	uint8 *text = memcpy(palloc(length), piece.data, piece.length);
	DataPage page;

	while (link.length > 0)
	{
		uint8 *target = text + length - link.length;

		reader_copy(reader, link.block, PAGE_WHOLE, &page);
		i = page_find_piece(&page, entry.tid, link.length);
		if (i < 0)
		{
			entry.recheck = rows->has_broken = true;
			length = 0;
			break;
		}
		piece = page_piece(&page, i, &link);
		memcpy(target, piece.data, piece.length);
	}
	rows_add(rows, entry, (Span){text, length});
}

void
rows_add_item(Rows *rows, Reader *reader, const DataPage *page, int i)
{
	if (!(page->items[i].tid.offset & ITEM_FLAGS))
		rows_add(rows, (Entry){page->items[i].tid}, item_bytes(page, i));
	else if (item_is_row(&page->items[i]))
		add_pieces(rows, reader, page, i);
}

static void
add_whole_values(Rows *rows, const DataPage *page)
{
	int count = item_count(page);

	make_room(rows, count);

	Entry *entries = &rows->entries[rows->count];
	Span *texts = &rows->texts[rows->count];

	for (int i = 0; i < count; i++)
	{
		memcpy(&entries[i], &page->items[i], sizeof(Entry));
		entries[i].recheck = false;
		texts[i] = item_bytes(page, i);
	}
	rows->count += count;
	rows->bytes += PAGE_BYTES - page->head.upper;
}

/*
 * The engines work on a copy: they may look things up in the catalogs, which rules out holding the
 * page's lock, and a pin alone would not keep a standby from replaying VACUUM. The copy also
 * brings the page into the processor's cache in order.
 */
void
rows_add_page(Rows *rows, Reader *reader, const Segment *segment, int page)
{
	DataPage *copy = palloc(sizeof(DataPage));
	int before = rows->count;

	reader_copy(reader, data_block(segment->number, page), PAGE_WHOLE, copy);
	if (!has_pieces(copy))
		add_whole_values(rows, copy);
	else
		for (int i = 0; i < item_count(copy); i++)
			rows_add_item(rows, reader, copy, i);
	segment_check_rows(reader, segment, page, rows->count - before);
}
