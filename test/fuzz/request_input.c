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

static Span
take(Span *input, size_t size)
{
	Span taken = {input->data, smaller(size, input->length)};

	*input = (Span){taken.data + taken.length, input->length - taken.length};
	return taken;
}

bool
take_record(Span *input, Record *record)
{
	if (input->length < sizeof(Heading))
		return false;
	memcpy(&record->heading, take(input, sizeof(Heading)).data, sizeof(Heading));
	record->buffer = take(input, layout_of(&record->heading.sizes).size);
	record->shared = take(input, record->heading.shared_size);
	return true;
}

size_t
write_record(Heading heading, const JobInput *inputs, int count, uint8_t *target, size_t room,
             const Arena *arena)
{
	JobSizes *sizes = &heading.sizes;
	int c = sizes->shared[0] == 0;
	bool shares = sizes->shared[c] > 0;

	if (!sizes_of(inputs, count, sizes))
		return 0;
	sizes->shared[c] = shares;
	sizes->shared_ends[c] = sizes->text_size[c];
	heading.shared_size = shares ? sizes->text_size[c] + sizes->rows[c] * sizeof(uint32_t) : 0;

	size_t size = layout_of(sizes).size;
	size_t total = size + heading.shared_size;

	if (sizeof(Heading) + total > room)
		return 0;

	uint8_t *buffer = arena_zeroed(arena, total, 1);

	inputs_write(inputs, sizes, buffer);
	if (shares)
		packed_write(inputs->columns[c].values, sizes->rows[c], buffer + size,
		             (uint32_t *) (buffer + size + sizes->text_size[c]));
	memcpy(mempcpy(target, &heading, sizeof(Heading)), buffer, total);
	return sizeof(Heading) + total;
}

/* Returns false if the column lies outside the record. */
static bool
copy_column(const Record *record, int c, PackedColumn *column, const Arena *arena)
{
	const JobSizes *sizes = &record->heading.sizes;
	bool is_shared = sizes->shared[c] > 0;
	Span source = is_shared ? record->shared : record->buffer;
	size_t text = is_shared ? 0 : layout_of(sizes).text[c];
	size_t ends = is_shared ? sizes->shared_ends[c] : layout_of(sizes).ends[c];

	if (text + sizes->text_size[c] > source.length ||
	    ends + sizes->rows[c] * sizeof(uint32_t) > source.length)
		return false;
	*column =
		(PackedColumn){arena_copy(arena, source.data + text, sizes->text_size[c], 1),
	                   arena_copy(arena, source.data + ends, sizes->rows[c], sizeof(uint32_t)),
	                   sizes->rows[c], sizes->text_size[c]};
	return true;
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

	const JobOptions *options = (const JobOptions *) buffer;

	*input = (JobInput){
		.program = {buffer + layout.program[0], sizes->program_size[0]},
		.output_capacity = sizes->output_capacity[0],
		.sink = options->sinks[0],
		.statement = options->statement,
		.insists = options->insists != 0,
	};
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		PackedColumn column;

		if (!copy_column(record, c, &column, arena))
			return false;

		Span *values = arena_allocate(arena, column.rows, sizeof(Span));

		for (uint32_t row = 0; row < column.rows; row++)
		{
			uint32_t start = packed_start(column.ends, row);

			if (column.ends[row] < start || column.ends[row] >= column.size)
				return false;
			values[row] = (Span){column.text + start, column.ends[row] - start};
		}
		input->columns[c] = (ColumnInput){
			.values = values,
			.rows = column.rows,
			.parts = (const CachedPart *) (buffer + layout.parts[c]),
			.part_count = sizes->part_count[c],
		};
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

/* Offers the column to the cache, or reads what was offered, some number of times over. */
static void
mutate_parts(ColumnInput *column, const Arena *arena)
{
	bool reads = column->part_count > 0;
	size_t count = reads ? 1 + below(3) : 1;
	CachedPart *parts = arena_allocate(arena, count, sizeof(CachedPart));

	for (size_t i = 0; i < count; i++)
		parts[i] = reads ? column->parts[0] : (CachedPart){{below(2), below(2)}, column->rows};
	if (below(4) == 0)
		mutate_in_place((uint8_t *) parts, count * sizeof(CachedPart));
	column->rows = reads ? 0 : column->rows;
	column->parts = parts;
	column->part_count = count;
}

static void
mutate_input(JobInput *input, const Arena *arena)
{
	int c = input->columns[1].rows > 0 && below(2);
	size_t rows = input->columns[c].rows;
	size_t kind = below(16);

	if (kind >= 14)
		mutate_parts(&input->columns[c], arena);
	else if (kind == 13)
		mutate_in_place((uint8_t *) &input->sink, sizeof(Sink));
	else if (kind == 12)
		input->sink = (Sink){below(SINK_KINDS), below(4), input->sink.bounds};
	else if (kind < 5)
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
	Span buffer = sizes->shared[c] > 0 ? record->shared : record->buffer;
	size_t start = sizes->shared[c] > 0 ? 0 : layout_of(sizes).text[c];
	size_t end = smaller(start + sizes->text_size[c], buffer.length);
	uint8_t value = below(2);

	for (size_t last = (start + below(sizes->text_size[c])) | (PACKED_UNIT - 1); last < end;
	     last += PACKED_UNIT)
		((uint8_t *) buffer.data)[last] = value;
}

static size_t
repack(const Record *record, uint8_t *target, size_t room, const Arena *arena)
{
	Heading heading = record->heading;
	JobInput inputs[2];

	if (!unpack(record, &inputs[0], arena))
		return 0;
	inputs[1] = inputs[0];
	mutate_input(&inputs[0], arena);
	if (below(8) == 0)
		heading.sizes.shared[below(MAX_COLUMNS)] = below(2);
	return write_record(heading, inputs, below(16) == 0 ? 2 : 1, target, room, arena);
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
	const uint32_t *part_count = record.heading.sizes.part_count;
	bool follows = below(part_count[0] > 0 || part_count[1] > 0 ? 2 : 16) == 0;
	uint8_t *target = follows ? (uint8_t *) input.data : last;
	Arena arena = malloc_arena_create();
	size_t kind = below(16);
	size_t written = kind < 4 ? 0 : repack(&record, target, data + most - target, &arena);

	malloc_arena_destroy(&arena);
	if (written > 0)
		return target + written - data;
	if (kind == 0)
		last[below(offsetof(Heading, shared_size))] = below(16);
	else if (kind == 1)
		mutate_in_place(last, sizeof(Heading));
	else if (kind == 2)
		mutate_in_place(last + sizeof(Heading), record.buffer.length);
	else
		spoil_padding(&record);
	return size;
}
