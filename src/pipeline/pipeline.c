/* Gathers chunks from a source. */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "device/client.h"
#include "pipeline/chooser.h"
#include "pipeline/pipeline.h"

#define MAX_PINNED_BYTES ((size_t) 2 * MAX_PINS * BLCKSZ)

/* Leaves some of the backend's shared columns for the other chunk. */
#define MAX_SHARED_COLUMNS 3

/* What a row takes in each step's batch and results, and as padding. */
#define STEP_OVERHEAD 48

void
pipeline_init(Pipeline *pipeline, Source *source, Tally *tally)
{
	*pipeline = (Pipeline){source, NIL, CurrentMemoryContext, tally, .allowance = BLCKSZ};
	pipeline->current = &pipeline->chunks[0];
	pipeline->following = &pipeline->chunks[1];
}

Step *
pipeline_add_step(Pipeline *pipeline, const BatchFunction *function)
{
	Step *step = palloc(sizeof(Step));

	*step = (Step){function, list_length(pipeline->steps), {0, 1}};
	pipeline->steps = lappend(pipeline->steps, step);
	return step;
}

/* Chooses each step's device, and returns the size that suits the hungriest. */
static size_t
plan_passes(const Pipeline *pipeline, Chunk *chunk, ReadAhead ahead)
{
	size_t wish = MAX_PINNED_BYTES;
	bool is_any_ready = false;
	ListCell *cell;

	chunk->passes = MemoryContextAlloc(chunk->memory, list_length(pipeline->steps) * sizeof(Pass));
	foreach (cell, pipeline->steps)
	{
		const Step *step = lfirst(cell);
		Pass *pass = &chunk->passes[step->number];
		bool singly = step->is_rare || ahead == READ_NOTHING_AHEAD;
		Device device = step->is_rare ? DEVICE_CPU : chooser_prefer(step->function->family);
		size_t bytes = step->function->batch_bytes[device];

		*pass = (Pass){singly, device, step->sink != NULL};
		if (step->sink != NULL)
			pass->sink = *step->sink;
		wish = step->number == 0 ? bytes : Max(wish, bytes);
		is_any_ready |= step->program != NULL;
	}

	/* Until a row has reached some step, nothing can run ahead, so nothing is worth copying. */
	return is_any_ready ? wish : Min(wish, MAX_PINNED_BYTES);
}

static void
share_columns(const Pipeline *pipeline, Chunk *chunk)
{
	int left = MAX_SHARED_COLUMNS;
	ListCell *cell;

	foreach (cell, pipeline->steps)
	{
		const Step *step = lfirst(cell);

		for (int i = 0; i < step->function->text_count && left > 0; i++)
		{
			if (chunk->passes[step->number].preferred != DEVICE_GPU ||
			    step->columns[i] == NO_COLUMN || chunk->columns[step->columns[i]].shared != NULL)
				continue;

			ChunkColumn *column = &chunk->columns[step->columns[i]];

			/* Room for the step's usual batch, so that growing chunks reuse one buffer. */
			size_t usual = Min(step->function->batch_bytes[DEVICE_GPU], batch_limit());

			column->shared = device_shared_column(Max(usual, chunk->limit), chunk->memory);
			column->detoasts =
				column->shared != NULL && step->number == 0 && pass_can_start(step, chunk);
			left--;
		}
	}
}

static void
begin_chunk(Pipeline *pipeline, Chunk *chunk, ReadAhead ahead)
{
	const Source *source = pipeline->source;

	if (chunk->memory == NULL)
		chunk->memory =
			AllocSetContextCreate(pipeline->memory, "gpugrep chunk", source->block_bytes,
		                          source->block_bytes, ALLOCSET_DEFAULT_MAXSIZE);

	size_t wish = Min(plan_passes(pipeline, chunk, ahead), batch_limit());

	if (chunk->columns == NULL)
		chunk_init(chunk, source->row_size, source->column_count, pipeline->memory);
	chunk->is_drained = ahead == READ_TO_END;
	chunk->limit = chunk->is_drained ? wish : Min(wish, pipeline->allowance);
	chunk->is_large = chunk->limit > MAX_PINNED_BYTES;
	chunk->is_plain = true;
	chunk->overhead = chunk->row_size + sizeof(int) + chunk->column_count * sizeof(Span) +
	                  (size_t) list_length(pipeline->steps) * STEP_OVERHEAD;
	if (chunk->is_large && source->copies_texts)
		share_columns(pipeline, chunk);
}

/* How many more times to read the source once the chunk has a row. */
static size_t
reach_of(Pipeline *pipeline, ReadAhead ahead)
{
	/* Under LIMIT, do not search far for more rows when the first may be all that is needed. */
	size_t reach = pipeline->allowance / BLCKSZ - 1;

	if (ahead == READ_NOTHING_AHEAD)
		return 0;
	pipeline->allowance = Min(2 * pipeline->allowance, MaxAllocSize);
	return ahead == READ_TO_END ? SIZE_MAX : reach;
}

/* Leaves the chunk empty only at the end of the source. */
static void
load_chunk(Pipeline *pipeline, Chunk *chunk, ReadAhead ahead)
{
	if (pipeline->is_exhausted)
		return;
	begin_chunk(pipeline, chunk, ahead);

	size_t reach = reach_of(pipeline, ahead);

	do
	{
		CHECK_FOR_INTERRUPTS();
		pipeline->is_exhausted = !pipeline->source->read(pipeline->source, chunk);
	} while (!pipeline->is_exhausted && (chunk->count == 0 || (!chunk->is_full && reach-- > 0)));
	packed_publish();
	chunk->wanted_count = chunk->count;

	/* Whichever device is faster today, a segment on the GPU serves all later queries. */
	for (int i = 0; chunk->segment.count > 0 && i < list_length(pipeline->steps); i++)
		chunk->passes[i].preferred = DEVICE_GPU;
	if (chunk->count == 0)
		chunk_release(chunk);
	else if (pipeline->steps != NIL && pass_can_start(linitial(pipeline->steps), chunk))
		pass_start(pipeline, linitial(pipeline->steps), chunk, 0);
}

Chunk *
pipeline_next(Pipeline *pipeline, ReadAhead ahead)
{
	Chunk *chunk = pipeline->following;

	chunk_release(pipeline->current);
	if (chunk->count > 0)
	{
		pipeline->following = pipeline->current;
		pipeline->current = chunk;
	}
	else
		load_chunk(pipeline, chunk = pipeline->current, ahead);
	if (chunk->count == 0)
		return NULL;
	if (pipeline->steps != NIL && chunk->passes[0].run.device == DEVICE_GPU &&
	    ahead != READ_NOTHING_AHEAD)
		load_chunk(pipeline, pipeline->following, ahead);
	return chunk;
}

void
pipeline_reset(Pipeline *pipeline)
{
	for (Chunk *chunk = pipeline->chunks; chunk < pipeline->chunks + lengthof(pipeline->chunks);
	     chunk++)
		chunk_destroy(chunk);
	pipeline->allowance = BLCKSZ;
	pipeline->is_exhausted = false;
}
