/*
 * Changing a buffer's bytes at random would mostly spoil its layout, and be refused at once. So
 * most mutations unpack an input's last record, change one part, and pack it again.
 */
#include <stdlib.h>

#include "fuzz.h"
#include "request_input.h"

#define MAX_GROWTH 600

/* A program's counts and lists lie at its two ends, and only plain tables between them. */
#define PROGRAM_END 64

bool
take_record(Span *input, Record *record)
{
	if (input->length < sizeof(Heading))
		return false;
	memcpy(&record->heading, input->data, sizeof(Heading));

	size_t left = input->length - sizeof(Heading);
	size_t size = smaller(layout_of(&record->heading.sizes).size, left);

	record->buffer = (Span){input->data + sizeof(Heading), size};
	*input = (Span){record->buffer.data + size, left - size};
	return true;
}

size_t
write_record(Heading heading, const JobInput *inputs, int count, uint8_t *target, size_t room,
             const Arena *arena)
{
	if (!sizes_of(inputs, count, &heading.sizes))
		return 0;

	size_t size = layout_of(&heading.sizes).size;

	if (sizeof(Heading) + size > room)
		return 0;

	uint8_t *buffer = arena_zeroed(arena, size, 1);

	inputs_write(inputs, &heading.sizes, buffer);
	memcpy(mempcpy(target, &heading, sizeof(Heading)), buffer, size);
	return sizeof(Heading) + size;
}

/* Only the first input. Returns false if the layout is spoilt. */
static bool
unpack(const Record *record, JobInput *input, const Arena *arena)
{
	const JobSizes *sizes = &record->heading.sizes;
	const uint8_t *buffer = copy_of(record->buffer, arena);
	BufferLayout layout = layout_of(sizes);

	if (layout.size > record->buffer.length)
		return false;
	*input = (JobInput){{buffer + layout.program[0], sizes->program_size[0]},
	                    .output_capacity = sizes->output_capacity[0]};
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		PackedColumn column = {buffer + layout.text[c],
		                       (const uint32_t *) (buffer + layout.ends[c]), sizes->rows[c],
		                       sizes->text_size[c]};
		Span *values = arena_allocate(arena, column.rows, sizeof(Span));

		if (!packed_is_valid(&column))
			return false;
		for (uint32_t row = 0; row < column.rows; row++)
			values[row] = (Span){column.text + packed_start(column.ends, row),
			                     packed_length(column.ends, row)};
		input->columns[c].values = values;
		input->columns[c].rows = column.rows;
	}
	return true;
}

static size_t
below(size_t limit)
{
	return limit == 0 ? 0 : random() % limit;
}

static void
mutate_in_place(uint8_t *bytes, size_t size)
{
	static const int32_t extremes[] = {0, 1, 2, -1, 255, 256, INT16_MAX, INT32_MAX, INT32_MIN};

	if (size >= sizeof(int32_t) && below(2))
		memcpy(bytes + below(size / sizeof(int32_t)) * sizeof(int32_t),
		       &extremes[below(sizeof(extremes) / sizeof(int32_t))], sizeof(int32_t));
	else if (size > 0)
		LLVMFuzzerMutate(bytes, size, size);
}

static void
mutate_value(Span *value, const Arena *arena)
{
	size_t most = value->length + MAX_GROWTH;
	uint8_t *bytes = memcpy(arena_allocate(arena, most, 1), value->data, value->length);

	*value = (Span){bytes,
	                below(2) ? below(value->length) : LLVMFuzzerMutate(bytes, value->length, most)};
}

static void
mutate_program(Span *program, const Arena *arena)
{
	uint8_t *bytes = (uint8_t *) program->data;
	size_t size = smaller(program->length, PROGRAM_END);
	size_t kind = below(6);

	if (kind < 3)
		mutate_in_place(bytes, size);
	else if (kind == 3)
		mutate_in_place(bytes + program->length - size, size);
	else if (kind == 4)
		mutate_in_place(bytes, program->length);
	else
		mutate_value(program, arena);
}

/* Some programs end with a byte or a word for each row. */
static void
drop_rows(JobInput *input)
{
	static const size_t row_bytes[] = {0, sizeof(uint8_t), sizeof(uint32_t)};
	size_t count = below(input->columns[0].rows);

	for (int c = 0; c < MAX_COLUMNS; c++)
		input->columns[c].rows -= count < input->columns[c].rows ? count : 0;
	input->program.length -= smaller(count * row_bytes[below(3)], input->program.length);
}

static void
mutate_input(JobInput *input, const Arena *arena)
{
	int c = input->columns[1].rows > 0 && below(2);
	size_t rows = input->columns[c].rows;
	size_t kind = below(12);

	if (kind < 5)
		mutate_program(&input->program, arena);
	else if (kind == 5)
		input->output_capacity = below(2 * input->output_capacity + 64);
	else if (kind == 6)
		input->columns[c].rows = smaller(rows, below(2));
	else if (kind == 7 || rows == 0)
		drop_rows(input);
	else
		mutate_value((Span *) &input->columns[c].values[below(rows)], arena);
}

/* Kernels go by the NULs after a row, which packing would put back. */
static void
spoil_padding(const Record *record)
{
	const JobSizes *sizes = &record->heading.sizes;
	int c = sizes->rows[1] > 0 && below(2);
	size_t start = layout_of(sizes).text[c];
	size_t end = smaller(start + sizes->text_size[c], record->buffer.length);
	uint8_t value = below(2);

	for (size_t last = (start + below(sizes->text_size[c])) | (PACKED_UNIT - 1); last < end;
	     last += PACKED_UNIT)
		((uint8_t *) record->buffer.data)[last] = value;
}

static size_t
repack(const Record *record, uint8_t *target, size_t room, const Arena *arena)
{
	JobInput inputs[2];

	if (!unpack(record, &inputs[0], arena))
		return 0;
	inputs[1] = inputs[0];
	mutate_input(&inputs[0], arena);
	return write_record(record->heading, inputs, below(16) == 0 ? 2 : 1, target, room, arena);
}

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	Span input = {data, size};
	Record record;
	uint8_t *last = NULL;

	srandom(seed);
	while (take_record(&input, &record))
		last = (uint8_t *) record.buffer.data - sizeof(Heading);
	if (last == NULL)
		return LLVMFuzzerMutate(data, size, most);

	/* Now and then the changed record follows the old, and so meets whatever that one has kept. */
	uint8_t *target = below(16) == 0 ? (uint8_t *) input.data : last;
	Arena arena = malloc_arena_create();
	size_t kind = below(16);
	size_t written = kind < 4 ? 0 : repack(&record, target, data + most - target, &arena);

	malloc_arena_destroy(&arena);
	if (written > 0)
		return target + written - data;
	if (kind == 0)
		last[below(offsetof(Heading, unused))] = below(16);
	else if (kind == 1)
		mutate_in_place(last, sizeof(Heading));
	else if (kind == 2)
		mutate_in_place(last + sizeof(Heading), record.buffer.length);
	else
		spoil_padding(&record);
	return size;
}
