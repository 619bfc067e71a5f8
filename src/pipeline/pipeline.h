/*
 * A source, and the functions that run over its rows.
 *
 *     source  ->  chunk  ->  a batch for each step  ->  its function  ->  its sink
 *
 * The pipeline has two chunks, so that it can gather one while the GPU works on the other. Its
 * user takes them in turn, and asks each step's pass over the chunk for results.
 */
#ifndef GPUGREP_PIPELINE_PIPELINE_H
#define GPUGREP_PIPELINE_PIPELINE_H

#include "pipeline/source.h"

#define NO_COLUMN (-1)

/* A row's place in a step's batch, or one of these. */
#define PLACE_NULL (-1)
#define PLACE_SINGLE (-2) /* the row is left out of the batch, and waits until it is due */

/* One function over some of the source's columns. Its user may change the rest between chunks. */
typedef struct Step
{
	const BatchFunction *function;
	int number;
	int columns[MAX_COLUMNS]; /* for each text, or NO_COLUMN if it is a constant */

	Span constants[MAX_COLUMNS];
	void *program;    /* NULL while the step cannot run */
	bool is_rare;     /* so few rows reach it that it is not to run ahead */
	bool is_guarded;  /* some rows may not reach it, so nothing is detoasted for its sake */
	bool is_left;     /* its user batches the rows that reach it, so it only shapes the chunks */
	const Sink *sink; /* or NULL */
} Step;

/* One step over one chunk. */
typedef struct Pass
{
	bool singly; /* the function is not to run ahead in this chunk */
	Device preferred;
	bool has_sink;
	Sink sink;   /* the step's, as it was when the chunk was begun */
	Run run;     /* zero until the pass starts */
	int *places; /* by row, or NULL if the batch is the whole chunk */
} Pass;

/* How far past the row that is needed a source may be read. */
typedef enum ReadAhead
{
	READ_NOTHING_AHEAD,
	READ_SOME_AHEAD, /* chunks start small and grow with the work done, so that LIMIT stays cheap */
	READ_TO_END      /* every row is sure to be asked for */
} ReadAhead;

typedef struct Pipeline
{
	Source *source;
	List *steps;
	MemoryContext memory;
	Tally *tally; /* or NULL */

	Chunk chunks[2];
	Chunk *current;
	Chunk *following;
	size_t allowance;  /* for the next chunk, under READ_SOME_AHEAD */
	bool is_exhausted; /* its user may clear this, if the source has more after all */
} Pipeline;

/* The source may be set later. The chunks' memory will be below the current context. */
extern void pipeline_init(Pipeline *pipeline, Source *source, Tally *tally);

/* The step starts with the source's first column as its first text, and so on. */
extern Step *pipeline_add_step(Pipeline *pipeline, const BatchFunction *function);

/* Releases the current chunk and returns the next, or NULL at the end. Its first step has begun. */
extern Chunk *pipeline_next(Pipeline *pipeline, ReadAhead ahead);

/* Gives back all pins and memory. The next chunk will be a first one again. */
extern void pipeline_reset(Pipeline *pipeline);

/* All of a plain chunk's rows, as a step's function takes them. */
extern Batch step_batch(const Step *step, const Chunk *chunk);

/* Batches the wanted rows from one on, unless that is done. The step must have its program. */
extern void pass_start(Pipeline *pipeline, const Step *step, Chunk *chunk, int first_wanted);

/* The same for all the wanted rows, and then waits. */
extern Pass *pass_finish(Pipeline *pipeline, const Step *step, Chunk *chunk);

static inline bool
pass_can_start(const Step *step, const Chunk *chunk)
{
	return step->program != NULL && !step->is_left && !chunk->passes[step->number].singly;
}

static inline int
place_of(const Pass *pass, int row)
{
	return pass->places != NULL ? pass->places[row] : row;
}

#endif
