#include <stdlib.h>

#include "sink_samples.h"
#include "tap.h"

/* Within 2 to the power of `bits` above the base, wrapping round. */
static int32_t
random_number(uint32_t base, uint32_t bits)
{
	static const int32_t extremes[] = {NUMBER_UNSURE, NUMBER_SKIPPED, MIN_NUMBER, -1, 0, INT32_MAX};
	uint64_t any = random_below(1 << 16) << 16 | random_below(1 << 16);

	if (random_below(40) == 0)
		return extremes[random_below(6)];
	return (int32_t) (base + (uint32_t) (any >> (32 - bits)));
}

SinkCase
random_sink_case(size_t rows, const Arena *arena)
{
	int32_t *numbers = arena_allocate(arena, rows, sizeof(int32_t));
	uint32_t base = (uint32_t) random_number(0, 32);
	uint32_t bits = random_below(33);
	Sink sink = {random_below(SINK_KINDS), random_below(random_below(2) ? 12 : rows + 3)};
	int32_t a = random_number(base, bits);
	int32_t b = random_number(base, bits);
	bool is_ordered = a <= b || random_below(10) == 0;

	for (size_t row = 0; row < rows; row++)
		numbers[row] = random_number(base, bits);
	sink.bounds = is_ordered ? (Bounds){a, b} : (Bounds){b, a};
	if (random_below(2))
		sink.bounds.low = random_below(2) ? INT32_MIN : MIN_NUMBER;
	if (random_below(2))
		sink.bounds.high = INT32_MAX;
	return (SinkCase){sink, numbers, rows, rows};
}

static int
ascending(const void *a, const void *b)
{
	return (*(const int32_t *) a > *(const int32_t *) b) -
	       (*(const int32_t *) a < *(const int32_t *) b);
}

static bool
is_sentinel(int32_t number)
{
	return number == NUMBER_UNSURE || number == NUMBER_SKIPPED;
}

bool
is_sink_output(const SinkCase *sample, Span output, const Arena *arena)
{
	Sink sink = sample->sink;
	int32_t *sorted = arena_allocate(arena, sample->rows, sizeof(int32_t));
	SinkOutput *expected = arena_zeroed(arena, sink_output_size(sample->room), 1);
	size_t count = 0;
	size_t row;

	for (row = 0; row < sample->rows; row++)
		if (!is_sentinel(sample->numbers[row]) && is_within(sink.bounds, sample->numbers[row]))
			sorted[count++] = sample->numbers[row];
	qsort(sorted, count, sizeof(int32_t), ascending);
	if (sink.kind == SINK_LOWEST && sink.k >= 1 && sink.k <= count)
		sink.bounds.high = sorted[sink.k - 1];
	if (sink.kind == SINK_HIGHEST && sink.k >= 1 && sink.k <= count)
		sink.bounds.low = sorted[count - sink.k];

	for (row = 0; row < sample->rows; row++)
	{
		int32_t number = sample->numbers[row];

		if (!is_sentinel(number) && (sink.kind == SINK_COUNT || !is_within(sink.bounds, number)))
			continue;
		if (expected->listed == sample->room)
			break;
		answers_of(expected)[expected->listed++] = (Answer){(uint32_t) row, number};
	}
	expected->rows_done = (uint32_t) row;
	expected->bounds = sink.bounds;
	expected->counted = sink.kind == SINK_COUNT ? count : 0;
	return output.length == sink_output_size(expected->listed) &&
	       memcmp(output.data, expected, output.length) == 0;
}
