/* Columns on the card, sent or resident, as kernels and launch plans see them. */
#include "device/cache.h"
#include "device/process/buffer.h"
#include "device/process/probe.h"
#include "tap.h"

#define PARTS 6
#define MAX_ROWS 150

/* The rows that the next job's column should have. */
static Span expected[PARTS * MAX_ROWS];
static size_t expected_count;
static bool notes_are_right;

static Span
random_value(const Arena *arena)
{
	size_t length = random_below(20) == 0 ? LONG_ROW_BYTES - 1 + random_below(3) : random_below(70);
	uint8_t *bytes = arena_allocate(arena, length, 1);
	uint32_t kind = random_below(4);

	for (size_t i = 0; i < length; i++)
		bytes[i] = 1 + random_below(kind == 0 ? 255 : 127);
	if (kind == 1 && length > 0)
		bytes[random_below(2) ? length - 1 : random_below(length)] = 0x80;
	return (Span){bytes, length};
}

static bool
has_right_notes(const GpuColumn *column)
{
	DeviceColumn on_host = {column->parts, column->device.part_count};
	const LongValue *value = column->long_rows;
	size_t longest = 0;
	size_t offset = 0;
	size_t byte = 0;

	for (uint32_t row = 0; row < expected_count; row++)
	{
		const ColumnPart *part = part_with_row(on_host, row);

		if (part->first_row == row)
		{
			offset = 0;
			byte = round_up(byte, PART_ALIGNMENT);
		}
		if (part->first_byte + offset != byte || part_with_byte(on_host, byte) != part)
			return false;
		if (expected[row].length > LONG_ROW_BYTES)
		{
			if (value == column->long_rows + column->long_count || value->row != row ||
			    value->offset != offset || value->length != expected[row].length)
				return false;
			value++;
		}
		longest = larger(longest, expected[row].length);
		offset += packed_size(&expected[row], 1);
		byte += packed_size(&expected[row], 1);
	}
	return value == column->long_rows + column->long_count && column->longest == longest &&
	       column->device.rows == expected_count && column->device.extent == byte &&
	       column->bytes == packed_size(expected, expected_count);
}

static bool
inspect(GpuJob *job)
{
	notes_are_right = has_right_notes(gpu_column(job, 0));
	return probe_family.step(job);
}

static bool
reads_as_expected(ColumnInput column, const Arena *arena)
{
	static const GpuFamily family = {"inspect", 0, inspect};
	JobInput input = {
		.columns = {column},
		.output_capacity = sink_output_size(expected_count),
		.sink = sink_of_all_rows(),
	};
	Span output = gpu_run(&family, &input, arena);
	bool right = output.length == input.output_capacity && notes_are_right;

	for (size_t row = 0; right && row < expected_count; row++)
	{
		Span value = expected[row];
		int32_t number = value.length > 0 ? (int32_t) value.length * 256 + value.data[0] : 0;
		uint8_t bits = 0;

		for (size_t i = 0; i < value.length; i++)
			bits |= value.data[i];
		right = answers_of((const SinkOutput *) output.data)[row].number ==
		        (bits < 0x80 ? number : -number);
	}
	return right;
}

static ColumnInput
random_column(size_t rows, const Arena *arena)
{
	Span *values = arena_allocate(arena, rows, sizeof(Span));

	for (size_t row = 0; row < rows; row++)
		values[row] = random_value(arena);
	return (ColumnInput){values, rows};
}

static void
expect_also(ColumnInput column)
{
	memcpy(expected + expected_count, column.values, column.rows * sizeof(Span));
	expected_count += column.rows;
}

static void
test_sent(size_t rows, const Arena *arena)
{
	ColumnInput column = random_column(rows, arena);
	ColumnWriter writer = {
		arena_allocate(arena, packed_size(column.values, rows), 1),
		arena_allocate(arena, rows, sizeof(uint32_t)),
	};

	expected_count = 0;
	expect_also(column);
	ok(reads_as_expected(column, arena), "%zu rows that were sent", rows);
	for (size_t row = 0; row < rows; row++)
		packed_append(&writer, column.values[row]);
	ok(reads_as_expected((ColumnInput){NULL, rows, &writer}, arena), "or already packed");
}

/* One part is never stored, and another is then asked for with the wrong number of rows. */
static void
test_resident(uint64_t version, const Arena *arena)
{
	CachedPart parts[PARTS];
	size_t absent = random_below(PARTS);
	size_t miscounted = (absent + 1 + random_below(PARTS - 1)) % PARTS;
	bool is_held_right = true;

	expected_count = 0;
	for (size_t i = 0; i < PARTS; i++)
	{
		JobInput input = {.columns = {random_column(1 + random_below(MAX_ROWS), arena)}};

		parts[i] = (CachedPart){{7, i, version}, input.columns[0].rows};
		input.columns[0].parts = &parts[i];
		input.columns[0].part_count = 1;
		if (i != absent)
			gpu_run(NULL, &input, arena);
		if (i != absent && i != miscounted)
			expect_also(input.columns[0]);
	}
	parts[miscounted].rows++;
	ok(reads_as_expected((ColumnInput){.parts = parts, .part_count = PARTS}, arena),
	   "%zu resident rows", expected_count);
	for (size_t i = 0; i < PARTS; i++)
		is_held_right &= (gpu_last_held[0][i] == 0) == (i == absent || i == miscounted);
	ok(is_held_right, "the backend learns which parts those were");
	ok(gpu_last_run.copied_bytes ==
	       (PARTS - 2) * sizeof(ColumnPart) + sink_output_size(expected_count),
	   "only the list of parts and the answer cross the bus");
}

static void
test_offered(const Arena *arena)
{
	ColumnInput column = random_column(MAX_ROWS, arena);
	CachedPart part = {{8}, MAX_ROWS};

	expected_count = 0;
	expect_also(column);
	reads_as_expected(column, arena);

	uint64_t copied_bytes = gpu_last_run.copied_bytes;

	column.parts = &part;
	column.part_count = 1;
	cache_empty_and_limit(0);
	ok(reads_as_expected(column, arena) && gpu_last_held[0][0] == 0,
	   "a job runs though the cache declines its column");
	cache_empty_and_limit(UINT64_MAX);
	ok(reads_as_expected(column, arena) && gpu_last_held[0][0] == cache_bytes() &&
	       cache_bytes() > 0 && gpu_last_run.copied_bytes == copied_bytes,
	   "keeping a column takes no second copy");

	column.rows = 0;
	ok(reads_as_expected(column, arena), "and the next job finds it");
	part.key.version++;
	ok(!reads_as_expected(column, arena) && gpu_last_run.error[0] == '\0' &&
	       gpu_last_run.output_size == 0 && cache_bytes() == 0,
	   "another version frees the old one, and its job ends with no output");
}

int
main(void)
{
	static const size_t sizes[] = {0, 1, 32, 33, PARTS * (size_t) MAX_ROWS};
	Arena arena = malloc_arena_create();

	open_gpu();
	buffers_limit_pinning(1 << 24);
	ok(probe_family.self_check(&arena), "the start-up self-check");
	for (int i = 0; i < 5; i++)
		test_sent(sizes[i], &arena);
	for (uint64_t version = 0; version < (is_quick() ? 1 : 4); version++)
		test_resident(version, &arena);
	test_offered(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
