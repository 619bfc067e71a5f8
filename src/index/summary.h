/*
 * Each segment but the last has a summary (common/summary.h) of the texts on its sealed pages.
 *
 * A summary's page names the segment id that it was made for, and counts only while the segment has
 * that id. So whatever changes the texts also retires the summary, in the same WAL record, and no
 * crash, standby or race can pair a summary with other rows than its own. A new one is written when
 * inserts leave the segment, and by VACUUM. Until then the segment is searched in full.
 */
#ifndef GPUGREP_INDEX_SUMMARY_H
#define GPUGREP_INDEX_SUMMARY_H

#include "common/summary.h"
#include "index/reader.h"

/* One segment's summary at a time, of which only the pages that are asked about are read. */
typedef struct SummaryReader
{
	Summary summary;
	const Reader *reader;
	MemoryContext memory;

	uint32 segment;
	uint64 id;
	bool is_outdated;
	bool has_read[SUMMARY_PAGES];
	SummaryPage *copies[SUMMARY_PAGES]; /* NULL until one is first needed */
} SummaryReader;

/* Its copies will be in the current memory context. */
extern SummaryReader summary_reader_create(const Reader *reader);

/* Returns the summary of the segment as it was with this id, or NULL if it has none. */
extern Summary *summary_open(SummaryReader *summaries, uint32 segment, uint64 id);

/*
 * Gives a segment that is not the last a summary, unless it has a current one or the index's
 * version has none. The caller must hold no page's lock.
 */
extern void summary_write(Relation index, uint32 segment, BufferAccessStrategy strategy);

#endif
