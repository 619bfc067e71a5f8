#include "device/process/probe.h"
#include "device/launch.h"

/* More than one block's, and enough to spread over all three digits. */
#define CHECK_NUMBERS (SINK_BLOCK_ROWS + 100)

static bool
step(GpuJob *job)
{
	if (job->program.length > 0)
	{
		gpu_sink(job, gpu_upload(job, job->program.data, job->program.length),
		         (uint32_t) (job->program.length / sizeof(int32_t)));
		return true;
	}

	DeviceColumn column = gpu_column(job, 0)->device;
	ProbeLaunch launch = {column, gpu_allocate(job, column.rows * sizeof(int32_t))};

	gpu_launch(job, "column_probe",
	           (GpuGrid){divide_up(column.rows, COLUMN_THREADS), COLUMN_THREADS, 0}, &launch);
	gpu_sink(job, launch.numbers, column.rows);
	return true;
}

static bool
gives(JobInput input, const int32_t *numbers, size_t rows, const Arena *arena)
{
	SinkOutput *expected = arena_allocate(arena, sink_output_size(rows), 1);

	input.output_capacity = sink_output_size(rows);
	sink_on_cpu(input.sink, numbers, rows, expected);

	Span output = gpu_run(&probe_family, &input, arena);

	return output.length == sink_output_size(expected->listed) &&
	       memcmp(output.data, expected, output.length) == 0;
}

static bool
check_sinks(const Arena *arena)
{
	int32_t *numbers = arena_allocate(arena, CHECK_NUMBERS, sizeof(int32_t));
	JobInput input = {{(const uint8_t *) numbers, CHECK_NUMBERS * sizeof(int32_t)}};

	for (uint32_t row = 0; row < CHECK_NUMBERS; row++)
		numbers[row] = row % 1000 == 7 ? NUMBER_UNSURE : (int32_t) (row % 5000 * 2654435761u);
	for (uint32_t kind = 0; kind < SINK_KINDS; kind++)
	{
		input.sink = (Sink){kind, 100, {-2000000000, 1000000000}};
		if (!gives(input, numbers, CHECK_NUMBERS, arena))
			return false;
	}
	return true;
}

/* Sends two parts, and then reads them from the cache as one column. */
static bool
check_columns(const Arena *arena)
{
	static const char *const texts[] = {"plain", "", "sixteen bytes on \xC3\xA9", "\xC3\xA9", "z"};
	static const int32_t numbers[] = {5 * 256 + 'p', 0, -(19 * 256 + 's'), -(2 * 256 + 0xC3),
	                                  256 + 'z'};
	static const CachedPart parts[] = {{{1, 0, 0}, 3}, {{1, 1, 0}, 2}};
	JobInput input = {.sink = sink_of_all_rows()};
	Span values[5];

	for (int row = 0; row < 5; row++)
		values[row] = (Span){(const uint8_t *) texts[row], strlen(texts[row])};
	for (size_t i = 0, first = 0; i < 2; first += parts[i++].rows)
	{
		input.columns[0] = (ColumnInput){values + first, parts[i].rows, NULL, &parts[i], 1};
		if (!gives(input, numbers + first, parts[i].rows, arena))
			return false;
	}
	input.columns[0] = (ColumnInput){.parts = parts, .part_count = 2};
	return gives(input, numbers, 5, arena);
}

static bool
self_check(const Arena *arena)
{
	return check_sinks(arena) && check_columns(arena);
}

const GpuFamily probe_family = {"probe", 0, step, self_check};
