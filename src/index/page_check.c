/*
 * Data checksums are optional in the server, and one changed byte of text would be a wrong answer.
 * So pages carry their own, of a kind that a scan can afford on every read.
 */
#include <string.h>

#include "common/lookahead.h"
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

/* Fletcher's two running sums, for each of a stride's four words. */
typedef struct Sums
{
	uint64_t first[4];
	uint64_t second[4];
} Sums;

/* With `copy`, the bytes go there too: the sums cost nothing, as the loop is waiting for memory. */
static Sums
sum_portably(const uint8_t *page, size_t start, size_t end, uint8_t *copy)
{
	Words sums[4] = {{0}};
	Sums result;

#pragma GCC unroll 4
	for (size_t offset = start; offset < end; offset += STRIDE)
	{
		Words first = ((const Words *) (page + offset))[0];
		Words second = ((const Words *) (page + offset))[1];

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
	return *(Sums *) memcpy(&result, sums, sizeof(Sums));
}

#ifdef WITH_AVX2
/* The vector filters are too quick to prefetch all of the next batch by themselves. */
static TARGET_AVX2 Sums
sum_with_avx2(const uint8_t *page, size_t start, size_t end, uint8_t *copy)
{
	typedef uint64_t Stride __attribute__((vector_size(STRIDE), aligned(1), may_alias));
	Stride first = {0};
	Stride second = {0};
	Lookahead ahead = copy != NULL ? lookahead : (Lookahead){0};
	Sums sums;

#pragma GCC unroll 4
	for (size_t offset = start; offset < end; offset += STRIDE)
	{
		Stride words = *(const Stride *) (page + offset);

		if (copy != NULL)
			*(Stride *) (copy + offset) = words;
		if (offset % CACHE_LINE == 0)
			lookahead_fetch(&ahead, CACHE_LINE);
		first += words;
		second += first;
	}
	if (copy != NULL)
		lookahead = ahead;
	*(Stride *) sums.first = first;
	*(Stride *) sums.second = second;
	return sums;
}
#else
#define sum_with_avx2 sum_portably
#endif

static uint32_t
checksum(const PageHead *page, uint32_t block, size_t start, size_t end, uint8_t *copy)
{
	Sums sums = (use_avx2 ? sum_with_avx2 : sum_portably)((const uint8_t *) page, start, end, copy);
	uint64_t hash = mix((uint64_t) block << 32, (uint32_t) page->lower << 16 | page->upper);

	for (int i = 0; i < 4; i++)
		hash = mix(hash, sums.first[i]);
	for (int i = 0; i < 4; i++)
		hash = mix(hash, sums.second[i]);
	return (uint32_t) hash;
}

static uint32_t
lower_sum(const PageHead *page, uint32_t block, void *copy)
{
	return checksum(page, block, sizeof(PageHead), round_up(page->lower, STRIDE), copy);
}

static uint32_t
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
	size_t size = meta->version < VERSION_WITH_DIRECTORY ? OLD_META_BYTES : sizeof(MetaPage);

	return meta->head.lower == size && meta->tail < meta->blocks &&
	       (meta->tail == NO_BLOCK || page_kind(meta->version, meta->tail) == PAGE_DATA);
}

static bool
segment_is_sound(const SegmentPage *segment, uint32_t block)
{
	uint32_t tail_page = segment->tail - block - 1;

	return (segment->head.lower == sizeof(SegmentPage) ||
	        segment->head.lower == OLD_SEGMENT_BYTES) &&
	       (segment->tail == NO_BLOCK ||
	        (tail_page < SEGMENT_PAGES && segment->pages[tail_page].rows == 0));
}

static bool
directory_is_sound(const DirectoryPage *directory, uint32_t block)
{
	bool sound = directory->head.lower % sizeof(SegmentState) == 0;

	for (uint32_t i = 0; i < directory_count(directory); i++)
	{
		const SegmentState *state = &directory->segments[i];

		sound &= state->rows <= SEGMENT_PAGES * (PAGE_BYTES / sizeof(PageItem)) &&
		         (state->tail == NO_BLOCK ||
		          state->tail - data_block(segment_of(block) + i, 0) < SEGMENT_PAGES);
	}
	return sound;
}

static bool
link_is_sound(const DataPage *page, int i)
{
	Link link;
	Span text = page_piece(page, i, &link);

	return link.length <= MAX_VALUE_BYTES - text.length &&
	       (link.length == 0 || page_kind(OLDEST_INDEX_VERSION, link.block) == PAGE_DATA);
}

/* Every piece has some text, so following links always comes to an end. */
static bool
flagged_items_are_sound(const DataPage *page, PageKind kind)
{
	for (int i = 0; i < item_count(page); i++)
	{
		unsigned flags = page->items[i].tid.offset & ITEM_FLAGS;
		size_t length = item_bytes(page, i).length;

		if (flags == ITEM_NULL ? length > 0
		                       : flags != 0 && (length <= sizeof(Link) ||
		                                        (kind == PAGE_DATA && !link_is_sound(page, i))))
			return false;
	}
	return true;
}

static bool
data_is_sound(const DataPage *page, PageKind kind)
{
	int end = PAGE_BYTES;
	int lengths = 0;
	unsigned offsets = 0;

#pragma GCC unroll 4
	for (int i = 0; i < item_count(page); i++)
	{
		offsets |= page->items[i].tid.offset;
		lengths |= end - page->items[i].start;
		end = page->items[i].start;
	}
	return page->head.lower % sizeof(PageItem) == 0 && lengths >= 0 && end == page->head.upper &&
	       (!(offsets & ITEM_FLAGS) || flagged_items_are_sound(page, kind));
}

static bool
is_sound(const void *page, uint32_t block, PageKind kind)
{
	switch (kind)
	{
		case PAGE_META:
			return meta_is_sound(page);
		case PAGE_SEGMENT:
			return segment_is_sound(page, block);
		case PAGE_DIRECTORY:
			return directory_is_sound(page, block);
		case PAGE_SUMMARY:
			return ((const PageHead *) page)->lower == sizeof(SummaryPage) ||
			       ((const PageHead *) page)->lower == sizeof(PageHead);
		default:
			return data_is_sound(page, kind);
	}
}

const char *
page_check(const void *page, uint32_t block, PageKind kind, void *copy)
{
	const PageHead *head = page;

	if (kind == PAGE_META && ((const MetaPage *) page)->magic != INDEX_MAGIC)
		return "It is not a gpugrep metapage.";
	if (head->lower < sizeof(PageHead) || head->lower > head->upper || head->upper > PAGE_BYTES)
		return "Its header is invalid.";
	if (head->lower_sum != lower_sum(head, block, copy) ||
	    (kind != PAGE_ITEMS && head->upper_sum != upper_sum(head, block, copy)))
		return "Its checksum is wrong.";
	if (copy != NULL)
		memcpy(copy, head, sizeof(PageHead));
	return is_sound(page, block, kind) ? NULL : "Its contents are inconsistent.";
}
