#include "compat.h"

#include "index/resolve.h"
#include "pipeline/answers.h"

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
