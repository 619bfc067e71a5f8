/*
 * Index pages. An input is a block number and then a page without its free space. It gets the right
 * checksums, so that the checks behind them are reached.
 */
#include "fuzz.h"
#include "index/page.h"

#define DATA_BLOCK 3

static const uint8_t filler[2 * PAGE_BYTES];

static void
add_page_seed(const DataPage *page, uint8_t block, const Arena *arena)
{
	size_t text = PAGE_BYTES - page->head.upper;
	uint8_t *seed = arena_allocate(arena, 1 + PAGE_BYTES, 1);

	seed[0] = block;
	memcpy(seed + 1, page, page->head.lower);
	memcpy(seed + 1 + page->head.lower, (const uint8_t *) page + page->head.upper, text);
	add_seed((Span){seed, 1 + page->head.lower + text});
}

void
set_up(const Arena *arena)
{
	for (uint8_t block = 0; block <= DATA_BLOCK; block++)
	{
		DataPage page = {0};

		page_init(&page, page_kind(INDEX_VERSION, block));
		for (uint16_t row = 1; block == DATA_BLOCK && row <= 4; row++)
			page_add(&page, block, &(NewValue){{0, 0, row}, LITERAL("text"), {3, row % 2}});
		add_page_seed(&page, block, arena);
		if (block == DATA_BLOCK && page_add(&page, block, &(NewValue){{0, 0, 5}}))
			add_page_seed(&page, block, arena);
	}
}

static void
use_page(DataPage *page, uint32_t block, size_t new_length)
{
	NewValue value = {{0, 0, 1}, {filler, new_length}};
	NewValue null = {{0, 0, 2}};
	size_t bytes = 0;

	for (int i = 0; i < item_count(page); i++)
	{
		bytes += item_bytes(page, i).length;
		assert(!item_is_null(&page->items[i]) || item_bytes(page, i).length == 0);
		page_find_piece(page, item_tid(&page->items[i]), 1);
	}
	assert(bytes == (size_t) PAGE_BYTES - page->head.upper);
	if (page_takes(page, &value))
		page_add(page, block, &value);
	if (page_takes(page, &null))
		page_add(page, block, &null);
	page_compact(page);
	page_set_sums(page, block);
	assert(page_check(page, block, PAGE_DATA, NULL) == NULL);
}

void
try_input(Span input, const Arena *arena)
{
	uint32_t block = take_byte(&input);
	PageKind kind = page_kind(INDEX_VERSION, block);
	DataPage *page = arena_zeroed(arena, 1, sizeof(DataPage));
	DataPage *copy = arena_zeroed(arena, 1, sizeof(DataPage));
	size_t size = smaller(input.length, PAGE_BYTES);

	memcpy(page, input.data, smaller(size, sizeof(PageHead)));

	size_t lower = smaller(page->head.lower, size);

	memcpy(page, input.data, lower);
	memcpy((uint8_t *) page + PAGE_BYTES - (size - lower), input.data + lower, size - lower);
	if (page->head.lower <= PAGE_BYTES && page->head.upper <= PAGE_BYTES)
		page_set_sums(page, block);
	if (page_check(page, block, kind, copy) == NULL && kind == PAGE_DATA)
		use_page(copy, block, input.length * 37 % sizeof(filler));
}
