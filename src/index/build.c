/* CREATE INDEX: one pass over the table, which writes and logs each page when it is full. */
#include "compat.h"

#include "access/tableam.h"
#include "access/xloginsert.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "index/method.h"
#include "index/summary.h"

typedef struct Build
{
	Relation index;
	MemoryContext row_memory;
	int64 rows;

	BlockNumber blocks; /* in the file, so also where `page` will go */
	DataPage page;
	SegmentPage segment;
} Build;

/* Writes all but the server's header of a page. */
static void
write_page(Relation index, BlockNumber block, const void *contents, size_t size)
{
	Buffer buffer = storage_extend(index, block);
	Change change = change_begin(index);
	PageHead *page = change_new_page(&change, buffer, page_kind(INDEX_VERSION, block));

	page->lower = ((const PageHead *) contents)->lower;
	page->upper = ((const PageHead *) contents)->upper;
	memcpy(page + 1, (const PageHead *) contents + 1, size - sizeof(PageHead));
	change_finish(&change);
	UnlockReleaseBuffer(buffer);
}

static PageKind
next_kind(const Build *build)
{
	return page_kind(INDEX_VERSION, build->blocks);
}

/* For a page that comes before others, but is known only after them. */
static void
leave_block(Build *build)
{
	UnlockReleaseBuffer(storage_extend(build->index, build->blocks++));
}

static void
start_page(Build *build)
{
	if (next_kind(build) == PAGE_SEGMENT)
	{
		if (segment_of(build->blocks) > 0)
			summary_write(build->index, segment_of(build->blocks) - 1, NULL);
		build->segment = (SegmentPage){0};
		page_init(&build->segment, PAGE_SEGMENT);
		leave_block(build);
	}
	if (next_kind(build) == PAGE_DIRECTORY)
		storage_append(build->index, build->blocks++, PAGE_DIRECTORY);
	memset(&build->page, 0, sizeof(DataPage));
	page_init(&build->page, PAGE_DATA);
}

static void
finish_page(Build *build, bool is_last)
{
	BlockNumber block = build->blocks++;

	CHECK_FOR_INTERRUPTS();
	write_page(build->index, block, &build->page, sizeof(DataPage));
	segment_update(&build->segment, block, &build->page);
	while (next_kind(build) == PAGE_SUMMARY)
		storage_append(build->index, build->blocks++, PAGE_SUMMARY);
	if (is_last || next_kind(build) == PAGE_SEGMENT)
		write_page(build->index, segment_block(segment_of(block)), &build->segment,
		           sizeof(SegmentPage));
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, build->rows);
}

static void
add_row(Relation index, ItemPointer row, Datum *values, bool *isnull, bool is_alive, void *context)
{
	Build *build = context;

	if (build->rows++ == 0)
		start_page(build);

	MemoryContext caller = MemoryContextSwitchTo(build->row_memory);
	NewValue value = new_value(row, values[0], isnull[0]);

	while (!page_takes(&build->page, &value) || !page_add(&build->page, build->blocks, &value))
	{
		finish_page(build, false);
		start_page(build);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(build->row_memory);
}

IndexBuildResult *
build_index(Relation table, Relation index, IndexInfo *info)
{
	IndexBuildResult *result = palloc(sizeof(IndexBuildResult));
	Build build = {
		.index = index,
		.row_memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep build", ALLOCSET_DEFAULT_SIZES),
	};
	MetaPage meta = {0};

	if (BLCKSZ != PAGE_BYTES)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a gpugrep index needs a server with the usual block size of 8 kB"));
	leave_block(&build);

	/* Not a synchronised scan: matches then come in the table's order. */
	result->heap_tuples =
		table_index_build_scan(table, index, info, false, true, add_row, &build, NULL);
	result->index_tuples = (double) build.rows;
	if (build.rows > 0)
		finish_page(&build, true);

	page_init(&meta, PAGE_META);
	meta.blocks = build.blocks;
	write_page(index, META_BLOCK, &meta, sizeof(MetaPage));
	MemoryContextDelete(build.row_memory);
	return result;
}

/* What an unlogged index is reset to. Unlike its other pages, this one is logged. */
void
build_empty_index(Relation index)
{
	Buffer buffer = ReadBufferExtended(index, INIT_FORKNUM, P_NEW, RBM_ZERO_AND_LOCK, NULL);
	Page page = BufferGetPage(buffer);

	START_CRIT_SECTION();
	PageInit(page, BLCKSZ, 0);
	page_init(page, PAGE_META);
	page_set_sums(page, META_BLOCK);
	MarkBufferDirty(buffer);
	log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
}
