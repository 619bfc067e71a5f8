#include <string.h>

#include "common/packed.h"

size_t
packed_size(const Span *values, size_t rows)
{
	size_t size = 0;

	for (size_t row = 0; row < rows; row++)
		size += round_up(values[row].length + 1, PACKED_UNIT);
	return size;
}

void
packed_write(const Span *values, size_t rows, uint8_t *text, uint32_t *ends)
{
	size_t start = 0;

	for (size_t row = 0; row < rows; row++)
	{
		size_t end = start + values[row].length;
		size_t next = round_up(end + 1, PACKED_UNIT);

		/* Clearing the whole last unit first is one store, whatever the padding's length. */
		memset(text + next - PACKED_UNIT, 0, PACKED_UNIT);
		memcpy(text + start, values[row].data, values[row].length);
		ends[row] = (uint32_t) end;
		start = next;
	}
}

/* Whether the rows are in order and fill the text exactly. */
bool
packed_is_valid(const PackedColumn *column)
{
	size_t start = 0;

	for (uint32_t row = 0; row < column->rows; row++)
	{
		if (column->ends[row] < start)
			return false;
		start = round_up((size_t) column->ends[row] + 1, PACKED_UNIT);
	}
	return start == column->size;
}
