/*
 * Data checksums are optional in the server, and one changed byte of text would be a wrong answer.
 * So pages carry their own, of a kind that a scan can afford on every read.
 */
#include <string.h>

#include "common/simd.h"
#include "index/page.h"

/* The two sums cover whole strides, and so a little of the free space, which is zero. */
#define STRIDE 32

typedef uint64_t Words __attribute__((vector_size(STRIDE / 2), aligned(1), may_alias));

static uint64_t
mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
	return hash ^ hash >> 32;
}

/*
 * Fletcher's two running sums, for each of a stride's four words. With `copy`, the bytes go there
 * too: the sums then cost nothing, as the loop is waiting for memory.
 */
SPECIALISED uint32_t
checksum(const PageHead *page, uint32_t block, size_t start, size_t end, uint8_t *copy)
{
	Words sums[4] = {{0}};
	uint64_t hash = mix((uint64_t) block << 32, (uint32_t) page->lower << 16 | page->upper);

#pragma GCC unroll 4
	for (size_t offset = start; offset < end; offset += STRIDE)
	{
		const Words *source = (const Words *) ((const uint8_t *) page + offset);
		Words first = source[0];
		Words second = source[1];

		if (copy != NULL)
		{
			((Words *) (copy + offset))[0] = first;
			((Words *) (copy + offset))[1] = second;
		}
		sums[0] += first;
		sums[1] += second;
		sums[2] += sums[0];
		sums[3] += sums[1];
	}
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		hash = mix(mix(hash, sums[i][0]), sums[i][1]);
	return (uint32_t) hash;
}

SPECIALISED uint32_t
lower_sum(const PageHead *page, uint32_t block, void *copy)
{
	return checksum(page, block, sizeof(PageHead), round_up(page->lower, STRIDE), copy);
}

SPECIALISED uint32_t
upper_sum(const PageHead *page, uint32_t block, void *copy)
{
	return checksum(page, block, page->upper - page->upper % STRIDE, PAGE_BYTES, copy);
}

void
page_set_sums(void *page, uint32_t block)
{
	PageHead *head = page;

	head->lower_sum = lower_sum(head, block, NULL);
	head->upper_sum = upper_sum(head, block, NULL);
}

static bool
meta_is_sound(const MetaPage *meta)
{
	return meta->head.lower == sizeof(MetaPage) && meta->tail < meta->blocks &&
	       !is_segment_block(meta->tail);
}

static bool
segment_is_sound(const SegmentPage *segment, uint32_t block)
{
	uint32_t tail_page = segment->tail - block - 1;

	return segment->head.lower == sizeof(SegmentPage) &&
	       (segment->tail == NO_BLOCK ||
	        (tail_page < SEGMENT_PAGES && segment->pages[tail_page].rows == 0));
}

static bool
link_is_sound(const DataPage *page, int i)
{
	Link link;
	Span text = page_piece(page, i, &link);

	return link.length <= MAX_VALUE_BYTES - text.length &&
	       (link.length == 0 || is_data_block(link.block));
}

/* Every piece has some text, so following links always comes to an end. */
static bool
flagged_items_are_sound(const DataPage *page, PagePart part)
{
	for (int i = 0; i < item_count(page); i++)
	{
		unsigned flags = page->items[i].tid.offset & ITEM_FLAGS;
		size_t length = item_bytes(page, i).length;

		if (flags == ITEM_NULL ? length > 0
		                       : flags != 0 && (length <= sizeof(Link) ||
		                                        (part == PAGE_WHOLE && !link_is_sound(page, i))))
			return false;
	}
	return true;
}

static bool
data_is_sound(const DataPage *page, PagePart part)
{
	int end = PAGE_BYTES;
	int lengths = 0;

	for (int i = 0; i < item_count(page); i++)
	{
		lengths |= end - page->items[i].start;
		end = page->items[i].start;
	}
	return page->head.lower % sizeof(PageItem) == 0 && lengths >= 0 && end == page->head.upper &&
	       (!has_pieces(page) || flagged_items_are_sound(page, part));
}

const char *
page_check(const void *page, uint32_t block, PagePart part, void *copy)
{
	const PageHead *head = page;

	if (block == META_BLOCK && ((const MetaPage *) page)->magic != INDEX_MAGIC)
		return "It is not a gpugrep metapage.";
	if (head->lower < sizeof(PageHead) || head->lower > head->upper || head->upper > PAGE_BYTES)
		return "Its header is invalid.";
	if (head->lower_sum != lower_sum(head, block, copy) ||
	    (part == PAGE_WHOLE && head->upper_sum != upper_sum(head, block, copy)))
		return "Its checksum is wrong.";
	if (copy != NULL)
		memcpy(copy, head, sizeof(PageHead));

	bool sound = block == META_BLOCK       ? meta_is_sound(page)
	             : is_segment_block(block) ? segment_is_sound(page, block)
	                                       : data_is_sound(page, part);

	return sound ? NULL : "Its contents are inconsistent.";
}
