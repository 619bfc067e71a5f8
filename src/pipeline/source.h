/* Where a pipeline gets its rows. */
#ifndef GPUGREP_PIPELINE_SOURCE_H
#define GPUGREP_PIPELINE_SOURCE_H

#include "nodes/execnodes.h"

#include "pipeline/chunk.h"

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
};

/* A text that is worked out from the child's row, in memory that lasts until the next. */
typedef Datum (*ComputeText)(void *context, TupleTableSlot *row, bool *is_null);

/*
 * The rows of any child plan, for a virtual slot. `texts` has the numbers of the attributes that
 * are its columns, or InvalidAttrNumber for one that is computed.
 */
extern Source *plan_source_create(PlanState *child, const List *texts, ComputeText compute,
                                  void *context);

#endif
