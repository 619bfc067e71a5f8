/* The index's pages: what goes in comes out, and damage is noticed. */
#include <stdlib.h>

#include "index/page.h"
#include "tap.h"

#define FIRST_BLOCK 2
#define PAGES 250
#define VALUES 400

static DataPage *pages[PAGES];
static Span values[VALUES];

static Tid
tid_of(int value)
{
	return (Tid){7, 7, (uint16_t) (1 + value)};
}

static DataPage *
new_page(void)
{
	DataPage *page = calloc(1, sizeof(DataPage));

	page_init(page, PAGE_DATA);
	return page;
}

/* Mostly short, empty and NULL values, with lengths around each limit. Returns the number of pages.
 */
static int
fill_pages(const Arena *arena)
{
	static const uint32_t lengths[] = {1, 1, 30, 200, 200, 200, 600, 600, 3000, 8400, 30000};
	int last = 0;

	pages[0] = new_page();
	for (int v = 0; v < VALUES; v++)
	{
		bool is_null = random_below(8) == 0;
		size_t length = is_null ? 0 : random_below(lengths[random_below(11)]);
		uint8_t *text = is_null ? NULL : arena_allocate(arena, length, 1);
		NewValue value = {tid_of(v), values[v] = (Span){text, length}};

		for (size_t i = 0; i < length; i++)
			text[i] = 1 + random_below(255);
		while (!page_takes(pages[last], &value) ||
		       !page_add(pages[last], FIRST_BLOCK + last, &value))
		{
			last++;
			pages[last] = new_page();
		}
	}
	return last + 1;
}

static bool
reads_back(const DataPage *page, int i)
{
	Tid tid = item_tid(&page->items[i]);
	Span rest = values[tid.offset - 1];

	if (item_is_null(&page->items[i]) || rest.data == NULL)
		return item_is_null(&page->items[i]) && rest.data == NULL;

	Link link = {0};
	Span piece =
		page->items[i].tid.offset & ITEM_LINKED ? page_piece(page, i, &link) : item_bytes(page, i);

	while (piece.length + link.length == rest.length &&
	       memcmp(piece.data, rest.data, piece.length) == 0)
	{
		if (link.length == 0)
			return true;
		rest = (Span){rest.data + piece.length, link.length};
		page = pages[link.block - FIRST_BLOCK];
		if ((i = page_find_piece(page, tid, link.length)) < 0)
			break;
		piece = page_piece(page, i, &link);
	}
	return false;
}

/* The live rows that are on sound pages and have their own text. */
static int
count_right_rows(int page_count)
{
	int right = 0;

	for (int p = 0; p < page_count; p++)
	{
		DataPage copy;

		page_set_sums(pages[p], FIRST_BLOCK + p);
		if (page_check(pages[p], FIRST_BLOCK + p, PAGE_DATA, &copy) != NULL)
			continue;
		for (int i = 0; i < item_count(&copy); i++)
			right += (item_is_row(&copy.items[i]) || item_is_null(&copy.items[i])) &&
			         item_tid(&copy.items[i]).offset != 0 && reads_back(&copy, i);
	}
	return right;
}

static int
remove_odd_values(int page_count)
{
	int compacted = 0;

	for (int p = 0; p < page_count; p++)
	{
		for (int i = 0; i < item_count(pages[p]); i++)
			if (item_tid(&pages[p]->items[i]).offset % 2 == 1)
				page_mark_dead(pages[p], i);
		compacted += page_compact(pages[p]);
	}
	return compacted;
}

static int
count_unnoticed_flips(DataPage *page, uint32_t block)
{
	uint8_t *bytes = (uint8_t *) page;
	int unnoticed = 0;

	for (size_t offset = offsetof(PageHead, lower); offset < PAGE_BYTES; offset++)
	{
		bool is_servers =
			offset >= offsetof(PageHead, server_last) && offset < offsetof(PageHead, lower_sum);
		uint8_t bit = 1 << random_below(8);

		if (is_servers || (offset >= page->head.lower && offset < page->head.upper))
			continue;
		bytes[offset] ^= bit;
		unnoticed += page_check(page, block, PAGE_DATA, NULL) == NULL;
		bytes[offset] ^= bit;
	}
	return unnoticed;
}

/* The expected sums were worked out from docs/index.md by a separate program. */
static void
test_stored_sums(void)
{
	DataPage *page = new_page();

	page_add(page, 5, &(NewValue){{1, 2, 3}, {(const uint8_t *) "hello", 5}});
	page_set_sums(page, 5);
	ok(page->head.lower_sum == 0x133D1DD6 && page->head.upper_sum == 0x1F014861,
	   "the checksums are those of format version 1");
	free(page);
}

static void
test_nulls(void)
{
	DataPage *page = new_page();
	NewValue null = {{1, 2, 3}};
	int count = 0;

	page_add(page, 5, &(NewValue){{1, 2, 4}, {(const uint8_t *) "", 0}});
	ok(!(page_state(page).room & PAGE_HAS_NULLS), "an empty text is no NULL");
	for (; page_takes(page, &null); count++)
		page_add(page, 5, &null);

	PageState full = page_state(page);

	ok(count == 1019 && full.rows == 1 && full.room == PAGE_HAS_NULLS,
	   "NULLs fill a page, and are not among its rows");
	for (int i = 1; i <= count; i++)
		page_mark_dead(page, i);
	ok(page_compact(page) && item_count(page) == 1 && !(page_state(page).room & PAGE_HAS_NULLS),
	   "dead ones give their room back");

	page_add(page, 5, &(NewValue){{1, 2, 3}, {(const uint8_t *) "hello, world", 12}});
	page->items[1].tid.offset |= ITEM_NULL;
	page_set_sums(page, 5);
	ok(page_check(page, 5, PAGE_ITEMS, NULL) != NULL, "a NULL that has bytes is noticed");
	free(page);
}

static int
count_kinds(uint32_t version, uint32_t segments, PageKind kind)
{
	int count = 0;

	for (uint32_t block = 0; block < segment_block(segments); block++)
		count += page_kind(version, block) == kind;
	return count;
}

static void
test_geometry(void)
{
	ok(count_kinds(1, 256, PAGE_DATA) == 256 * 255, "version 1 has only data in a segment");
	ok(count_kinds(2, 256, PAGE_SUMMARY) == 256 * SUMMARY_PAGES &&
	       count_kinds(2, 255, PAGE_DIRECTORY) == 1 && count_kinds(2, 256, PAGE_DIRECTORY) == 2,
	   "version 2 has summaries, and a page of the directory for 255 segments");
	ok(directory_block(254) == 2 && directory_block(255) == 65282 && directory_block(509) == 65282,
	   "which is in the first of them");
}

static bool
has_blocks(SegmentState state, uint32_t start, uint32_t stop)
{
	return state.blocks.start == start && state.blocks.stop == stop;
}

static void
test_segment_state(void)
{
	SegmentPage segment = {0};
	DataPage *first = new_page();
	DataPage *second = new_page();
	Span text = {(const uint8_t *) "text", 4};

	page_init(&segment, PAGE_SEGMENT);
	page_add(first, 3, &(NewValue){{0, 9, 1}, text});
	page_add(first, 3, &(NewValue){{0, 5, 1}, text});
	page_add(second, 4, &(NewValue){{1, 0, 1}, text});
	page_add(second, 4, &(NewValue){{2, 0, 1}});
	segment_note_page(&segment, 3, first);
	segment_note_page(&segment, 4, second);

	SegmentState state = segment_state(&segment);

	ok(state.rows == 3 && has_blocks(state, 5, 65537) && !state.has_dead_rows && state.has_nulls,
	   "a segment's state has its texts' blocks, and not its NULLs'");
	page_mark_dead(first, 1);
	segment_note_page(&segment, 3, first);
	segment_note_page(&segment, 4, NULL);
	state = segment_state(&segment);
	ok(state.rows == 2 && has_blocks(state, 9, 10) && state.has_dead_rows && state.tail == 4,
	   "nor a dead row's, nor the tail's");
	page_compact(first);
	segment_note_page(&segment, 3, first);
	ok(!segment_state(&segment).has_dead_rows, "the mark goes with the last dead row");
	segment.head.lower = OLD_SEGMENT_BYTES;
	ok(segment_state(&segment).has_dead_rows, "version 1 may always have one");
	free(first);
	free(second);
}

static void
test_directory(void)
{
	DirectoryPage page = {0};

	page_init(&page, PAGE_DIRECTORY);
	page.head.lower += 2 * sizeof(SegmentState);
	page.segments[1].tail = data_block(256, 254);
	page_set_sums(&page, directory_block(255));
	ok(page_check(&page, directory_block(255), PAGE_DIRECTORY, NULL) == NULL,
	   "the directory has a segment's tail");
	page.segments[1].tail++;
	page_set_sums(&page, directory_block(255));
	ok(page_check(&page, directory_block(255), PAGE_DIRECTORY, NULL) != NULL,
	   "one outside the segment is noticed");
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	int page_count = fill_pages(&arena);

	ok(count_right_rows(page_count) == VALUES, "%d values are read back from %d pages", VALUES,
	   page_count);
	ok(count_unnoticed_flips(pages[0], FIRST_BLOCK) == 0, "a flipped bit is noticed in any byte");
	ok(page_check(pages[0], FIRST_BLOCK + 1, PAGE_ITEMS, NULL) != NULL,
	   "a page at another block is noticed");
	test_stored_sums();
	test_nulls();
	test_geometry();
	test_segment_state();
	test_directory();

	int compacted = remove_odd_values(page_count);

	ok(compacted > 0 && count_right_rows(page_count) == VALUES / 2,
	   "the other half is read back after %d pages are compacted", compacted);
	for (int p = 0; p < page_count; p++)
		free(pages[p]);
	malloc_arena_destroy(&arena);
	return done_testing();
}
