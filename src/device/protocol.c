#include "device/protocol.h"

static size_t
reserve(BufferLayout *layout, size_t size)
{
	size_t offset = layout->size;

	layout->size += round_up(size, PACKED_UNIT);
	return offset;
}

BufferLayout
layout_of(const JobSizes *sizes)
{
	BufferLayout layout = {0};

	reserve(&layout, sizeof(JobOptions));
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		bool is_here = sizes->shared[c] == 0;

		layout.ends[c] = reserve(&layout, is_here ? sizes->rows[c] * sizeof(uint32_t) : 0);
		layout.text[c] = reserve(&layout, is_here ? sizes->text_size[c] : 0);
		layout.parts[c] = reserve(&layout, sizes->part_count[c] * sizeof(CachedPart));
		layout.held[c] = reserve(&layout, sizes->part_count[c] * sizeof(uint64_t));
	}
	for (int i = 0; i < MAX_PROGRAMS; i++)
	{
		layout.program[i] = reserve(&layout, sizes->program_size[i]);
		layout.output[i] = reserve(&layout, sizes->output_capacity[i]);
	}
	return layout;
}

bool
sizes_of(const JobInput *inputs, int count, JobSizes *sizes)
{
	size_t total = 0;

	*sizes = (JobSizes){.program_count = count};
	for (int i = 0; i < count; i++)
	{
		sizes->program_size[i] = (uint32_t) inputs[i].program.length;
		sizes->output_capacity[i] = (uint32_t) inputs[i].output_capacity;
		total += inputs[i].program.length + inputs[i].output_capacity;
	}
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		const ColumnInput *column = &inputs->columns[c];
		size_t rows = column->is_cached != NULL && *column->is_cached ? 0 : column->rows;

		if (rows > MAX_COLUMN_ROWS || column->part_count > MAX_PARTS)
			return false;

		size_t size = column->packed != NULL ? packed_start(column->packed->ends, (uint32_t) rows)
		                                     : packed_size(column->values, rows);

		sizes->rows[c] = (uint32_t) rows;
		sizes->text_size[c] = (uint32_t) size;
		sizes->part_count[c] = (uint32_t) column->part_count;
		total += size;
	}
	return total <= MAX_BUFFER_BYTES && layout_of(sizes).size <= MAX_BUFFER_BYTES;
}

static void
write_values(const ColumnInput *column, size_t size, uint8_t *text, uint32_t *ends)
{
	if (column->packed == NULL)
		packed_write(column->values, column->rows, text, ends);
	else
	{
		memcpy(text, column->packed->text, size);
		memcpy(ends, column->packed->ends, column->rows * sizeof(uint32_t));
	}
}

void
inputs_write(const JobInput *inputs, const JobSizes *sizes, uint8_t *buffer)
{
	BufferLayout layout = layout_of(sizes);
	JobOptions options = {.statement = inputs->statement, .insists = inputs->insists};

	for (uint32_t i = 0; i < sizes->program_count; i++)
	{
		options.sinks[i] = inputs[i].sink;
		if (inputs[i].program.length > 0)
			memcpy(buffer + layout.program[i], inputs[i].program.data, inputs[i].program.length);
	}
	memcpy(buffer, &options, sizeof(options));
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		const ColumnInput *column = &inputs->columns[c];

		if (sizes->rows[c] > 0 && sizes->shared[c] == 0)
			write_values(column, sizes->text_size[c], buffer + layout.text[c],
			             (uint32_t *) (buffer + layout.ends[c]));
		if (column->part_count > 0)
			memcpy(buffer + layout.parts[c], column->parts,
			       column->part_count * sizeof(CachedPart));
	}
}

bool
inputs_note_held(const JobInput *inputs, const JobSizes *sizes, const uint8_t *buffer)
{
	BufferLayout layout = layout_of(sizes);
	bool is_lacking = false;

	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		const ColumnInput *column = &inputs->columns[c];

		if (column->is_cached == NULL || column->part_count == 0)
			continue;

		/* An offer is also declined while another job's copy is on its way, which proves nothing.
		 */
		if (*(const uint64_t *) (buffer + layout.held[c]) > 0)
			*column->is_cached = true;
		else
			is_lacking |= sizes->rows[c] < column->rows;
	}

	/* All go again, or two tables could take turns to evict each other. */
	for (int c = 0; c < MAX_COLUMNS && is_lacking; c++)
		if (inputs->columns[c].is_cached != NULL)
			*inputs->columns[c].is_cached = false;
	return is_lacking;
}
