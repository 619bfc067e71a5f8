#include "common/radix_select.h"

static Bounds
narrow(Sink sink, const int32_t *numbers, size_t rows)
{
	Selection selection = {0, 0};

	for (int shift = first_shift(sink, rows); shift >= 0; shift -= DIGIT_BITS)
	{
		uint32_t counts[DIGITS] = {0};
		uint32_t digit;

		for (size_t row = 0; row < rows; row++)
			if ((digit = digit_of(sink, selection, shift, numbers[row])) < DIGITS)
				counts[digit]++;
		for (digit = 0; digit < DIGITS && selection.better + counts[digit] < sink.k; digit++)
			selection.better += counts[digit];
		if (digit == DIGITS)
			break;
		selection.key += digit << shift;
		if (shift == 0)
			return bounds_up_to(sink, selection.key);
	}
	return sink.bounds;
}

void
sink_on_cpu(Sink sink, const int32_t *numbers, size_t rows, SinkOutput *output)
{
	Bounds bounds = narrow(sink, numbers, rows);
	Answer *answers = answers_of(output);
	uint32_t listed = 0;
	uint32_t within = 0;

	/* Every row is written, and kept by moving on, so there is no branch to mispredict. */
	for (size_t row = 0; row < rows; row++)
	{
		int32_t number = numbers[row];

		answers[listed] = (Answer){(uint32_t) row, number};
		listed += is_listed(sink.kind, bounds, number);
		within += is_candidate(bounds, number);
	}
	*output = (SinkOutput){listed, (uint32_t) rows, bounds, sink.kind == SINK_COUNT ? within : 0};
}
