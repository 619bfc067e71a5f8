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

	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		layout.ends[c] = reserve(&layout, sizes->rows[c] * sizeof(uint32_t));
		layout.text[c] = reserve(&layout, sizes->text_size[c]);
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
		size_t size = packed_size(inputs->columns[c].values, inputs->columns[c].rows);

		sizes->rows[c] = (uint32_t) inputs->columns[c].rows;
		sizes->text_size[c] = (uint32_t) size;
		total += size;
	}
	return total <= MAX_BUFFER_BYTES && layout_of(sizes).size <= MAX_BUFFER_BYTES;
}

void
inputs_write(const JobInput *inputs, const JobSizes *sizes, uint8_t *buffer)
{
	BufferLayout layout = layout_of(sizes);

	for (uint32_t i = 0; i < sizes->program_count; i++)
		if (inputs[i].program.length > 0)
			memcpy(buffer + layout.program[i], inputs[i].program.data, inputs[i].program.length);
	for (int c = 0; c < MAX_COLUMNS; c++)
		packed_write(inputs->columns[c].values, inputs->columns[c].rows, buffer + layout.text[c],
		             (uint32_t *) (buffer + layout.ends[c]));
}
