/*
 * Changing a buffer's bytes at random would mostly spoil its layout, and be refused at once. So
 * most mutations unpack an input's last record, change one part, and pack it again.
 */
#include <stdlib.h>

#include "fuzz.h"
#include "request_input.h"

#define MOST_GROWTH 600

/* A program's counts and lists lie at its two ends, and only plain tables between them. */
#define PROGRAM_END 64

bool
take_record(Span *input, Record *record)
{
	if (input->length < sizeof(Heading))
		return false;
	memcpy(&record->heading, input->data, sizeof(Heading));

	size_t left = input->length - sizeof(Heading);
	size_t size = smaller(stowage_of(&record->heading.manifest).size, left);

	record->buffer = (Span){input->data + sizeof(Heading), size};
	*input = (Span){record->buffer.data + size, left - size};
	return true;
}

size_t
write_record(Heading heading, const Cargo *cargoes, int count, uint8_t *target, size_t room,
             const Host *host)
{
	if (!manifest_of(cargoes, count, &heading.manifest))
		return 0;

	size_t size = stowage_of(&heading.manifest).size;

	if (sizeof(Heading) + size > room)
		return 0;

	uint8_t *buffer = host_zeroed(host, size, 1);

	cargo_write(cargoes, &heading.manifest, buffer);
	memcpy(mempcpy(target, &heading, sizeof(Heading)), buffer, size);
	return sizeof(Heading) + size;
}

/* Only the first cargo. Returns false if the layout is spoilt. */
static bool
unpack(const Record *record, Cargo *cargo, const Host *host)
{
	const Manifest *manifest = &record->heading.manifest;
	const uint8_t *buffer = copy_of(record->buffer, host);
	Stowage stowage = stowage_of(manifest);

	if (stowage.size > record->buffer.length)
		return false;
	*cargo = (Cargo){{buffer + stowage.program[0], manifest->program_size[0]},
	                 .output_capacity = manifest->output_capacity[0]};
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		PackedColumn column = {buffer + stowage.text[c],
		                       (const uint32_t *) (buffer + stowage.ends[c]), manifest->rows[c],
		                       manifest->text_size[c]};
		Span *values = host_allocate(host, column.rows, sizeof(Span));

		if (!packed_is_valid(&column))
			return false;
		for (uint32_t row = 0; row < column.rows; row++)
			values[row] = (Span){column.text + packed_start(column.ends, row),
			                     packed_length(column.ends, row)};
		cargo->columns[c].values = values;
		cargo->columns[c].rows = column.rows;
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
mutate_value(Span *value, const Host *host)
{
	size_t most = value->length + MOST_GROWTH;
	uint8_t *bytes = memcpy(host_allocate(host, most, 1), value->data, value->length);

	*value = (Span){bytes,
	                below(2) ? below(value->length) : LLVMFuzzerMutate(bytes, value->length, most)};
}

static void
mutate_program(Span *program, const Host *host)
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
		mutate_value(program, host);
}

/* Some programs end with a byte or a word for each row. */
static void
drop_rows(Cargo *cargo)
{
	static const size_t row_bytes[] = {0, sizeof(uint8_t), sizeof(uint32_t)};
	size_t count = below(cargo->columns[0].rows);

	for (int c = 0; c < MAX_COLUMNS; c++)
		cargo->columns[c].rows -= count < cargo->columns[c].rows ? count : 0;
	cargo->program.length -= smaller(count * row_bytes[below(3)], cargo->program.length);
}

static void
mutate_cargo(Cargo *cargo, const Host *host)
{
	int c = cargo->columns[1].rows > 0 && below(2);
	size_t rows = cargo->columns[c].rows;
	size_t kind = below(12);

	if (kind < 5)
		mutate_program(&cargo->program, host);
	else if (kind == 5)
		cargo->output_capacity = below(2 * cargo->output_capacity + 64);
	else if (kind == 6)
		cargo->columns[c].rows = smaller(rows, below(2));
	else if (kind == 7 || rows == 0)
		drop_rows(cargo);
	else
		mutate_value((Span *) &cargo->columns[c].values[below(rows)], host);
}

/* Kernels go by the NULs after a row, which packing would put back. */
static void
spoil_padding(const Record *record)
{
	const Manifest *manifest = &record->heading.manifest;
	int c = manifest->rows[1] > 0 && below(2);
	size_t start = stowage_of(manifest).text[c];
	size_t end = smaller(start + manifest->text_size[c], record->buffer.length);
	uint8_t value = below(2);

	for (size_t last = (start + below(manifest->text_size[c])) | (PACKED_UNIT - 1); last < end;
	     last += PACKED_UNIT)
		((uint8_t *) record->buffer.data)[last] = value;
}

static size_t
repack(const Record *record, uint8_t *target, size_t room, const Host *host)
{
	Cargo cargoes[2];

	if (!unpack(record, &cargoes[0], host))
		return 0;
	cargoes[1] = cargoes[0];
	mutate_cargo(&cargoes[0], host);
	return write_record(record->heading, cargoes, below(16) == 0 ? 2 : 1, target, room, host);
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
	Host host = heap_host_create();
	size_t kind = below(16);
	size_t written = kind < 4 ? 0 : repack(&record, target, data + most - target, &host);

	heap_host_destroy(&host);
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
