/*
 * A warm search takes a round of segments from the directory, has the GPU search them as one
 * column, and then reads the TIDs of the rows that its sinks listed. It touches no other page.
 *
 * A count needs no order. So it puts the segments that are wholly visible first, and of those the
 * GPU gives only a total, and the rows that it is unsure of.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "common/clock.h"
#include "index/resolve.h"
#include "pipeline/chooser.h"

/* Rounds start small for the sake of LIMIT, and so that auto soon finds out about a slow card. */
#define FIRST_ROUND 16
#define ROUND_GROWTH 4

/* Enough rows for the CPU's engines to run at their usual speed. */
#define TRIAL_PAGES 16

/* The GPU has a number for each. */
#define MAX_ROUND_ROWS (1 << 25)

typedef struct Round
{
	MemoryContext memory; /* for the runs */
	int next_size;
	bool has_overflowed;
	bool has_failed; /* so the rest of this round is streamed, and there is no other */

	ListedSegment *segments;
	int count;
	int next;
	int countable; /* how many at the start the GPU is to count */

	/* The runs in hand are over the segments from `first` up to `stop`. */
	int first;
	int stop;
	Progress *steps;
	Sink count_sink;
} Round;

static bool
wants_cache(const List *steps)
{
	ListCell *cell;

	foreach (cell, steps)
		if (!chooser_wants_cache(((const Step *) lfirst(cell))->function->family))
			return false;
	return steps != NIL;
}

Round *
resident_begin(const IndexSearch *search)
{
	const List *steps = search->pipeline.steps;

	/* Under auto, an index of a few pages is searched before a GPU could be asked. */
	if (!wants_cache(steps) || search->reader.segments == 0 ||
	    (gpugrep_device == DEVICE_AUTO && search->reader.segments < 2) ||
	    !run_connect(!((const Step *) linitial(steps))->function->is_operator))
		return NULL;

	Round *round = palloc0(sizeof(Round));

	round->memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep round", ALLOCSET_DEFAULT_SIZES);
	round->next_size =
		search->reads_to_end && gpugrep_device == DEVICE_GPU ? MAX_PARTS : FIRST_ROUND;
	return round;
}

/* The rows of a few pages of the runs' first segment, as they now are. */
static Chunk
read_sample(IndexSearch *search, const Round *round, int pages)
{
	Segment segment = segment_read(&search->reader, round->segments[round->first].number);
	Chunk sample = page_chunk();

	for (int n = 0; n < SEGMENT_PAGES && pages > 0; n++)
	{
		int page = (int) ((segment.page.id + n) % SEGMENT_PAGES);

		if (segment.page.pages[page].rows == 0)
			continue;
		pages--;

		DataPage *copy = palloc(sizeof(DataPage));

		reader_copy(&search->reader, data_block(segment.number, page), PAGE_DATA, copy);
		for (int i = 0; i < item_count(copy); i++)
			if (!(copy->items[i].tid.offset & ITEM_FLAGS))
				read_item(&search->pages, copy, i, &sample);
	}
	return sample;
}

static void
try_on_cpu(IndexSearch *search, const Round *round, const Step *step, const Run *run)
{
	Chunk sample = read_sample(search, round, TRIAL_PAGES);
	Batch batch = step_batch(step, &sample);
	double started_ms = clock_ms();

	if (batch.rows == 0)
		return;
	step->function->run_on_cpu(step->program, &batch);

	double ms = clock_ms() - started_ms;

	chooser_compare_cache(step->function->family, run->gpu_ms,
	                      ms * run->output->rows_done / batch.rows, ms);
}

static void
start_runs(IndexSearch *search, Round *round, const CachedPart *parts)
{
	int count = list_length(search->pipeline.steps);
	Segments segments = {parts, round->stop - round->first, true};
	Run *together[MAX_PROGRAMS];
	int waiting = 0;

	round->steps = palloc0(count * sizeof(Progress));
	for (int i = 0; i < count; i++)
	{
		const Step *step = list_nth(search->pipeline.steps, i);
		Run *run = &round->steps[i].run;
		bool wants_sample =
			step->function->wants_sample != NULL && step->function->wants_sample(step->program);
		Chunk sample = wants_sample ? read_sample(search, round, 1) : page_chunk();
		const Sink *sink = round->first < round->countable ? &round->count_sink : step->sink;

		*run = (Run){step->function, step->program,          step_batch(step, &sample),
		             round->memory,  search->pipeline.tally, sink,
		             segments};
		run->batch.bytes = (size_t) segments.count * SEGMENT_PAGES * PAGE_BYTES;
		if (waiting == MAX_PROGRAMS ||
		    (waiting > 0 && together[0]->function->family != step->function->family))
		{
			run_start_together(together, waiting, DEVICE_GPU);
			waiting = 0;
		}
		together[waiting++] = run;
	}
	run_start_together(together, waiting, DEVICE_GPU);
}

/* A segment with a tail has more to it than a total. */
static void
put_countable_first(Round *round, const Step *step)
{
	ListedSegment *others = palloc(round->count * sizeof(ListedSegment));
	int other_count = 0;

	for (int i = 0; i < round->count; i++)
		if (round->segments[i].is_visible && round->segments[i].state.tail == NO_BLOCK)
			round->segments[round->countable++] = round->segments[i];
		else
			others[other_count++] = round->segments[i];
	memcpy(round->segments + round->countable, others, other_count * sizeof(ListedSegment));
	round->count_sink = (Sink){SINK_COUNT, .bounds = step->sink->bounds};
}

static void
read_round(IndexSearch *search, Round *round)
{
	if (round->segments != NULL)
		pfree(round->segments);
	round->count =
		(int) Min((uint32) round->next_size, search->stop_segment - search->next_segment);
	round->segments =
		MemoryContextAlloc(search->pipeline.memory, round->count * sizeof(ListedSegment));
	round->next = round->stop = round->countable = 0;
	for (int i = 0; i < round->count; i++)
	{
		uint32 number = search->next_segment + i;

		round->segments[i] = (ListedSegment){number, false, reader_state(&search->reader, number)};
	}
	mark_visible_segments(search, round->segments, round->count);
	if (search->counted_table != NULL && list_length(search->pipeline.steps) == 1)
		put_countable_first(round, linitial(search->pipeline.steps));
	if (!round->has_overflowed)
		round->next_size = Min(ROUND_GROWTH * round->next_size, MAX_PARTS);
}

/* Searches some segments from the next on. Returns false if the GPU fails or has nothing to run. */
static bool
run_steps(IndexSearch *search, Round *round)
{
	int end = round->next < round->countable ? round->countable : round->count;
	int most = Min(end - round->next, round->next_size);
	bool has_run = true;

	MemoryContextReset(round->memory);

	MemoryContext caller = MemoryContextSwitchTo(round->memory);
	CachedPart *parts = palloc(most * sizeof(CachedPart));

	round->first = round->stop = round->next;
	for (size_t rows = 0; round->stop < round->first + most && rows < MAX_ROUND_ROWS; round->stop++)
	{
		const ListedSegment *segment = &round->segments[round->stop];

		parts[round->stop - round->first] =
			listed_part(&search->reader, segment->number, &segment->state);
		rows += segment->state.rows;
	}
	start_runs(search, round, parts);
	for (int i = 0; i < list_length(search->pipeline.steps); i++)
	{
		Run *run = &round->steps[i].run;

		run_finish(run);
		has_run &= run->held != NULL;
		if (run->output == NULL)
			continue;
		search_note_output(search, run);
		if (chooser_doubts_cache(run->function->family, run->gpu_ms))
			try_on_cpu(search, round, list_nth(search->pipeline.steps, i), run);
	}
	MemoryContextSwitchTo(caller);
	return has_run;
}

static bool
is_held(const Round *round, int step, int segment)
{
	return !round->has_failed && round->steps[step].run.held[segment - round->first] > 0;
}

/* A total cannot be taken apart. So if anything is amiss, its segments are searched again for rows.
 */
static void
take_count(IndexSearch *search, Round *round)
{
	const SinkOutput *output = round->steps[0].run.output;
	uint64 before = search->counted;

	if (output == NULL)
		return;
	if (resolve_count(search, round->steps, round->segments + round->first))
	{
		search->counted += output->counted;
		return;
	}
	search->counted = before;
	search->count = round->countable = 0;
	round->stop = round->next;
}

typedef enum Coverage
{
	COUNTED,
	NO_ANSWERS,
	COVERED,
	NOT_HELD,
	NOT_DONE /* the answers for earlier segments filled some step's output */
} Coverage;

static Coverage
coverage_of_next(const IndexSearch *search, const Round *round)
{
	const SegmentState *state = &round->segments[round->next].state;
	Coverage coverage = search->wants_empty_lists || state->tail != NO_BLOCK ? COVERED : NO_ANSWERS;

	for (int i = 0; i < list_length(search->pipeline.steps); i++)
	{
		const Progress *step = &round->steps[i];

		if (!is_held(round, i, round->next))
			return NOT_HELD;
		if (round->next < round->countable)
			return COUNTED;
		if (step->first_row + state->rows > step->run.output->rows_done)
			coverage = NOT_DONE;
		else if (coverage == NO_ANSWERS && has_answers(step, state->rows))
			coverage = COVERED;
	}
	return coverage;
}

/* Moves every step past the next segment. If asked, gives their answers for it. */
static void
pass_segment(IndexSearch *search, Round *round, const SinkOutput **outputs)
{
	uint32 rows = round->segments[round->next].state.rows;

	for (int i = 0; round->next >= round->countable && i < list_length(search->pipeline.steps); i++)
	{
		Progress *step = &round->steps[i];

		if (!is_held(round, i, round->next))
			continue;
		if (outputs != NULL)
			outputs[i] = take_answers(step, rows);
		else
			skip_answers(step, rows);
	}
	round->next++;
	search->next_segment++;
}

/* With the segments after it that are not held either, so that copies and kernels overlap. */
static void
stream_from(IndexSearch *search, Round *round, uint32 number)
{
	uint32 stop = number + 1;

	for (; round->next < round->stop && round->segments[round->next].number == stop &&
	       coverage_of_next(search, round) == NOT_HELD;
	     stop++)
		pass_segment(search, round, NULL);
	page_source_open(&search->pages, number, stop);
	search->is_streaming = true;
}

static void
take_segments(IndexSearch *search, Round *round)
{
	Coverage coverage;

	while ((coverage = coverage_of_next(search, round)) == COUNTED || coverage == NO_ANSWERS)
	{
		pass_segment(search, round, NULL);
		if (round->next == round->stop)
			return;
	}
	if (coverage == NOT_DONE && round->next > round->first)
	{
		round->next_size = round->next - round->first;
		round->stop = round->next;
		round->has_overflowed = true;
		return;
	}

	const ListedSegment *segment = &round->segments[round->next];
	const SinkOutput **outputs = palloc(list_length(search->pipeline.steps) * sizeof(void *));

	pass_segment(search, round, outputs);
	if (coverage == COVERED && resolve_answers(search, segment, outputs, NULL))
	{
		page_source_open_tail(&search->pages, segment->state.tail);
		search->is_streaming = segment->state.tail != NO_BLOCK;
	}
	else
		stream_from(search, round, segment->number);
}

void
resident_advance(IndexSearch *search)
{
	Round *round = search->round;

	if (round->next < round->stop)
	{
		take_segments(search, round);
		return;
	}
	round->has_failed |= !wants_cache(search->pipeline.steps);
	if (round->next == round->count && !round->has_failed)
		read_round(search, round);
	if (!round->has_failed && run_steps(search, round))
	{
		if (round->first < round->countable)
			take_count(search, round);
		return;
	}
	round->has_failed = true;
	round->stop = round->count;
	search->pages.offers = false;
	if (round->next == round->count)
		search->round = NULL;
}
