/*
 * The index's pages. This is a stored format: docs/index.md describes it, and any change needs a
 * new INDEX_VERSION. Nothing here needs a server, so it can be fuzzed alone.
 *
 *     block   0      1         2           3 ... 232    233 ... 256   257       258 ... 488 ...
 *             meta   segment   directory   data pages   summary       segment   data pages  ...
 *
 * A segment is a page that describes it and the 255 after that. The last few are its summary, and
 * in every 255th segment the first is a page of the directory. Version 1 has data pages there too.
 * A reader need not know which is which, since only a data page has any rows.
 *
 * A row never moves to another page. So a scan that reads each page once, under its lock, misses
 * no row and meets none twice, whatever VACUUM and inserts do meanwhile, on a standby too.
 *
 * All data pages but one, the tail, are sealed. A segment's page gives the number of rows on each
 * of its sealed pages, and a random id for exactly that sequence of texts. The WAL record that
 * changes the sequence also draws a new id. A GPU can therefore keep the texts under their id and
 * answer with row numbers, which hold for as long as the segment has that id. TIDs are never kept
 * there, since VACUUM clears them without changing the id.
 *
 * The directory repeats what a search needs of each segment's page, so that one page serves 255
 * segments. An entry is written in the same WAL record as the page that it is derived from.
 */
#ifndef GPUGREP_INDEX_PAGE_H
#define GPUGREP_INDEX_PAGE_H

#include "common/span.h"

#define INDEX_MAGIC 0x47505547
#define INDEX_VERSION 2

/* An index keeps the version that it was built with. The first has no NULLs and no directory. */
#define OLDEST_INDEX_VERSION 1
#define VERSION_WITH_NULLS 2
#define VERSION_WITH_DIRECTORY 2 /* and summaries */

#define PAGE_BYTES 8192
#define SEGMENT_PAGES 255
#define SUMMARY_PAGES 24 /* among those */
#define DIRECTORY_SEGMENTS 255

/* Block 0 is never a data page, so it also stands for none. */
#define META_BLOCK 0
#define NO_BLOCK 0

/* A value that does not fit is split only if the page has this much room, which bounds waste. */
#define MIN_PIECE_BYTES 512

/* The server's limit on a text. */
#define MAX_VALUE_BYTES 0x3FFFFFFF

/* The server's page header, and a checksum for the bytes on each side of the free space. */
typedef struct PageHead
{
	uint8_t server_first[12];
	uint16_t lower;
	uint16_t upper;
	uint8_t server_last[8];
	uint32_t lower_sum;
	uint32_t upper_sum;
} PageHead;

typedef struct MetaPage
{
	PageHead head;
	uint32_t magic;
	uint32_t version;
	uint32_t blocks; /* in use; a crash can leave more in the file */
	uint32_t tail;   /* the page that takes inserts, or NO_BLOCK */

	/* Version 1 ends here. */
	uint64_t vacuums; /* passes that VACUUM has finished */
} MetaPage;

/* Zero for all but a sealed data page. */
typedef struct PageState
{
	uint16_t rows;
	uint16_t room; /* with the flags below */
} PageState;

#define PAGE_HAS_NULLS 0x8000
#define PAGE_HAS_DEAD_ROWS 0x4000

/* Blocks of the table, from `start` up to but not including `stop`. Zero if there are none. */
typedef struct TableBlocks
{
	uint32_t start;
	uint32_t stop;
} TableBlocks;

typedef struct SegmentPage
{
	PageHead head;
	uint64_t id;
	uint32_t tail; /* as in the metapage, if it is in this segment */
	PageState pages[SEGMENT_PAGES];

	/* Version 1 ends here. */
	TableBlocks blocks[SEGMENT_PAGES]; /* that have each sealed page's live rows */
} SegmentPage;

#define OLD_META_BYTES offsetof(MetaPage, vacuums)
#define OLD_SEGMENT_BYTES offsetof(SegmentPage, blocks)

/* What a segment's page comes to. All but `tail` is about its sealed pages. */
typedef struct SegmentState
{
	uint64_t id;
	uint32_t rows;
	uint32_t tail;
	TableBlocks blocks;
	uint32_t has_dead_rows; /* or may have, in version 1 */
	uint32_t has_nulls;
} SegmentState;

/* head.lower is where the entries of the segments that exist so far end. */
typedef struct DirectoryPage
{
	PageHead head;
	SegmentState segments[DIRECTORY_SEGMENTS];
} DirectoryPage;

#define SUMMARY_WORDS 1019

/* It has only its head until it is first written. */
typedef struct SummaryPage
{
	PageHead head;
	uint64_t id; /* that its segment had */
	uint64_t words[SUMMARY_WORDS];
} SummaryPage;

/* As the server's ItemPointerData. VACUUM sets a dead row's offset to 0. */
typedef struct Tid
{
	uint16_t block_high;
	uint16_t block_low;
	uint16_t offset;
} Tid;

/* No heap offset needs these bits, so an item keeps its flags there. */
#define ITEM_LINKED 0x8000 /* its bytes start with a Link */
#define ITEM_LATER 0x4000  /* it is not its value's first piece, and so not a row */
#define ITEM_FLAGS (ITEM_LINKED | ITEM_LATER)

/* As all of its flags: the item stands for a NULL. It has no bytes, and is not a row of text. */
#define ITEM_NULL ITEM_LATER

/* Its bytes end where those of the item before it start, or at the end of the page. */
typedef struct PageItem
{
	Tid tid;
	uint16_t start;
} PageItem;

/* Where a value goes on. A page may have pieces of many values, so they carry their row's TID. */
typedef struct Link
{
	uint32_t block;
	uint32_t length; /* of all later pieces together; 0 in the last */
} Link;

typedef struct DataPage
{
	PageHead head;
	PageItem items[(PAGE_BYTES - sizeof(PageHead)) / sizeof(PageItem)];
} DataPage;

_Static_assert(OLD_META_BYTES == 48 && sizeof(MetaPage) == 56 && OLD_SEGMENT_BYTES == 1064 &&
                   sizeof(SegmentPage) == 3104 && sizeof(DirectoryPage) == PAGE_BYTES &&
                   sizeof(SummaryPage) == PAGE_BYTES && sizeof(DataPage) == PAGE_BYTES,
               "the stored format has changed");

static inline uint32_t
segment_block(uint32_t segment)
{
	return 1 + segment * (1 + SEGMENT_PAGES);
}

static inline uint32_t
segment_of(uint32_t block)
{
	return (block - 1) / (1 + SEGMENT_PAGES);
}

static inline uint32_t
data_block(uint32_t segment, int page)
{
	return segment_block(segment) + 1 + page;
}

static inline bool
is_segment_block(uint32_t block)
{
	return block % (1 + SEGMENT_PAGES) == 1;
}

static inline uint32_t
summary_block(uint32_t segment, int page)
{
	return data_block(segment, SEGMENT_PAGES - SUMMARY_PAGES + page);
}

/* The page that has a segment's entry. */
static inline uint32_t
directory_block(uint32_t segment)
{
	return data_block(segment - segment % DIRECTORY_SEGMENTS, 0);
}

static inline uint32_t
directory_count(const DirectoryPage *page)
{
	return (page->head.lower - sizeof(PageHead)) / sizeof(SegmentState);
}

static inline bool
has_directory(const SegmentPage *segment)
{
	return segment->head.lower > OLD_SEGMENT_BYTES;
}

static inline uint32_t
segment_count(const MetaPage *meta)
{
	return (uint32_t) divide_up(meta->blocks - 1, 1 + SEGMENT_PAGES);
}

static inline int
page_room(PageState state)
{
	return state.room & ~(PAGE_HAS_NULLS | PAGE_HAS_DEAD_ROWS);
}

static inline uint32_t
table_block(Tid tid)
{
	return (uint32_t) tid.block_high << 16 | tid.block_low;
}

static inline int
item_count(const DataPage *page)
{
	return (int) ((page->head.lower - sizeof(PageHead)) / sizeof(PageItem));
}

static inline bool
item_is_row(const PageItem *item)
{
	return !(item->tid.offset & ITEM_LATER);
}

static inline bool
item_is_null(const PageItem *item)
{
	return (item->tid.offset & ITEM_FLAGS) == ITEM_NULL;
}

static inline Tid
item_tid(const PageItem *item)
{
	return (Tid){item->tid.block_high, item->tid.block_low, item->tid.offset & ~ITEM_FLAGS};
}

static inline Span
item_bytes(const DataPage *page, int i)
{
	size_t end = i == 0 ? PAGE_BYTES : page->items[i - 1].start;

	return (Span){(const uint8_t *) page + page->items[i].start, end - page->items[i].start};
}

typedef enum PageKind
{
	PAGE_META,
	PAGE_SEGMENT,
	PAGE_DIRECTORY,
	PAGE_SUMMARY,
	PAGE_DATA,
	PAGE_ITEMS /* a data page without its texts: finding TIDs needs only a few hundred bytes */
} PageKind;

extern PageKind page_kind(uint32_t version, uint32_t block);

/* Turns a page that the server has initialised into an empty one of the current version. */
extern void page_init(void *page, PageKind kind);

/* To be called after any change. */
extern void page_set_sums(void *page, uint32_t block);

/*
 * Returns what is wrong with a page, or NULL. Any other function may be given one that passes.
 * The part that was checked is also copied to `copy`, unless that is NULL.
 */
extern const char *page_check(const void *page, uint32_t block, PageKind kind, void *copy);

/* A value on its way in. It is stored from its end, so that a row appears only once it is whole. */
typedef struct NewValue
{
	Tid tid;
	Span rest; /* with no data for a NULL */
	Link stored;
} NewValue;

extern bool page_takes(const DataPage *page, const NewValue *value);

/* Adds what is left of the value and returns true, or fills the page with its end. */
extern bool page_add(DataPage *page, uint32_t block, NewValue *value);

extern PageState page_state(const DataPage *page);

/* The text of a linked item. */
extern Span page_piece(const DataPage *page, int i, Link *link);

/* The item that has the start of a value's last `length` bytes, or -1. */
extern int page_find_piece(const DataPage *page, Tid tid, uint32_t length);

extern void page_mark_dead(DataPage *page, int i);

/* Removes the dead items, if that is worth a new id for the segment. Returns whether it did. */
extern bool page_compact(DataPage *page);

/* Notes a sealed page's contents, or with NULL that it is now the tail. The id is left as it is. */
extern void segment_note_page(SegmentPage *segment, uint32_t block, const DataPage *sealed);

extern SegmentState segment_state(const SegmentPage *segment);

#endif
