/* Gathers chunks from a source. */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "device/client.h"
#include "pipeline/budget.h"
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

		/* An unguarded step is about to be reached, and a small batch leaves SIMD lanes idle. */
		is_any_ready |= device == DEVICE_CPU && !step->is_guarded && ahead == READ_TO_END;
	}

	/* Until a row has reached some step, nothing can run ahead, so nothing is worth copying. */
	return is_any_ready ? wish : Min(wish, MAX_PINNED_BYTES);
}

static void
mark_guarded_columns(const Pipeline *pipeline, Chunk *chunk)
{
	ListCell *cell;

	for (int c = 0; c < chunk->column_count; c++)
		chunk->columns[c].stays_toasted = pipeline->steps != NIL;
	foreach (cell, pipeline->steps)
	{
		const Step *step = lfirst(cell);

		for (int i = 0; i < step->function->text_count && !step->is_guarded; i++)
			if (step->columns[i] != NO_COLUMN)
				chunk->columns[step->columns[i]].stays_toasted = false;
	}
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
			if (chunk->passes[step->number].preferred != DEVICE_GPU || step->is_left ||
			    step->columns[i] == NO_COLUMN || chunk->columns[step->columns[i]].shared != NULL)
				continue;

			ChunkColumn *column = &chunk->columns[step->columns[i]];

			/* Room for the step's usual batch, so that growing chunks reuse one buffer. */
			size_t usual = Min(step->function->batch_bytes[DEVICE_GPU], batch_limit());

			column->shared = device_shared_column(Max(usual, chunk->limit), chunk->memory);
			column->detoasts = column->shared != NULL && !column->stays_toasted &&
			                   step->number == 0 && pass_can_start(step, chunk);
			left--;
		}
	}
}

/* Only a chunk that may grow to the usual size gets a block for that. */
static void
provide_memory(const Pipeline *pipeline, Chunk *chunk, size_t most)
{
	size_t block_bytes =
		most >= MAX_PINNED_BYTES ? pipeline->source->block_bytes : ALLOCSET_DEFAULT_INITSIZE;

	if (chunk->memory != NULL && chunk->block_bytes == block_bytes)
		return;
	if (chunk->memory != NULL)
		MemoryContextDelete(chunk->memory);
	chunk->memory = NULL;
	chunk->memory = AllocSetContextCreate(pipeline->memory, "gpugrep chunk", 0, block_bytes,
	                                      ALLOCSET_DEFAULT_MAXSIZE);
	chunk->block_bytes = block_bytes;
}

static void
take_share(const Source *source, Chunk *chunk, size_t wish)
{
	int pins = source->pins_pages ? budget_pins(chunk->is_drained) : 0;

	chunk->limit = source->pins_pages && pins == 0 ? Min(wish, MAX_PINNED_BYTES) : wish;
	chunk->is_large = chunk->limit > MAX_PINNED_BYTES;
	chunk->pin_limit = Min(pins, chunk->is_large ? 1 : MAX_PINS);
	budget_take(chunk->memory, chunk->limit, chunk->pin_limit);
}

static void
begin_chunk(Pipeline *pipeline, Chunk *chunk, ReadAhead ahead)
{
	const Source *source = pipeline->source;
	size_t most = Min(budget_bytes(), batch_limit());

	if (chunk->columns == NULL)
		chunk_init(chunk, source->row_size, source->column_count, pipeline->memory);
	chunk->is_drained = ahead == READ_TO_END;
	if (!chunk->is_drained)
		most = Min(most, pipeline->allowance);
	provide_memory(pipeline, chunk, most);

	size_t wish = plan_passes(pipeline, chunk, ahead);

	take_share(source, chunk, Min(wish, most));
	chunk->is_plain = true;
	mark_guarded_columns(pipeline, chunk);
	chunk->overhead = chunk->row_size + sizeof(int) + chunk->column_count * sizeof(Span) +
	                  (size_t) list_length(pipeline->steps) * STEP_OVERHEAD;
	if (chunk->is_large && source->copies_texts)
		share_columns(pipeline, chunk);
}

static void
read_source(Pipeline *pipeline, Chunk *chunk)
{
	CHECK_FOR_INTERRUPTS();
	pipeline->is_exhausted = !pipeline->source->read(pipeline->source, chunk);
	pipeline->source->work++;
}

/* Leaves a chunk that is needed now empty only at the end of the source. */
static void
load_chunk(Pipeline *pipeline, Chunk *chunk, ReadAhead ahead, bool is_needed)
{
	Source *source = pipeline->source;

	if (pipeline->is_exhausted)
		return;
	begin_chunk(pipeline, chunk, ahead);

	source->work_limit = NO_WORK_LIMIT;
	while (!pipeline->is_exhausted && chunk->count == 0 && (is_needed || chunk->is_drained))
		read_source(pipeline, chunk);
	if (!chunk->is_drained)
		source->work_limit =
			source->work + (ahead == READ_SOME_AHEAD ? spare_work(source->work - 1) : 0);
	while (!pipeline->is_exhausted && !chunk->is_full && source->work < source->work_limit)
		read_source(pipeline, chunk);

	packed_publish();
	if (ahead != READ_NOTHING_AHEAD)
		pipeline->allowance = Max(pipeline->allowance, 2 * Min(chunk->used, chunk->limit));
	chunk->wanted_count = chunk->count;

	/* Whichever device is faster today, a segment on the GPU serves all later queries. */
	for (int i = 0; chunk->segment.count > 0 && i < list_length(pipeline->steps); i++)
		chunk->passes[i].preferred = DEVICE_GPU;
	if (chunk->count == 0)
		chunk_release(chunk);
	else if (pipeline->steps != NIL && pass_can_start(linitial(pipeline->steps), chunk))
		pass_start(pipeline, linitial(pipeline->steps), chunk, 0);
}

/* Without pins of its own, a chunk needs its source to stay on its page. */
static bool
can_gather_behind(const Pipeline *pipeline, const Chunk *chunk)
{
	return pipeline->steps != NIL && chunk->passes[0].run.device == DEVICE_GPU &&
	       (chunk->pin_limit > 0 || !pipeline->source->pins_pages);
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
		load_chunk(pipeline, chunk = pipeline->current, ahead, true);
	if (chunk->count == 0)
		return NULL;
	if (ahead != READ_NOTHING_AHEAD && can_gather_behind(pipeline, chunk))
		load_chunk(pipeline, pipeline->following, ahead, false);
	return chunk;
}

void
pipeline_reset(Pipeline *pipeline)
{
	for (Chunk *chunk = pipeline->chunks; chunk < pipeline->chunks + lengthof(pipeline->chunks);
	     chunk++)
		chunk_destroy(chunk);
	if (pipeline->source != NULL)
		pipeline->source->work = 0;
	pipeline->allowance = BLCKSZ;
	pipeline->is_exhausted = false;
}
