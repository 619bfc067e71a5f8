/* Brings a job's columns to the card, from its buffer or from the cache. */
#include "device/cache.h"
#include "device/launch.h"
#include "device/process/job.h"

/* A part's text starts on a line of the GPU's cache. */
#define TEXT_ALIGNMENT 128

typedef struct JobColumn
{
	Part sent;    /* if values came */
	Part **parts; /* that, or the cache's */
	uint32_t part_count;

	bool is_on_card;
	GpuColumn view;
	uint64_t note;
} JobColumn;

static size_t
bitmap_size(uint32_t rows)
{
	return divide_up(rows, 32) * sizeof(uint32_t);
}

/* A part's memory holds its bitmap, its ends, and then its text. */
static size_t
text_offset(uint32_t rows)
{
	return round_up(bitmap_size(rows) + rows * sizeof(uint32_t), TEXT_ALIGNMENT);
}

/* The host's one pass over a column. Returns whether its rows are in order and fill the text. */
static bool
survey(const PackedColumn *column, Part *part, const Arena *arena)
{
	LongValue *long_rows = arena_allocate(arena, column->size / LONG_ROW_BYTES, sizeof(LongValue));
	uint32_t long_count = 0;
	uint32_t longest = 0;
	size_t start = 0;

	for (uint32_t row = 0; row < column->rows; row++)
	{
		uint32_t end = column->ends[row];
		uint32_t length = end - (uint32_t) start;

		if (end < start || end >= column->size)
			return false;
		if (length > LONG_ROW_BYTES)
			long_rows[long_count++] = (LongValue){row, (uint32_t) start, length};
		longest = (uint32_t) larger(longest, length);
		start = (size_t) (end | (PACKED_UNIT - 1)) + 1;
	}
	*part = (Part){
		.packed = {.rows = column->rows, .size = column->size},
		.bytes = text_offset(column->rows) + column->size,
		.longest = longest,
		.long_count = long_count,
		.long_rows = long_rows,
	};
	return start == column->size;
}

/* The cache has allocated the memory of a part that it keeps. */
static void
lay_out(GpuJob *job, Part *part)
{
	uint8_t *memory = part->memory != NULL ? part->memory : gpu_allocate(job, part->bytes);

	if (memory == NULL)
		return;
	part->memory = memory;
	part->non_ascii = (uint32_t *) memory;
	part->packed.ends = (const uint32_t *) (memory + bitmap_size(part->packed.rows));
	part->packed.text = memory + text_offset(part->packed.rows);
}

static void
upload(GpuJob *job, const PackedColumn *values, const Part *part)
{
	NonAsciiLaunch launch = {part->packed, part->non_ascii};
	size_t blocks = divide_up(values->size / PACKED_UNIT, (size_t) COLUMN_BLOCK_UNITS);

	gpu_copy_in(job, (void *) part->packed.ends, values->ends, values->rows * sizeof(uint32_t));
	gpu_copy_in(job, (void *) part->packed.text, values->text, values->size);
	gpu_fill(job, part->non_ascii, 0, bitmap_size(values->rows));
	gpu_launch(job, "column_non_ascii", (GpuGrid){blocks, COLUMN_THREADS, 0}, &launch);
}

/* Numbers the rows and bytes across the parts. */
static void
describe(GpuJob *job, JobColumn *column)
{
	GpuColumn *view = &column->view;
	ColumnPart *parts = arena_zeroed(&job->arena, column->part_count, sizeof(ColumnPart));
	size_t long_count = 0;

	for (uint32_t i = 0; i < column->part_count; i++)
		long_count += column->parts[i]->long_count;

	LongValue *long_rows = arena_allocate(&job->arena, long_count, sizeof(LongValue));

	*view = (GpuColumn){.parts = parts, .long_rows = long_rows};
	for (uint32_t i = 0; i < column->part_count; i++)
	{
		const Part *part = column->parts[i];

		parts[i].packed = part->packed;
		parts[i].non_ascii = part->non_ascii;
		parts[i].first_byte = round_up(view->device.extent, PART_ALIGNMENT);
		parts[i].first_row = view->device.rows;
		for (uint32_t j = 0; j < part->long_count; j++)
		{
			long_rows[view->long_count] = part->long_rows[j];
			long_rows[view->long_count++].row += parts[i].first_row;
		}
		view->device.rows += part->packed.rows;
		view->device.extent = parts[i].first_byte + part->packed.size;
		view->bytes += part->packed.size;
		view->longest = (uint32_t) larger(view->longest, part->longest);
	}
	view->note = column->part_count == 1 ? &column->parts[0]->note : &column->note;
	view->device.part_count = column->part_count;
	if (column->part_count > 0)
		view->device.parts = gpu_upload(job, parts, column->part_count * sizeof(ColumnPart));
}

const GpuColumn *
gpu_column(GpuJob *job, int c)
{
	JobColumn *column = &job->progress->columns[c];
	const PackedColumn *values = &job->columns[c];

	if (column->is_on_card)
		return &column->view;
	column->is_on_card = true;
	if (values->rows > 0)
		lay_out(job, column->parts[0]);
	describe(job, column);
	if (values->rows > 0)
		upload(job, values, column->parts[0]);
	return &column->view;
}

static CachedPart
wanted_part(const JobProgress *progress, int c, uint32_t i)
{
	return ((const CachedPart *) (progress->buffer->memory + progress->layout.parts[c]))[i];
}

static uint64_t *
held_of(const JobProgress *progress, int c)
{
	return (uint64_t *) (progress->buffer->memory + progress->layout.held[c]);
}

/* Returns false if the cache has none of the parts. */
static bool
look_up(GpuJob *job, int c)
{
	const JobProgress *progress = job->progress;
	JobColumn *column = &progress->columns[c];
	uint64_t rows = 0;

	for (uint32_t i = 0; i < progress->sizes.part_count[c]; i++)
	{
		Part *part = cache_find(job, wanted_part(progress, c, i), progress->options.statement);

		if (part == NULL)
			continue;
		held_of(progress, c)[i] = part->bytes;
		column->parts[column->part_count++] = part;
		rows += part->packed.rows;
	}
	if (rows > MAX_COLUMN_ROWS)
		gpu_reject(job, "malformed column");
	return column->part_count > 0;
}

/* The job runs on the values that it sent, which its family can check, even if the cache has them.
 */
static void
offer(GpuJob *job, int c)
{
	const JobProgress *progress = job->progress;
	JobColumn *column = &progress->columns[c];
	CachedPart wanted = {wanted_part(progress, c, 0).key, job->columns[c].rows};
	Part *part = cache_find(job, wanted, progress->options.statement);

	if (part == NULL &&
	    (part = cache_add(job, wanted.key, progress->options.insists != 0, &column->sent)) != NULL)
	{
		column->parts[0] = part;
		gpu_column(job, c);
	}
	if (part != NULL)
		*held_of(progress, c) = part->bytes;
}

static bool
check_column(GpuJob *job, int c)
{
	const PackedColumn *values = &job->columns[c];
	JobColumn *column = &job->progress->columns[c];
	uint32_t part_count = job->progress->sizes.part_count[c];

	if (values->rows > MAX_COLUMN_ROWS || part_count > (values->rows > 0 ? 1 : MAX_PARTS) ||
	    !survey(values, &column->sent, &job->arena))
		return !gpu_reject(job, "malformed column");
	memset(held_of(job->progress, c), 0, part_count * sizeof(uint64_t));
	column->parts = arena_allocate(&job->arena, larger(part_count, 1), sizeof(Part *));
	if (values->rows > 0)
		column->parts[column->part_count++] = &column->sent;
	return true;
}

bool
columns_open(GpuJob *job)
{
	JobProgress *progress = job->progress;
	bool is_whole = true;

	progress->columns = arena_zeroed(&job->arena, MAX_COLUMNS, sizeof(JobColumn));
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (!check_column(job, c))
			return false;

	/* Tables come first, while the job holds no segment that they might have to evict. */
	for (int segments = false; segments <= true; segments++)
		for (int c = 0; c < MAX_COLUMNS; c++)
		{
			if (progress->sizes.part_count[c] == 0 ||
			    (wanted_part(progress, c, 0).key.owner != 0) != segments)
				continue;
			if (job->columns[c].rows == 0)
				is_whole &= look_up(job, c);
			else if (is_whole)
				offer(job, c);
		}
	return is_whole && job->error[0] == '\0';
}
