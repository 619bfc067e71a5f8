#include "compat.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "common/lookahead.h"
#include "pipeline/chunk.h"

#define FIRST_CAPACITY 64

void
chunk_init(Chunk *chunk, size_t row_size, int column_count, MemoryContext memory)
{
	chunk->capacity = FIRST_CAPACITY;
	chunk->row_size = row_size;
	chunk->rows = MemoryContextAlloc(memory, FIRST_CAPACITY * row_size);
	chunk->column_count = column_count;
	chunk->columns = MemoryContextAlloc(memory, column_count * sizeof(ChunkColumn));
	for (int c = 0; c < column_count; c++)
		chunk->columns[c] =
			(ChunkColumn){MemoryContextAlloc(memory, FIRST_CAPACITY * sizeof(Span))};
}

void
chunk_reserve(Chunk *chunk, int more)
{
	if (chunk->count + more <= chunk->capacity)
		return;
	chunk->capacity = Max(chunk->count + more, 2 * chunk->capacity);
	chunk->rows = repalloc(chunk->rows, chunk->capacity * chunk->row_size);
	for (int c = 0; c < chunk->column_count; c++)
		chunk->columns[c].values =
			repalloc(chunk->columns[c].values, chunk->capacity * sizeof(Span));
}

static size_t
size_if_small(Span toasted)
{
	size_t size = toast_raw_datum_size(PointerGetDatum(toasted.data));

	return size <= batch_limit() ? size : 0;
}

size_t
chunk_detoasted_size(const Chunk *chunk, int row)
{
	size_t total = 0;

	for (int c = 0; c < chunk->column_count; c++)
		if (chunk->columns[c].values[row].length == TOASTED && !chunk->columns[c].stays_toasted)
			total += size_if_small(chunk->columns[c].values[row]);
	return total;
}

static pg_noinline Span
copy_toasted(Chunk *chunk, ChunkColumn *column, Span value)
{
	size_t size = column->shared != NULL && column->detoasts ? size_if_small(value) : 0;

	if (size == 0 || !packed_has_room(column->shared, size))
	{
		size = VARSIZE_ANY(value.data);
		return (Span){memcpy(MemoryContextAlloc(chunk->memory, size), value.data, size), TOASTED};
	}
	CHECK_FOR_INTERRUPTS();

	text *whole = DatumGetTextPP(PointerGetDatum(value.data));

	value = packed_append(column->shared, span_of_text(whole));
	pfree(whole);
	return value;
}

static Span
copy_privately(Chunk *chunk, Span value)
{
	if (chunk->copies == NULL || value.length > chunk->copies_room)
	{
		chunk->copies_room = Max(value.length, chunk->limit);
		chunk->copies = MemoryContextAlloc(chunk->memory, chunk->copies_room);
	}
	value.data = memcpy(chunk->copies, value.data, value.length);
	chunk->copies += value.length;
	chunk->copies_room -= value.length;
	return value;
}

void
chunk_copy_values(Chunk *chunk, ChunkColumn *column, int count)
{
	Span *end = column->values + chunk->count + count;

	for (Span *value = end - count; value < end; value++)
	{
		if (column->shared != NULL &&
		    (value += packed_stream(column->shared, value, end - value)) == end)
			break;
		if (value->length == TOASTED)
			*value = copy_toasted(chunk, column, *value);
		else if (value->data != NULL)
		{
			lookahead_fetch(&lookahead, Min(round_up(value->length, CACHE_LINE), BLCKSZ));
			*value = copy_privately(chunk, *value);
			column->has_strays = true;
		}
		chunk->is_plain &= value->data != NULL && value->length != TOASTED;
	}
}

void
chunk_pin(Chunk *chunk, Buffer buffer)
{
	IncrBufferRefCount(buffer);
	chunk->pins[chunk->pin_count++] = buffer;
	chunk->is_full |= chunk->pin_count >= chunk->pin_limit;
}

void
chunk_release(Chunk *chunk)
{
	for (int i = 0; i < chunk->pin_count; i++)
		ReleaseBuffer(chunk->pins[i]);
	if (chunk->memory != NULL)
		MemoryContextReset(chunk->memory);
	for (int c = 0; c < chunk->column_count; c++)
		chunk->columns[c] = (ChunkColumn){chunk->columns[c].values};
	*chunk = (Chunk){chunk->memory,   chunk->block_bytes, .capacity = chunk->capacity,
	                 chunk->row_size, chunk->rows,        chunk->column_count,
	                 chunk->columns};
}

void
chunk_destroy(Chunk *chunk)
{
	chunk_release(chunk);
	if (chunk->memory == NULL)
		return;
	MemoryContextDelete(chunk->memory);
	for (int c = 0; c < chunk->column_count; c++)
		pfree(chunk->columns[c].values);
	pfree(chunk->columns);
	pfree(chunk->rows);
	*chunk = (Chunk){0};
}
