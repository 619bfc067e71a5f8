#include "compat.h"

#include "utils/memutils.h"

#include "index/resolve.h"
#include "pipeline/answers.h"

bool
has_answers(const Progress *progress, uint32 rows)
{
	const SinkOutput *whole = progress->run.output;

	return progress->next_answer < whole->listed &&
	       answers_of(whole)[progress->next_answer].row < progress->first_row + rows;
}

void
skip_answers(Progress *progress, uint32 rows)
{
	while (has_answers(progress, rows))
		progress->next_answer++;
	progress->first_row += rows;
}

SinkOutput *
take_answers(Progress *progress, uint32 rows)
{
	const Answer *first = answers_of(progress->run.output) + progress->next_answer;
	uint32 first_row = progress->first_row;

	skip_answers(progress, rows);

	uint32 count = answers_of(progress->run.output) + progress->next_answer - first;
	SinkOutput *output = palloc(sink_output_size(count));

	*output = (SinkOutput){count, rows, progress->run.output->bounds};
	for (uint32 i = 0; i < count; i++)
		answers_of(output)[i] = (Answer){first[i].row - first_row, first[i].number};
	return output;
}

/* Goes through a segment's pages to the items of rows that come in order. */
typedef struct ItemFinder
{
	Reader *reader;
	const ListedSegment *listed;
	Segment *segment; /* with no rows until it is read */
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

	if (segment->rows == 0 && !segment_read_as(finder->reader, finder->listed->number,
	                                           &finder->listed->state, finder->segment))
		return -1;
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

/* Has the CPU run the rows that the GPU skipped. Returns NULL if the segment has changed. */
static const SinkOutput *
complete_answers(IndexSearch *search, ItemFinder finder, const Step *step, const SinkOutput *output,
                 Sink sink)
{
	Chunk skipped = page_chunk();

	finder.kind = PAGE_DATA;
	for (uint32 i = 0; i < output->listed; i++)
		if (answers_of(output)[i].number == NUMBER_SKIPPED)
		{
			int item = find_item(&finder, answers_of(output)[i].row);

			if (item < 0)
				return NULL;
			read_item(&search->pages, finder.page, item, &skipped);
		}

	Batch batch = step_batch(step, &skipped);

	return answers_complete(step->function, step->program, output, sink, &batch);
}

/* Returns how many rows it has counted, or -1. */
static int64
add_matches(IndexSearch *search, ItemFinder finder, const SinkOutput **outputs, const Sink *sink)
{
	Answers *by_step = palloc(list_length(search->pipeline.steps) * sizeof(Answers));
	int64 counted = 0;
	ListCell *cell;

	foreach (cell, search->pipeline.steps)
	{
		const Step *step = lfirst(cell);
		const SinkOutput *output = complete_answers(search, finder, step, outputs[step->number],
		                                            sink != NULL ? *sink : *step->sink);

		if (output == NULL)
			return -1;
		counted += (int64) output->counted;
		by_step[step->number] = (Answers){answers_of(output), output->listed};
	}

	Answers answers = search_combine(search, by_step, finder.listed->state.rows);

	search->matches = palloc(answers.count * sizeof(Match));
	for (uint32 i = 0; i < answers.count; i++)
	{
		if (finder.listed->is_visible && answers.items[i].number != NUMBER_UNSURE)
		{
			counted++;
			continue;
		}

		int item = find_item(&finder, answers.items[i].row);

		if (item < 0)
			return -1;
		search_add_match(search, answers, i, item_tid(&finder.page->items[item]));
	}
	return counted;
}

bool
resolve_answers(IndexSearch *search, const ListedSegment *listed, const SinkOutput **outputs,
                const Sink *sink)
{
	Segment segment;

	segment.rows = search->count = 0;

	int64 counted = add_matches(search, (ItemFinder){&search->reader, listed, &segment, PAGE_ITEMS},
	                            outputs, sink);

	if (counted >= 0 && search->pages.broken.count == 0 &&
	    (segment.rows == 0 || segment_is_current(&search->reader, &segment)))
	{
		search->counted += counted;
		return true;
	}
	search->count = 0;
	search->pages.broken.count = 0;
	return false;
}

bool
resolve_count(IndexSearch *search, Progress *progress, const ListedSegment *segments)
{
	const SinkOutput *whole = progress->run.output;
	Match *matches = palloc(whole->listed * sizeof(Match));
	int count = 0;
	bool is_current = true;
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep segment", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	for (int i = 0; is_current && i < progress->run.segments.count; i++)
	{
		const ListedSegment *segment = &segments[i];
		uint32 rows = progress->run.held[i] > 0 ? segment->state.rows : 0;

		if (!has_answers(progress, rows))
		{
			progress->first_row += rows;
			continue;
		}

		const SinkOutput *output = take_answers(progress, rows);

		is_current = resolve_answers(search, segment, &output, progress->run.sink);
		for (int j = 0; j < search->count; j++)
			matches[count++] = search->matches[j];
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	search->matches = matches;
	search->count = count;
	return is_current && progress->first_row <= whole->rows_done;
}
