/* What the sources of a heap's tuples share. Each finds the tuples of one page at a time. */
#ifndef GPUGREP_PIPELINE_TUPLE_SOURCE_H
#define GPUGREP_PIPELINE_TUPLE_SOURCE_H

#include "access/htup_details.h"
#include "access/relscan.h"

#include "pipeline/attribute.h"
#include "pipeline/source.h"

typedef struct TupleSource TupleSource;

/* Drops some of the rows from `next` on, before they are put into a chunk. */
typedef void (*Sift)(void *context, TupleSource *source, const Chunk *chunk, bool is_new_page);

struct TupleSource
{
	Source source;

	/* Replaces the rows with those of another page, maybe none. Returns false at the end. */
	bool (*advance)(TupleSource *source, Chunk *chunk);

	Relation table;
	Snapshot snapshot;
	BufferAccessStrategy strategy;
	List *readers;        /* an AttributeReader for each column */
	size_t missing_bytes; /* that a row may have besides its tuple */
	bool has_answers;     /* its rows may have a Known, which lasts until the next advance */
	Sift sift;            /* or NULL */
	void *context;

	Buffer buffer; /* pinned until the next advance */
	int count;
	int next; /* the first that is not yet in a chunk */
	TupleRow rows[MaxHeapTuplesPerPage];

	HeapTupleData stored;
	Buffer revisited; /* for the stored row, if its chunk has no pin; or InvalidBuffer */
};

/* `texts` has the numbers of the attributes that are the columns. */
extern void tuple_source_init(TupleSource *source, Relation table, Snapshot snapshot,
                              const List *texts);

/* Forgets the page in hand, and gives up any pin of its own. */
extern void tuple_source_reset(TupleSource *source);

/* The row's page must be pinned. */
static inline void
tuple_source_show(TupleSource *source, const TupleRow *row, TupleTableSlot *slot)
{
	source->stored.t_data = row->tuple;
	source->stored.t_len = row->length;
	source->stored.t_self = row->tid;
	ExecStoreHeapTuple(&source->stored, slot, false);
}

/* For a pinned page whose tuples are all about to be read. */
extern void warm_tuples(Page page);

/* A sequential scan. It starts when it is first read, unless it joins a parallel scan before. */
extern TupleSource *heap_source_create(Relation table, Snapshot snapshot, const List *texts);
extern void heap_source_join(TupleSource *source, ParallelTableScanDesc parallel);

/*
 * Moves a rewound scan to a row, or leaves it off either end if that is NULL. Until it is rewound
 * again, it gives one row at a time in whichever direction is then set.
 */
extern void heap_source_turn(TupleSource *source, ItemPointer current,
                             const ScanDirection *direction);

#endif
