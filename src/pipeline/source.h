/* Where a pipeline gets its rows. */
#ifndef GPUGREP_PIPELINE_SOURCE_H
#define GPUGREP_PIPELINE_SOURCE_H

#include "nodes/execnodes.h"

#include "pipeline/chunk.h"

#define NO_WORK_LIMIT UINT64_MAX

typedef struct Source Source;

struct Source
{
	/* Adds the next few rows to a chunk that is not full, or none. Returns false at the end. */
	bool (*read)(Source *source, Chunk *chunk);

	/* For a source of a plan node's rows. A row stays in the slot until the next is stored. */
	void (*store)(Source *source, const Chunk *chunk, int row, TupleTableSlot *slot);
	void (*rewind)(Source *source);
	void (*end)(Source *source);

	int column_count;
	size_t row_size;    /* of its record of a row */
	size_t block_bytes; /* enough for its usual chunk on the CPU, so that none calls malloc */
	bool copies_texts;  /* into a large chunk, since they would not last */
	bool pins_pages;    /* for a small chunk, or one at a time to store a large one's rows */

	/*
	 * The pipeline counts each read as work, and a source adds the rows that it skips. A
	 * read that has a limit is for rows that may never be asked for, and must not search far past
	 * it.
	 */
	uint64 work;
	uint64 work_limit;
};

/* How much may be done in vain after this much: as much again at first, and later an eighth. */
static inline uint64
spare_work(uint64 done)
{
	return Max(Min(done, 16), done / 8);
}

/* A text that is worked out from the child's row, in memory that lasts until the next. */
typedef Datum (*ComputeText)(void *context, TupleTableSlot *row, bool *is_null);

/*
 * The rows of any child plan, for a virtual slot. `texts` has the numbers of the attributes that
 * are its columns, or InvalidAttrNumber for one that is computed.
 */
extern Source *plan_source_create(PlanState *child, const List *texts, ComputeText compute,
                                  void *context);

/* The table, if the child is a plain scan of one. Its rows are then stored with their TIDs. */
extern Relation table_scanned_by(const PlanState *child);

/* Shows the child's next row in the slot, with no chunk. Returns false at the end. */
extern bool plan_source_pass(Source *source, TupleTableSlot *slot);

#endif
