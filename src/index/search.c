#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/search.h"
#include "pipeline/best.h"

/* The CPU takes one at a time, so that the processes finish together. A GPU wants more at once. */
#define SEGMENTS_FOR_GPU 32

void
shared_search_init(SharedSearch *shared)
{
	pg_atomic_init_u32(&shared->next_segment, 0);
	pg_atomic_init_u32(&shared->are_nulls_taken, false);
}

IndexSearch *
search_create(Relation index, Snapshot snapshot, Tally *tally)
{
	IndexSearch *search = palloc0(sizeof(IndexSearch));

	search->bounds = sink_of_all_rows().bounds;
	search->reader = reader_open(index, snapshot);
	search->pages = page_source_create(&search->reader);
	pipeline_init(&search->pipeline, &search->pages.source, tally);
	search->match_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep matches", ALLOCSET_DEFAULT_SIZES);
	return search;
}

/* Whether the search wants only the rows that match. */
static bool
wants_matches(const IndexSearch *search, Yield yield, Bounds bounds)
{
	return yield == YIELD_LIST ? !search->wants_empty_lists
	                           : bounds.low == VERDICT_TRUE && bounds.high == VERDICT_TRUE;
}

Step *
search_add_step(IndexSearch *search, const BatchFunction *function, void *program, const Sink *sink)
{
	Step *step = pipeline_add_step(&search->pipeline, function);

	step->program = program;
	step->sink = sink;
	if (function->may_match != NULL && wants_matches(search, function->yield, sink->bounds))
		search->pages.required = lappend(search->pages.required, step);
	return step;
}

static bool
needs_recheck(Yield yield, int32 number)
{
	if (yield == YIELD_NUMBER)
		return number == NUMBER_SKIPPED;
	return number < MIN_NUMBER || (number & ITEM_UNSURE);
}

void
search_note_output(IndexSearch *search, const Run *run)
{
	const SinkOutput *output = run->output;

	search->bounds = bounds_of_both(search->bounds, output->bounds);
	for (uint32 i = 0, uncounted = 0; i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];

		if (answer.row >= uncounted && needs_recheck(run->function->yield, answer.number))
		{
			run_count_recheck(run);
			uncounted = answer.row + 1;
		}
	}
}

/* If `places` is not NULL, it has the number that `b` gives each of the rows in `a`. */
static Answers
intersect(Answers a, Answers b, const int *places)
{
	Answer *both = palloc(Min(a.count, b.count) * sizeof(Answer));
	uint32 count = 0;

	for (uint32 i = 0, j = 0; i < a.count && j < b.count;)
	{
		Answer first = a.items[i];
		Answer second = b.items[j];
		uint32 place = places != NULL ? (uint32) places[first.row] : first.row;

		if (place == second.row)
			both[count++] =
				first.number == NUMBER_UNSURE ? first : (Answer){first.row, second.number};
		i += place <= second.row;
		j += second.row <= place;
	}
	return (Answers){both, count};
}

static Answers
fill_gaps(Answers some, uint32 rows, int32 number)
{
	Answer *all = palloc(((size_t) some.count + rows) * sizeof(Answer));
	uint32 count = 0;

	for (uint32 row = 0, i = 0; row < rows; row++)
	{
		if (i == some.count || some.items[i].row != row)
			all[count++] = (Answer){row, number};
		while (i < some.count && some.items[i].row == row)
			all[count++] = some.items[i++];
	}
	return (Answers){all, count};
}

/* Adds the rows that are wanted although no step has listed them. */
static Answers
add_unlisted(const IndexSearch *search, Answers answers, uint32 rows)
{
	if (search->pipeline.steps == NIL)
		return fill_gaps(answers, rows, NUMBER_UNSURE);
	return search->wants_empty_lists ? fill_gaps(answers, rows, NO_ITEMS) : answers;
}

Answers
search_combine(const IndexSearch *search, const Answers *by_step, uint32 rows)
{
	Answers answers = {0};

	for (int i = 0; i < list_length(search->pipeline.steps); i++)
		answers = i == 0 ? by_step[i] : intersect(answers, by_step[i], NULL);
	return add_unlisted(search, answers, rows);
}

/* Once the cache has turned a segment down, or the GPU has failed, no more are offered. */
static void
note_offer(IndexSearch *search, const Run *run)
{
	if (run->segments.count > 0 && (run->held == NULL || run->held[0] == 0))
		search->pages.offers = false;
}

static void
want_only(Chunk *chunk, Answers answers)
{
	chunk->wanted = MemoryContextAlloc(chunk->memory, answers.count * sizeof(int));
	chunk->wanted_count = (int) answers.count;
	for (uint32 i = 0; i < answers.count; i++)
		chunk->wanted[i] = (int) answers.items[i].row;
}

/* As in a table scan, a step gets only the rows that are left. But the GPU keeps a segment whole.
 */
static void
take_chunk(IndexSearch *search, Chunk *chunk)
{
	Answers answers = {0};
	ListCell *cell;

	foreach (cell, search->pipeline.steps)
	{
		const Step *step = lfirst(cell);

		if (step->number > 0 && chunk->segment.count == 0)
			want_only(chunk, answers);
		if (chunk->wanted_count == 0)
			return;

		const Pass *pass = pass_finish(&search->pipeline, step, chunk);
		Answers own = {answers_of(pass->run.output), pass->run.output->listed};

		note_offer(search, &pass->run);
		search_note_output(search, &pass->run);
		answers = step->number == 0 ? own : intersect(answers, own, pass->places);
	}
	answers = add_unlisted(search, answers, chunk->count);
	search->matches = palloc(answers.count * sizeof(Match));
	for (uint32 i = 0; i < answers.count; i++)
		search_add_match(search, answers, i, ((const Tid *) chunk->rows)[answers.items[i].row]);
}

static void
take_broken_rows(IndexSearch *search)
{
	DynArray *broken = &search->pages.broken;

	search->matches = palloc(broken->count * sizeof(Match));
	for (size_t i = 0; i < broken->count; i++)
		if (((const Tid *) broken->items)[i].offset != 0)
			search->matches[search->count++] =
				(Match){((const Tid *) broken->items)[i], false, NUMBER_UNSURE};
	broken->count = 0;
}

static void
stream(IndexSearch *search)
{
	Chunk *chunk =
		pipeline_next(&search->pipeline, search->reads_to_end ? READ_TO_END : READ_SOME_AHEAD);

	if (chunk != NULL)
		take_chunk(search, chunk);
	else
		search->is_streaming = search->pipeline.is_exhausted = false;
}

/* Returns false if none are left. */
static bool
take_segments(IndexSearch *search)
{
	uint32 count = search->reader.segments;

	if (search->shared != NULL)
	{
		count = search->round != NULL ? SEGMENTS_FOR_GPU : 1;
		search->next_segment =
			pg_atomic_fetch_add_u32(&search->shared->next_segment, (int32) count);
	}
	search->next_segment = Min(search->next_segment, search->reader.segments);
	search->stop_segment = Min(search->next_segment + count, search->reader.segments);
	return search->next_segment < search->stop_segment;
}

/* Returns false at the end. */
static bool
advance(IndexSearch *search)
{
	if (search->is_streaming)
		stream(search);
	else if (search->pages.broken.count > 0)
		take_broken_rows(search);
	else if (search->next_segment == search->stop_segment && !take_segments(search))
		return false;
	else if (search->round != NULL)
		resident_advance(search);
	else
	{
		page_source_open(&search->pages, search->next_segment, search->stop_segment);
		search->next_segment = search->stop_segment;
		search->is_streaming = true;
	}
	return true;
}

bool
search_next(IndexSearch *search)
{
	MemoryContext caller = MemoryContextSwitchTo(search->pipeline.memory);

	if (!search->has_started)
	{
		search->round = resident_begin(search);
		search->pages.offers = search->round != NULL;
		search->has_started = true;
	}
	MemoryContextSwitchTo(search->match_memory);
	search->count = 0;
	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(search->match_memory);
	} while (advance(search) && search->count == 0);
	MemoryContextSwitchTo(caller);
	return search->count > 0;
}
