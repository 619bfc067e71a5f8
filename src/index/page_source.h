/*
 * The index's pages as a source, with one column of their texts. A row's record is its Tid, which
 * has no offset if the row is known to be dead.
 */
#ifndef GPUGREP_INDEX_PAGE_SOURCE_H
#define GPUGREP_INDEX_PAGE_SOURCE_H

#include "common/dynarray.h"
#include "index/summary.h"
#include "pipeline/pipeline.h"

typedef struct PageSource
{
	Source source;
	Reader *reader;
	bool offers; /* each segment's sealed pages make one chunk, for the GPU to keep */

	/* Steps that a row must match. A segment whose summary rules one out has only its tail read. */
	List *required;
	SummaryReader summaries;

	uint32 next_segment;
	uint32 stop_segment;
	Segment segment;
	int next_page;    /* among its sealed ones */
	BlockNumber tail; /* to be read after them, or NO_BLOCK */

	/* Rows with a piece missing, which appear as dead. Only the table can tell whether they are. */
	DynArray broken;
	Arena arena;
} PageSource;

/* It has no rows until it is told where to read. */
extern PageSource page_source_create(Reader *reader);
extern void page_source_open(PageSource *pages, uint32 first_segment, uint32 stop_segment);
extern void page_source_open_tail(PageSource *pages, BlockNumber tail);

/* Whether the segment's sealed pages would be read. */
extern bool page_source_may_match(PageSource *pages, uint32 number, const SegmentState *state);

/* An empty chunk in the current memory context, for a caller that has no pipeline. */
extern Chunk page_chunk(void);

/* Sets chunk->segment, unless a concurrent change has made these other texts than its id's. */
extern void read_sealed_pages(PageSource *pages, const Segment *segment, Chunk *chunk);

/* Adds a row with its whole text, which may point into the page. */
extern void read_item(PageSource *pages, const DataPage *page, int item, Chunk *chunk);

#endif
