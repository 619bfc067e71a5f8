/*
 * A warm search reads one page for each segment, has the GPU search a round of segments as one
 * column, and then reads the TIDs of the rows that its sinks listed. It touches no other page.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "common/clock.h"
#include "index/search.h"
#include "pipeline/answers.h"
#include "pipeline/chooser.h"

/* Rounds start small for the sake of LIMIT, and so that auto soon finds out about a slow card. */
#define FIRST_ROUND 16
#define ROUND_GROWTH 4

/* Enough rows for the CPU's engines to run at their usual speed. */
#define TRIAL_PAGES 16

/* The GPU has a number for each. */
#define MAX_ROUND_ROWS (1 << 25)

/* One step's run over the round, and how far its answers have been taken. */
typedef struct Progress
{
	Run run;
	uint32 first_row; /* of the next segment that the GPU had */
	uint32 next_answer;
} Progress;

typedef struct Round
{
	MemoryContext memory;
	int next_size;
	bool has_overflowed;

	Segment *segments;
	int count;
	int next;
	Progress *steps;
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

/* The rows of a few of a segment's pages, as they now are. */
static Chunk
read_sample(IndexSearch *search, const Segment *segment, int pages)
{
	Chunk sample = page_chunk();

	for (int n = 0; n < pages; n++)
	{
		int page = (int) ((segment->page.id + n) % SEGMENT_PAGES);

		if (segment->page.pages[page].rows == 0)
			continue;

		DataPage *copy = palloc(sizeof(DataPage));

		reader_copy(&search->reader, data_block(segment->number, page), PAGE_DATA, copy);
		for (int i = 0; i < item_count(copy); i++)
			if (!(copy->items[i].tid.offset & ITEM_FLAGS))
				read_item(&search->pages, copy, i, &sample);
	}
	return sample;
}

static void
try_on_cpu(IndexSearch *search, const Round *round, const Step *step, const Run *run)
{
	Chunk sample = read_sample(search, round->segments, TRIAL_PAGES);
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
	Run *together[MAX_PROGRAMS];
	int waiting = 0;

	round->steps = palloc0(count * sizeof(Progress));
	for (int i = 0; i < count; i++)
	{
		const Step *step = list_nth(search->pipeline.steps, i);
		Run *run = &round->steps[i].run;
		bool wants_sample =
			step->function->wants_sample != NULL && step->function->wants_sample(step->program);
		Chunk sample = wants_sample ? read_sample(search, round->segments, 1) : page_chunk();

		*run =
			(Run){step->function,         step->program, step_batch(step, &sample),  round->memory,
		          search->pipeline.tally, step->sink,    {parts, round->count, true}};
		run->batch.bytes = (size_t) round->count * SEGMENT_PAGES * PAGE_BYTES;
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

/* Returns false if the GPU has failed, or has nothing to run. */
static bool
run_round(IndexSearch *search, Round *round)
{
	int most = (int) Min((uint32) round->next_size, search->reader.segments - search->next_segment);
	bool has_run = true;

	MemoryContextReset(round->memory);

	MemoryContext caller = MemoryContextSwitchTo(round->memory);
	CachedPart *parts = palloc(most * sizeof(CachedPart));

	round->segments = palloc(most * sizeof(Segment));
	round->count = round->next = 0;
	for (size_t rows = 0; round->count < most && rows < MAX_ROUND_ROWS; round->count++)
	{
		Segment *segment = &round->segments[round->count];

		*segment = segment_read(&search->reader, search->next_segment + round->count);
		parts[round->count] = segment_part(&search->reader, segment);
		rows += segment->rows;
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
	if (!round->has_overflowed)
		round->next_size = Min(ROUND_GROWTH * round->next_size, MAX_PARTS);
	MemoryContextSwitchTo(caller);
	return has_run;
}

/* Goes through a segment's pages to the items of rows that come in order. */
typedef struct ItemFinder
{
	Reader *reader;
	const Segment *segment;
	PageKind kind;

	int next_page;
	uint32 stop_row; /* of the page in hand */
	DataPage *page;
	int item;
	uint32 row; /* of that item, or of the first row after it */
} ItemFinder;

/* Returns the row's item on finder->page, or -1 if the segment has changed. */
static int
find_item(ItemFinder *finder, uint32 row)
{
	const Segment *segment = finder->segment;

	if (row >= finder->stop_row)
	{
		while (row >= finder->stop_row)
		{
			finder->row = finder->stop_row;
			finder->stop_row += segment->page.pages[finder->next_page++].rows;
		}

		/* Texts point into their page's copy. */
		if (finder->page == NULL || finder->kind == PAGE_DATA)
			finder->page = palloc(sizeof(DataPage));
		reader_copy(finder->reader, data_block(segment->number, finder->next_page - 1),
		            finder->kind, finder->page);
		finder->item = 0;

		uint32 rows = page_state(finder->page).rows;

		segment_check_rows(finder->reader, segment, finder->next_page - 1, (int) rows);
		if (rows != finder->stop_row - finder->row)
			return -1;
	}
	while (finder->row < row || !item_is_row(&finder->page->items[finder->item]))
		finder->row += item_is_row(&finder->page->items[finder->item++]);
	return finder->item;
}

/* The next segment's answers, with its own row numbers. */
static SinkOutput *
take_answers(Progress *progress, uint32 rows)
{
	const SinkOutput *whole = progress->run.output;
	const Answer *first = answers_of(whole) + progress->next_answer;
	uint32 count = 0;

	while (progress->next_answer + count < whole->listed &&
	       first[count].row < progress->first_row + rows)
		count++;

	SinkOutput *output = palloc(sink_output_size(count));

	*output = (SinkOutput){count, rows, whole->bounds};
	for (uint32 i = 0; i < count; i++)
		answers_of(output)[i] = (Answer){first[i].row - progress->first_row, first[i].number};
	progress->next_answer += count;
	progress->first_row += rows;
	return output;
}

/* Has the CPU run the rows that the GPU skipped. Returns NULL if the segment has changed. */
static const SinkOutput *
complete_answers(IndexSearch *search, const Step *step, const Segment *segment,
                 const SinkOutput *output)
{
	ItemFinder finder = {&search->reader, segment, PAGE_DATA};
	Chunk skipped = page_chunk();

	for (uint32 i = 0; i < output->listed; i++)
		if (answers_of(output)[i].number == NUMBER_SKIPPED)
		{
			int item = find_item(&finder, answers_of(output)[i].row);

			if (item < 0)
				return NULL;
			read_item(&search->pages, finder.page, item, &skipped);
		}

	Batch batch = step_batch(step, &skipped);

	return answers_complete(step->function, step->program, output, *step->sink, &batch);
}

/* Turns row numbers into TIDs. Returns false if the numbers have changed meanwhile. */
static bool
resolve(IndexSearch *search, const Segment *segment, const SinkOutput **outputs)
{
	Answers *by_step = palloc(list_length(search->pipeline.steps) * sizeof(Answers));
	ItemFinder finder = {&search->reader, segment, PAGE_ITEMS};
	bool has_read = false;
	ListCell *cell;

	foreach (cell, search->pipeline.steps)
	{
		int i = foreach_current_index(cell);
		const SinkOutput *output = complete_answers(search, lfirst(cell), segment, outputs[i]);

		if (output == NULL)
			return false;
		has_read |= output != outputs[i];
		by_step[i] = (Answers){answers_of(output), output->listed};
	}

	Answers answers = search_combine(search, by_step, segment->rows);

	search->matches = palloc(answers.count * sizeof(Match));
	for (uint32 i = 0; i < answers.count; i++)
	{
		int item = find_item(&finder, answers.items[i].row);

		if (item < 0)
			return false;
		search_add_match(search, answers, i, item_tid(&finder.page->items[item]));
	}
	return (answers.count == 0 && !has_read) || segment_is_current(&search->reader, segment);
}

typedef enum Coverage
{
	COVERED,
	NOT_HELD,
	NOT_DONE /* the answers for earlier segments filled some step's output */
} Coverage;

static Coverage
coverage_of_next(const IndexSearch *search, const Round *round)
{
	Coverage coverage = COVERED;

	for (int i = 0; i < list_length(search->pipeline.steps); i++)
	{
		const Progress *step = &round->steps[i];

		if (step->run.held[round->next] == 0)
			return NOT_HELD;
		if (step->first_row + round->segments[round->next].rows > step->run.output->rows_done)
			coverage = NOT_DONE;
	}
	return coverage;
}

/* Moves every step past the next segment. Returns their answers for it, where they have any. */
static const SinkOutput **
pass_segment(IndexSearch *search, Round *round)
{
	int count = list_length(search->pipeline.steps);
	const SinkOutput **outputs = palloc0(count * sizeof(void *));

	for (int i = 0; i < count; i++)
		if (round->steps[i].run.held[round->next] > 0)
			outputs[i] = take_answers(&round->steps[i], round->segments[round->next].rows);
	round->next++;
	search->next_segment++;
	return outputs;
}

void
resident_advance(IndexSearch *search)
{
	Round *round = search->round;

	if (round->next == round->count &&
	    !(wants_cache(search->pipeline.steps) && run_round(search, round)))
	{
		search->round = NULL;
		search->pages.offers = false;
		return;
	}

	const Segment *segment = &round->segments[round->next];
	Coverage coverage = coverage_of_next(search, round);

	if (coverage == NOT_DONE && round->next > 0)
	{
		round->next_size = round->count = round->next;
		round->has_overflowed = true;
		return;
	}

	const SinkOutput **outputs = pass_segment(search, round);

	if (coverage == COVERED && resolve(search, segment, outputs) && search->pages.broken.count == 0)
	{
		page_source_open_tail(&search->pages, segment);
		search->is_streaming = segment->page.tail != NO_BLOCK;
		return;
	}

	/* With the segments after it that are not held either, so that copies and kernels overlap. */
	search->count = 0;
	search->pages.broken.count = 0;
	while (round->next < round->count && coverage_of_next(search, round) == NOT_HELD)
		pass_segment(search, round);
	page_source_open(&search->pages, segment->number, search->next_segment);
	search->is_streaming = true;
}
