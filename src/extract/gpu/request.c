#include "extract/gpu/request.h"

Span
extract_program(const Extractor *extractor, Wanted wanted, bool reads_any_byte, const Arena *arena)
{
	size_t size = extractor_size(extractor->cut_count, extractor->table_size);
	ExtractOptions *options = arena_allocate(arena, sizeof(ExtractOptions) + size, 1);

	*options = (ExtractOptions){PROGRAM_EXTRACTS, reads_any_byte, wanted};
	memcpy(options + 1, extractor, size);
	return (Span){(const uint8_t *) options, sizeof(ExtractOptions) + size};
}

void
extract_unload(const SinkOutput *output, size_t rows, Found *found, const Arena *arena)
{
	const Answer *answers = answers_of(output);
	uint32_t listed = output->listed;
	uint32_t *offsets = dynarray_reserve(&found->offsets, listed, sizeof(uint32_t), arena);

	found->offsets.count = listed;
	for (uint32_t i = 0; i < listed;)
	{
		uint32_t row = answers[i].row;
		uint32_t first = i;
		uint32_t all = 0;

		for (; i < listed && answers[i].row == row; i++)
			all |= offsets[i] = (uint32_t) answers[i].number;
		found->rows[row] = (RowOffsets){first, all > UNSET ? NOT_FOUND_YET : i - first};
	}
	for (size_t row = output->rows_done; row < rows; row++)
		found->rows[row].count = NOT_FOUND_YET;
}
