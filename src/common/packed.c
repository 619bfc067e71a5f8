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
	ColumnWriter column = {text, ends};

	for (size_t row = 0; row < rows; row++)
		packed_append(&column, values[row]);
}
