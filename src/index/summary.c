#include "compat.h"

#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "index/page_source.h"
#include "index/summary.h"

#define FILTER_WORDS (SUMMARY_PAGES * SUMMARY_WORDS)

/* A summary is asked for again and again, so unlike data pages it is not read through a ring. */
static bool
copy_if_current(Relation index, uint32 segment, uint64 id, int page, SummaryPage *copy)
{
	storage_copy(index, storage_pin(index, summary_block(segment, page), NULL), PAGE_SUMMARY, copy);
	return copy->head.lower == sizeof(SummaryPage) && copy->id == id;
}

static bool
may_have(Summary *summary, uint64_t key)
{
	SummaryReader *summaries = (SummaryReader *) summary;
	KeyBits bits = key_bits(key, FILTER_WORDS);
	int page = (int) (bits.word / SUMMARY_WORDS);
	SummaryPage **copy = &summaries->copies[page];

	if (!summaries->has_read[page] && !summaries->is_outdated)
	{
		if (*copy == NULL)
			*copy = MemoryContextAlloc(summaries->memory, sizeof(SummaryPage));
		summaries->is_outdated = !copy_if_current(summaries->reader->index, summaries->segment,
		                                          summaries->id, page, *copy);
		summaries->has_read[page] = true;
	}
	return summaries->is_outdated || (bits.mask & ~(*copy)->words[bits.word % SUMMARY_WORDS]) == 0;
}

SummaryReader
summary_reader_create(const Reader *reader)
{
	return (SummaryReader){{may_have}, reader, CurrentMemoryContext};
}

Summary *
summary_open(SummaryReader *summaries, uint32 segment, uint64 id)
{
	if (!summaries->reader->has_directory || segment + 1 >= summaries->reader->segments)
		return NULL;
	summaries->segment = segment;
	summaries->id = id;
	summaries->is_outdated = false;
	memset(summaries->has_read, false, sizeof(summaries->has_read));
	return &summaries->summary;
}

/* Returns NULL if a value could not be read whole, as while VACUUM is removing it. */
static uint64_t *
make_filter(Reader *reader, uint32 segment)
{
	uint64_t *filter = palloc0(FILTER_WORDS * sizeof(uint64_t));
	PageSource pages = page_source_create(reader);
	Chunk chunk = page_chunk();

	chunk.memory = AllocSetContextCreate(CurrentMemoryContext, "gpugrep summarised page", 0,
	                                     2 * sizeof(DataPage), ALLOCSET_DEFAULT_MAXSIZE);
	page_source_open(&pages, segment, segment + 1);
	while (pages.source.read(&pages.source, &chunk))
	{
		summary_add_rows(filter, FILTER_WORDS, chunk.columns[0].values, chunk.count,
		                 GetDatabaseEncoding() == PG_UTF8, &pages.arena);
		chunk_release(&chunk);
	}
	return pages.broken.count == 0 ? filter : NULL;
}

/* Writers take turns, and go in order. So if the last page is current, all of them are. */
static void
write_pages(Relation index, const Segment *segment, const uint64_t *filter)
{
	Buffer segment_buffer = storage_pin(index, segment_block(segment->number), NULL);
	const SegmentPage *now = storage_lock(index, segment_buffer, PAGE_SEGMENT);

	for (int i = 0; i < SUMMARY_PAGES && now->id == segment->page.id; i++)
	{
		Buffer buffer = storage_pin(index, summary_block(segment->number, i), NULL);

		storage_lock(index, buffer, PAGE_SUMMARY);

		Change change = change_begin(index);
		SummaryPage *page = change_new_page(&change, buffer, PAGE_SUMMARY);

		page->head.lower = sizeof(SummaryPage);
		page->id = segment->page.id;
		memcpy(page->words, filter + (size_t) i * SUMMARY_WORDS, sizeof(page->words));
		change_finish(&change);
		UnlockReleaseBuffer(buffer);
	}
	UnlockReleaseBuffer(segment_buffer);
}

void
summary_write(Relation index, uint32 number, BufferAccessStrategy strategy)
{
	Reader reader = {index, NULL, strategy, number + 1};
	Segment segment = segment_read(&reader, number);
	SummaryPage last;

	if (!has_directory(&segment.page) || segment.rows == 0 ||
	    copy_if_current(index, number, segment.page.id, SUMMARY_PAGES - 1, &last))
		return;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep summary", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	const uint64_t *filter = make_filter(&reader, number);

	if (filter != NULL)
		write_pages(index, &segment, filter);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}
