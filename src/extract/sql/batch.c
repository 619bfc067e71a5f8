/* Runs a batch for any of the functions that extract, and cuts their values. */
#include "compat.h"

#include "utils/memutils.h"

#include "extract/gpu/request.h"
#include "extract/sql/extraction.h"
#include "pipeline/answers.h"
#include "regex/gpu/request.h"
#include "regex/sql/operators.h"

/* Room in the GPU's output, for each row, until some batch has shown what is needed. */
#define FIRST_MATCHES_PER_ROW 8
#define SPARE_ANSWERS 4096

#define MAX_FILTER_CREDIT 512
#define FILTER_RESTING_ROWS 16384

static Found *
begin_results(Batch *batch)
{
	Found *found = batch->results = palloc0(sizeof(Found));

	found->rows = palloc0(batch->rows * sizeof(RowOffsets));
	return found;
}

/* Searches the rows that are not found yet. Those that are then left wait until they are due. */
static void
finish_results(Extraction *extraction, Batch *batch)
{
	const Extracting *own = &extraction->finder->own;
	Arena arena = arena_in(CurrentMemoryContext);
	Found *found = batch->results;

	if (own->extractor != NULL)
		extractor_search(own->extractor, own->recoder, extraction->wanted, batch->texts[0],
		                 batch->rows, found, &arena);
	batch->verdicts = palloc(batch->rows);
	for (int row = 0; row < batch->rows; row++)
		batch->verdicts[row] =
			found->rows[row].count == NOT_FOUND_YET ? VERDICT_UNSURE : found->rows[row].count > 0;
	extraction->offsets_per_row = (double) found->offsets.count / Max(batch->rows, 1);
}

static void
judge_filter(Extraction *extraction, int rows, int passed)
{
	extraction->filter_credit =
		Min(extraction->filter_credit + 3 * rows / 4 - passed, MAX_FILTER_CREDIT);
	if (extraction->filter_credit > -MAX_FILTER_CREDIT)
		return;
	extraction->filter_credit = 0;
	extraction->rows_unfiltered = FILTER_RESTING_ROWS;
}

/*
 * Returns a byte for each row, which is 0 if it cannot match; or NULL. An extractor's own first
 * pass is as fast as the matcher's machine, so it gains only from the filters before that.
 */
static const uint8 *
rule_out_rows(Extraction *extraction, Batch *batch)
{
	const Extractor *extractor = extraction->finder->own.extractor;
	const Matcher *matcher = extraction->finder->regex->matcher;
	Arena arena = arena_in(CurrentMemoryContext);
	int passed = 0;

	if (extractor == NULL || (extractor->starts == NO_DFA && extractor->last_start > 0))
	{
		regex_match_function.run_on_cpu(extraction->finder->regex, batch);
		return batch->verdicts;
	}
	extraction->rows_unfiltered = Max(extraction->rows_unfiltered - batch->rows, 0);
	if (extraction->rows_unfiltered > 0 || matcher == NULL ||
	    (matcher->prefilter == NULL && matcher->word_filter == NULL))
		return NULL;

	uint8 *passes = palloc(batch->rows);

	matcher_search(&(Matcher){.prefilter = matcher->prefilter, .word_filter = matcher->word_filter},
	               batch->texts[0], batch->rows, passes, &arena);
	for (int row = 0; row < batch->rows; row++)
		passed += passes[row];
	judge_filter(extraction, batch->rows, passed);
	return passes;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	const uint8 *passes = rule_out_rows(program, batch);
	Found *found = begin_results(batch);

	for (int row = 0; row < batch->rows; row++)
		found->rows[row].count = passes == NULL || passes[row] ? NOT_FOUND_YET : 0;
	finish_results(program, batch);
}

/* Without an extractor that it can run, the GPU still rules rows out. */
static bool
load_filter(const Regex *regex, Batch *batch, JobInput *input)
{
	Arena arena = arena_in(CurrentMemoryContext);

	if (regex->matcher == NULL || regex->matcher->machine == NULL)
		return false;
	input->program = regex_program(regex->matcher, false, batch->texts[0], batch->rows, &arena);
	input->sink = sink_of_matches();
	return true;
}

static bool
runs_on_gpu(const Extracting *own)
{
	return own->extractor != NULL && extractor_suits_gpu(own->extractor);
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	const Extraction *extraction = program;
	const Extracting *own = &extraction->finder->own;
	Arena arena = arena_in(CurrentMemoryContext);
	double width = offsets_per_match(own->groups);
	double per_row = extraction->wanted.most == 1
	                     ? width
	                     : Max(FIRST_MATCHES_PER_ROW * width, 1.5 * extraction->offsets_per_row);

	if (!runs_on_gpu(own))
		return own->extractor == NULL && load_filter(extraction->finder->regex, batch, input);
	if (batch->rows == 1 && batch->texts[0][0].length > LONG_ROW_BYTES &&
	    input->columns[0].part_count == 0)
		return false;
	input->program =
		extract_program(own->extractor, extraction->wanted, own->recoder == NULL, &arena);
	input->output_capacity =
		Max(input->output_capacity,
	        sink_output_size((size_t) Min(per_row * batch->rows, (double) batch->bytes) +
	                         SPARE_ANSWERS));
	return true;
}

static bool
wants_sample(void *program)
{
	const Finder *finder = ((const Extraction *) program)->finder;

	return finder->own.extractor == NULL && regex_match_function.wants_sample(finder->regex);
}

static void
review(void *program, const SinkOutput *output)
{
	if (wants_sample(program))
		regex_match_function.review(((Extraction *) program)->finder->regex, output);
}

static RowList
list_of_row(void *program, Batch *batch, int row)
{
	static const uint32 unsure = ITEM_UNSURE;
	const Found *found = batch->results;
	RowOffsets own = found->rows[row];

	if (own.count == NOT_FOUND_YET)
		return (RowList){&unsure, 1};
	return (RowList){(const uint32 *) found->offsets.items + own.first, (int) own.count};
}

/* Values are cut unchecked, from offsets that may have come from a faulty card. */
static void
check_offsets(int groups, Span value, RowList offsets)
{
	uint32 width = offsets_per_match(groups);
	const uint32 *item = offsets.items;
	uint32 left = offsets.count;
	bool is_sound = true;

	for (uint32 done = 0; left >= width; left -= width)
	{
		is_sound &= (done <= item[0]) & (item[0] <= item[1]) & (item[1] <= value.length);
		done = item[1];
		item += 2;
		for (int group = 0; group < groups; group++, item += 2)
			is_sound &= (item[0] == UNSET) | ((item[0] <= item[1]) & (item[1] <= value.length));
	}
	if (!is_sound || left > 0)
		elog(ERROR, "the offsets of a row's matches make no sense");
}

static void
unload_from_gpu(void *program, Batch *batch, Span bytes)
{
	const SinkOutput *output = answers_check(&extraction_function, bytes, batch->rows);
	Arena arena = arena_in(CurrentMemoryContext);

	review(program, output);
	extract_unload(output, batch->rows, begin_results(batch), &arena);
	for (int row = 0; row < batch->rows; row++)
		if (((Found *) batch->results)->rows[row].count != NOT_FOUND_YET)
			check_offsets(((Extraction *) program)->finder->own.groups, batch->texts[0][row],
			              list_of_row(program, batch, row));
	finish_results(program, batch);
}

static bool
may_match(void *program, Summary *summary)
{
	return regex_match_function.may_match(((Extraction *) program)->finder->regex, summary);
}

/* The chosen group's offsets, or NULL. */
static const uint32 *
chosen_group(const Extraction *extraction, RowList offsets)
{
	if (offsets.count == 0 || extraction->group == NO_GROUP)
		return NULL;

	const uint32 *group = &offsets.items[(size_t) 2 * extraction->group];

	return group[0] != UNSET ? group : NULL;
}

static Datum
make_value(const Extraction *extraction, Span value, RowList offsets)
{
	int groups = extraction->finder->own.groups;
	const uint32 *group;

	switch (extraction->form)
	{
		case FORM_GROUPS:
			return groups_array(groups, value, offsets);
		case FORM_TEXT:
			group = chosen_group(extraction, offsets);
			return group != NULL ? text_between(value, group[0], group[1]) : (Datum) 0;
		case FORM_POSITION:
			group = chosen_group(extraction, offsets);
			return Int32GetDatum(
				group != NULL ? 1 + characters_between(value, 0, group[extraction->wants_end]) : 0);
		case FORM_COUNT:
			return Int32GetDatum(offsets.count / offsets_per_match(groups));
		case FORM_REPLACED:
			return replace_matches(groups, value, offsets, extraction->replacement);
		case FORM_PIECES:
			return array_of_pieces(value, split_pieces(groups, value, offsets));
		default:
			return row_set_create(extraction, value, offsets);
	}
}

static Datum
cut_text(void *program, Span value, RowList offsets)
{
	check_offsets(((Extraction *) program)->finder->own.groups, value, offsets);
	return make_value(program, value, offsets);
}

/* The server's matcher fails on a text that it cannot widen to four bytes a character. */
static bool
is_too_long_for_server(Span value)
{
	return !AllocSizeIsValid((value.length + 1) * sizeof(uint32));
}

static Datum
result(void *program, Batch *batch, int row)
{
	const Extraction *extraction = program;
	Span value = batch->texts[0][row];

	if (batch->verdicts[row] == VERDICT_UNSURE || is_too_long_for_server(value))
		return cut_text(program, value,
		                finder_fall_back(extraction->finder, value, extraction->wanted));
	return make_value(extraction, value, list_of_row(program, batch, row));
}

const BatchFunction extraction_function = {
	.family = FAMILY_EXTRACT,
	.yield = YIELD_LIST,
	.text_count = 1,
	.single_cost = 6,
	.batched_cost = 2,
	.batch_bytes = {[DEVICE_CPU] = (size_t) 96 * 1024, [DEVICE_GPU] = (size_t) 4 * 1024 * 1024},
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.unload_from_gpu = unload_from_gpu,
	.wants_sample = wants_sample,
	.may_match = may_match,
	.review = review,
	.list_of_row = list_of_row,
	.cut_text = cut_text,
	.result = result,
};
