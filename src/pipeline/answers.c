#include "compat.h"

#include "miscadmin.h"

#include "common/text.h"
#include "pipeline/answers.h"

/* Past so many items in one batch, further rows are left to be evaluated alone. */
#define MAX_LISTED_ITEMS (1 << 18)

Sink
sink_of_matches(void)
{
	return (Sink){SINK_ROWS, .bounds = {VERDICT_TRUE, INT32_MAX}};
}

static SinkOutput *
output_create(size_t room, uint32 rows, Bounds bounds)
{
	SinkOutput *output = MemoryContextAllocHuge(CurrentMemoryContext, sink_output_size(room));

	*output = (SinkOutput){.rows_done = rows, .bounds = bounds};
	return output;
}

static inline void
add_answer(SinkOutput *output, uint32 row, int32 number)
{
	answers_of(output)[output->listed++] = (Answer){row, number};
}

/* Most rows match nothing, so they are passed over eight at a time. */
static inline int
next_not_false(const Batch *batch, int row)
{
	while (row + 8 <= batch->rows && load_word(&batch->verdicts[row]) == 0)
		row += 8;
	while (row < batch->rows && batch->verdicts[row] == VERDICT_FALSE)
		row++;
	return row;
}

static SinkOutput *
reduce_verdicts(const Batch *batch, Sink sink)
{
	SinkOutput *output = output_create(batch->rows, batch->rows, sink.bounds);
	bool wants_false = is_within(sink.bounds, VERDICT_FALSE);

	for (int row = 0; (row = wants_false ? row : next_not_false(batch, row)) < batch->rows; row++)
	{
		Verdict verdict = batch->verdicts[row];

		if (verdict == VERDICT_UNSURE)
			add_answer(output, row, NUMBER_UNSURE);
		else if (sink.kind == SINK_COUNT)
			output->counted += is_within(sink.bounds, verdict);
		else if (is_within(sink.bounds, verdict))
			add_answer(output, row, verdict);
	}
	return output;
}

static SinkOutput *
reduce_lists(const BatchFunction *function, void *program, Batch *batch, Sink sink)
{
	size_t room = batch->rows;
	SinkOutput *output = output_create(room, batch->rows, sink.bounds);

	for (int row = 0; (row = next_not_false(batch, row)) < batch->rows; row++)
	{
		bool is_full = output->listed > MAX_LISTED_ITEMS;
		RowList list = is_full ? (RowList){0} : function->list_of_row(program, batch, row);
		size_t needed = output->listed + list.count + 1;

		if (needed > room)
			output = repalloc_huge(output, sink_output_size(room = 2 * needed));
		if (is_full)
			add_answer(output, row, NUMBER_UNSURE);
		for (int i = 0; i < list.count; i++)
			add_answer(output, row, (int32) list.items[i]);
	}
	return output;
}

SinkOutput *
answers_reduce(const BatchFunction *function, void *program, Batch *batch, Sink sink)
{
	if (function->yield == YIELD_VERDICT)
		return reduce_verdicts(batch, sink);
	if (function->yield == YIELD_LIST)
		return reduce_lists(function, program, batch, sink);

	SinkOutput *output = output_create(batch->rows, batch->rows, sink.bounds);

	sink_on_cpu(sink, batch->numbers, batch->rows, output);
	return output;
}

const SinkOutput *
answers_check(const BatchFunction *function, Span bytes, size_t rows)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	bool is_sound = bytes.length >= sizeof(SinkOutput) &&
	                bytes.length >= sink_output_size(output->listed) && output->rows_done <= rows &&
	                output->counted <= rows;

	for (uint32 i = 0, next = 0; is_sound && i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];

		is_sound = answer.row >= next && answer.row < rows &&
		           (function->yield != YIELD_VERDICT || answer.number < MIN_NUMBER ||
		            (uint32) answer.number <= VERDICT_NULL);
		next = answer.row + (function->yield != YIELD_LIST);
	}
	if (!is_sound)
		elog(ERROR, "the GPU's answers for %s make no sense", family_names[function->family]);
	return output;
}

const SinkOutput *
answers_complete(const BatchFunction *function, void *program, const SinkOutput *output, Sink sink,
                 Batch *skipped)
{
	if (skipped->rows == 0)
		return output;
	function->run_on_cpu(program, skipped);
	sink = (Sink){sink.kind == SINK_COUNT ? SINK_COUNT : SINK_ROWS, .bounds = output->bounds};

	const SinkOutput *rest = answers_reduce(function, program, skipped, sink);
	SinkOutput *whole =
		output_create((size_t) output->listed + rest->listed, output->rows_done, output->bounds);
	uint32 place = 0;
	uint32 next = 0;

	whole->counted = output->counted + rest->counted;
	for (uint32 i = 0; i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];

		if (answer.number != NUMBER_SKIPPED)
		{
			add_answer(whole, answer.row, answer.number);
			continue;
		}
		for (; next < rest->listed && answers_of(rest)[next].row == place; next++)
			add_answer(whole, answer.row, answers_of(rest)[next].number);
		place++;
	}
	return whole;
}

void
answers_scatter(const BatchFunction *function, const SinkOutput *output, Batch *batch)
{
	const Answer *end = answers_of(output) + output->listed;

	if (function->yield == YIELD_NUMBER)
	{
		batch->numbers = palloc(batch->rows * sizeof(int32));
		for (int row = 0; row < batch->rows; row++)
			batch->numbers[row] = NUMBER_SKIPPED;
		for (const Answer *answer = answers_of(output); answer < end; answer++)
			batch->numbers[answer->row] = answer->number;
		return;
	}
	batch->verdicts = palloc0(batch->rows);
	for (const Answer *answer = answers_of(output); answer < end; answer++)
		batch->verdicts[answer->row] =
			answer->number == NUMBER_UNSURE ? VERDICT_UNSURE : answer->number;
}
