/*
 * The rows that a source gives for one round of batches: where each column's texts are, and the
 * source's own record of each row.
 *
 * A small chunk points into pinned pages. A large one would take too many pins, so its texts are
 * copied, and for a GPU straight into memory that the device process shares. Nothing else of a
 * row is copied off its page. If the backend has no pins to spare, a chunk has the rows of just one
 * page, which its source has pinned anyway.
 */
#ifndef GPUGREP_PIPELINE_CHUNK_H
#define GPUGREP_PIPELINE_CHUNK_H

#include "storage/buf.h"

#include "pipeline/run.h"

/* More pins than this leave the backend's fast array of them, and crowd a scan's ring. */
#define MAX_PINS 6

/* A value's Span has no data for SQL's NULL, and this length if its data is a toasted datum. */
#define TOASTED SIZE_MAX

typedef struct ChunkColumn
{
	Span *values;
	ColumnWriter *shared; /* or NULL */
	bool stays_toasted;   /* only guarded steps read it */
	bool detoasts;        /* as it is copied, since a batch is sure to need every value */
	bool has_strays;      /* a batch has had a value that is not in `shared` */
} ChunkColumn;

typedef struct Chunk
{
	MemoryContext memory; /* NULL until it is first used */
	size_t block_bytes;   /* that the context keeps when it is reset */
	int count;
	int capacity;
	size_t row_size;
	void *rows; /* the source's records */
	int column_count;
	ChunkColumn *columns;
	bool is_plain; /* no value is NULL or toasted */

	size_t limit; /* on its bytes */
	size_t used;
	size_t overhead; /* for each row */
	bool is_full;
	bool is_drained; /* every row of the source is sure to be asked for */

	bool is_large;
	uint8 *copies; /* where the next text goes that is not shared */
	size_t copies_room;
	Buffer pins[MAX_PINS];
	int pin_count;
	int pin_limit; /* its share of the backend's budget */

	Segments segment; /* if the rows are just those of an index segment that the GPU may keep */

	struct Pass *passes; /* by step */
	int *wanted;         /* the rows that have not been dropped, or NULL for all */
	int wanted_count;
} Chunk;

/* Its arrays go in this context and serve one load after another, so that none faults them in. */
extern void chunk_init(Chunk *chunk, size_t row_size, int column_count, MemoryContext memory);

/* Makes room for more rows, which a source then writes from chunk->count on. */
extern void chunk_reserve(Chunk *chunk, int more);

/* What detoasting a row's values will add to the chunk. */
extern size_t chunk_detoasted_size(const Chunk *chunk, int row);

/* Counts in the row that is written at this place. Returns whether it fits, as the first does. */
static inline bool
chunk_charge(Chunk *chunk, int row, size_t bytes)
{
	chunk->used += chunk->overhead + bytes;
	if (unlikely(!chunk->is_plain))
		chunk->used += chunk_detoasted_size(chunk, row);
	chunk->is_full = chunk->used >= chunk->limit;
	return !chunk->is_full || row == 0;
}

/* Replaces a column's values, from chunk->count on, with copies that last as long as the chunk. */
extern void chunk_copy_values(Chunk *chunk, ChunkColumn *column, int count);

/* Keeps a page for as long as the chunk. */
extern void chunk_pin(Chunk *chunk, Buffer buffer);

/* The first empties it for another load, and the second frees all that it has. */
extern void chunk_release(Chunk *chunk);
extern void chunk_destroy(Chunk *chunk);

static inline int
wanted_row(const Chunk *chunk, int i)
{
	return chunk->wanted != NULL ? chunk->wanted[i] : i;
}

#endif
