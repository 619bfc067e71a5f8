/* Puts a segment's rows into the cache. */
#include "index/gpu_families.h"
#include "regex/gpu/launch.h"
#include "regex/engine/recode.h"

/* The kernels take any unit that ends in NUL for the end of a row. */
static bool
has_wrong_endings(const PackedColumn *column)
{
	size_t endings = 0;

	for (size_t last = PACKED_UNIT - 1; last < column->size; last += PACKED_UNIT)
		endings += column->text[last] == 0;
	for (uint32_t row = 0; row < column->rows; row++)
		if (column->text[column->ends[row] | (PACKED_UNIT - 1)] != 0)
			return true;
	return endings != column->rows;
}

static size_t
notes_size(const PackedColumn *column)
{
	return sizeof(SegmentNotes) + bitmap_words(column->rows) * sizeof(uint64_t) +
	       column->size / LONG_ROW_BYTES * sizeof(uint32_t);
}

static void
take_notes(const PackedColumn *column, SegmentNotes *notes)
{
	notes->long_rows = (uint32_t *) &notes->non_ascii[bitmap_words(column->rows)];
	for (uint32_t row = 0; row < column->rows; row++)
	{
		Span text = {column->text + packed_start(column->ends, row),
		             packed_length(column->ends, row)};

		notes->non_ascii[row / 64] |= (uint64_t) !is_ascii(text) << row % 64;
		if (text.length > LONG_ROW_BYTES)
			notes->long_rows[notes->long_count++] = row;
	}
}

static bool
step(GpuJob *job)
{
	const StoreRequest *request = (const StoreRequest *) job->program.data;
	const PackedColumn *column = &job->columns[0];

	if (job->program.length != sizeof(StoreRequest) || job->output_capacity < sizeof(uint64_t) ||
	    column->rows == 0 || has_wrong_endings(column))
		return gpu_reject(job, "malformed index request");

	const Cached *cached = cache_find(job, request->key, request->statement);

	if (cached == NULL)
	{
		cached = cache_add(job, request->key, request->insist, column, notes_size(column));
		if (cached != NULL)
			take_notes(column, cached->notes);
	}
	*(uint64_t *) job->output = cached != NULL ? cached->bytes : 0;
	job->output_size = sizeof(uint64_t);
	return true;
}

const GpuFamily index_store_family = {"index_store", 0, step, index_store_self_check};
