/*
 * The index's pages in the server's buffers. Every page is checked as it is read.
 *
 * Writers lock the metapage, a segment's page, its other pages and the directory in that order,
 * and log them in it. Readers hold one lock at a time, and only to copy the page.
 */
#ifndef GPUGREP_INDEX_STORAGE_H
#define GPUGREP_INDEX_STORAGE_H

#include "access/generic_xlog.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "pipeline/function.h"
#include "index/page.h"

/* A sealed page takes inserts again if it has this much room. */
#define MIN_REUSED_BYTES (2 * MIN_PIECE_BYTES)

extern void report_damage(Relation index, BlockNumber block, const char *problem);

extern Buffer storage_pin(Relation index, BlockNumber block, BufferAccessStrategy strategy);

/* Locks a pinned page exclusively, and returns it. */
extern void *storage_lock(Relation index, Buffer buffer, PageKind kind);

/* Pins and locks the block after those in use. Its contents mean nothing. */
extern Buffer storage_extend(Relation index, BlockNumber block);

/* Writes and logs an empty page there. */
extern void storage_append(Relation index, BlockNumber block, PageKind kind);

/* Copies a pinned page, and releases it. `copy` must have room for a whole page. */
extern void storage_copy(Relation index, Buffer buffer, PageKind kind, void *copy);
extern MetaPage storage_read_meta(Relation index);
extern SegmentPage storage_read_segment(Relation index, uint32 segment);

/*
 * Changes to locked pages, which take effect together as one WAL record. If one is a segment's
 * page, its entry in the directory goes with it, and counts as one of the four that a record holds.
 */
typedef struct Change
{
	Relation index;
	GenericXLogState *log;
	int count;
	BlockNumber blocks[MAX_GENERIC_XLOG_PAGES];
	void *pages[MAX_GENERIC_XLOG_PAGES];
} Change;

extern Change change_begin(Relation index);

/* These return the copy that is to be changed. */
extern void *change_page(Change *change, Buffer buffer);
extern void *change_new_page(Change *change, Buffer buffer, PageKind kind);

extern void change_finish(Change *change);

/* As segment_note_page, for a change to the sealed texts: it also draws a new id. */
extern void segment_update(SegmentPage *segment, BlockNumber block, const DataPage *sealed);

/* A sealed page of the segment with room for inserts, or -1. */
extern int segment_find_room(const SegmentPage *segment);

static inline ItemPointerData
pointer_of(Tid tid)
{
	return (ItemPointerData){{tid.block_high, tid.block_low}, tid.offset};
}

/* May detoast into the current memory context. */
extern NewValue new_value(ItemPointer row, Datum datum, bool is_null);

#endif
