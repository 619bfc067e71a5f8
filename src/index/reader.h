/* Reading the index, for a scan or for the cache. */
#ifndef GPUGREP_INDEX_READER_H
#define GPUGREP_INDEX_READER_H

#include "index/storage.h"

typedef struct Reader
{
	Relation index;
	Snapshot snapshot; /* or NULL, for the cache */
	BufferAccessStrategy strategy;
	uint32 segments;
	bool has_nulls; /* whether the index's version records them */
	bool has_directory;
	uint64 vacuums;           /* as the metapage had it */
	DirectoryPage *directory; /* a copy of the page that was last needed */
	BlockNumber directory_block;
	BlockNumber last_block;
	Buffer last_buffer;
	int direction; /* in which the buffers' numbers went as the blocks' rose: 1 or -1 */
} Reader;

/* Checks the metapage. Rows that are added to later segments are too young for the snapshot. */
extern Reader reader_open(Relation index, Snapshot snapshot);
extern void reader_copy(Reader *reader, BlockNumber block, PageKind kind, DataPage *copy);

/* A segment's state at some moment since the reader was opened. */
extern SegmentState reader_state(Reader *reader, uint32 number);

/* A segment as its page described it at one moment. */
typedef struct Segment
{
	uint32 number;
	uint32 rows;
	SegmentPage page;
} Segment;

extern Segment segment_read(const Reader *reader, uint32 number);

/* Returns false if the segment has changed since it had this state. */
extern bool segment_read_as(Reader *reader, uint32 number, const SegmentState *state,
                            Segment *segment);

/* What the GPU would keep the segment's sealed rows as. */
extern CachedPart listed_part(const Reader *reader, uint32 number, const SegmentState *state);
extern CachedPart segment_part(const Reader *reader, const Segment *segment);

/* Whether its row numbers still hold, and so held for all pages read since it was. */
extern bool segment_is_current(const Reader *reader, const Segment *segment);

/* Raises an error if a page's number of rows is not the segment's, and no change explains that. */
extern void segment_check_rows(const Reader *reader, const Segment *segment, int page, int rows);

#endif
