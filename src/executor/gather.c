/*
 * Fills a chunk from the feeder. A small chunk pins its pages and points into them. A large one,
 * which would take too many pins, copies its tuples. Either way only the calls' own columns are
 * located now; the rest are left for the rows that are returned.
 */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "batch/chooser.h"
#include "executor/state.h"

#define MOST_PINNED_BYTES ((size_t) 2 * MOST_PINS * BLCKSZ)

/* What a row takes in a chunk's arrays, and in each call's batch and packed copy. */
#define ROW_OVERHEAD (sizeof(Row) + sizeof(int))
#define CALL_OVERHEAD 48

typedef struct Field
{
	int16 length; /* -1 for a varlena, -2 for a C string */
	int16 alignment;
} Field;

/* A tuple's layout up to one column. */
typedef struct ColumnReader
{
	AttrNumber attribute;
	int first_varying;   /* the first field whose length is not fixed */
	uint32 fixed_length; /* of those before it, if none is NULL */
	Field fields[FLEXIBLE_ARRAY_MEMBER];
} ColumnReader;

typedef struct Gathering
{
	size_t limit;
	size_t used;
	size_t overhead; /* for each row */
	size_t largest_value;
	char *copies; /* where the next tuple goes, or NULL if the pages are pinned */
} Gathering;

static ColumnReader *
reader_create(TupleDesc descriptor, AttrNumber attribute)
{
	ColumnReader *reader = palloc0(sizeof(ColumnReader) + attribute * sizeof(Field));

	reader->attribute = attribute;
	for (int i = 0; i < attribute; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		reader->fields[i] = (Field){column->attlen, att_align_nominal(1, column->attalign)};
		if (reader->first_varying == i && column->attlen > 0)
		{
			reader->fixed_length = att_align_nominal(reader->fixed_length, column->attalign);
			reader->fixed_length += column->attlen;
			reader->first_varying++;
		}
	}
	return reader;
}

int
column_index(BatchScan *scan, AttrNumber attribute)
{
	ListCell *cell;

	foreach (cell, scan->columns)
		if (((ColumnReader *) lfirst(cell))->attribute == attribute)
			return foreach_current_index(cell);
	scan->columns =
		lappend(scan->columns,
	            reader_create(scan->node.ss.ss_ScanTupleSlot->tts_tupleDescriptor, attribute));
	return list_length(scan->columns) - 1;
}

/* heap_getattr() for a varlena column, at a quarter of its cost. */
static inline struct varlena *
read_column(BatchScan *scan, const ColumnReader *reader, HeapTupleHeader tuple)
{
	int last = reader->attribute - 1;
	bool has_nulls = tuple->t_infomask & HEAP_HASNULL;
	char *data = (char *) tuple + tuple->t_hoff;
	uintptr_t offset = has_nulls ? 0 : reader->fixed_length;

	if (unlikely(last >= HeapTupleHeaderGetNatts(tuple)))
	{
		bool is_null;
		Datum missing = getmissingattr(scan->node.ss.ss_ScanTupleSlot->tts_tupleDescriptor,
		                               reader->attribute, &is_null);

		return is_null ? NULL : (struct varlena *) DatumGetPointer(missing);
	}
	if (has_nulls && att_isnull(last, tuple->t_bits))
		return NULL;
	for (int i = has_nulls ? 0 : reader->first_varying;; i++)
	{
		Field field = reader->fields[i];

		if (has_nulls && att_isnull(i, tuple->t_bits))
			continue;
		if (field.length != -1 || !VARATT_NOT_PAD_BYTE(data + offset))
			offset = TYPEALIGN(field.alignment, offset);
		if (i == last)
			return (struct varlena *) (data + offset);
		offset = att_addlength_pointer(offset, field.length, data + offset);
	}
}

/* Locates the calls' columns in a tuple, and returns what detoasting them will add. */
static inline size_t
read_columns(BatchScan *scan, const Gathering *gathering, HeapTupleHeader tuple,
             struct varlena **values)
{
	size_t added = 0;
	ListCell *cell;

	foreach (cell, scan->columns)
	{
		struct varlena *value = *values++ = read_column(scan, lfirst(cell), tuple);

		if (value != NULL && unlikely(VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)))
		{
			size_t size = toast_raw_datum_size(PointerGetDatum(value));

			added += size <= gathering->largest_value ? size : 0;
		}
	}
	return added;
}

static bool
passes_ahead(BatchScan *scan, const Row *row)
{
	ExprContext *context = scan->node.ss.ps.ps_ExprContext;

	store_row(scan, row);
	if (ExecQualAndReset(scan->ahead, context))
		return true;
	InstrCountFiltered1(scan, 1);
	return false;
}

/* Takes as many of the feeder's rows as fit. Returns false if some did not. */
static bool
take_rows(BatchScan *scan, Chunk *chunk, Gathering *gathering)
{
	Feeder *feeder = scan->feeder;
	size_t columns = list_length(scan->columns);

	for (; feeder->next < feeder->count; feeder->next++)
	{
		Row row = feeder->rows[feeder->next];
		struct varlena **values = &chunk->values[chunk->count * columns];
		size_t size = gathering->overhead + MAXALIGN(row.length) +
		              read_columns(scan, gathering, row.tuple, values);

		if (gathering->used + size > gathering->limit && chunk->count > 0)
			return false;
		if (scan->ahead != NULL && !passes_ahead(scan, &row))
			continue;
		if (gathering->copies != NULL)
		{
			bool fits = size <= gathering->limit;
			char *copy = fits ? gathering->copies : MemoryContextAlloc(chunk->memory, row.length);

			gathering->copies += fits ? MAXALIGN(row.length) : 0;
			row.tuple = memcpy(copy, row.tuple, row.length);
			read_columns(scan, gathering, row.tuple, values);
		}
		gathering->used += size;
		chunk->wanted[chunk->count] = chunk->count;
		chunk->rows[chunk->count++] = row;
	}
	return true;
}

/* Chooses each call's device, and returns the size that suits the hungriest. */
static size_t
plan_passes(BatchScan *scan, Chunk *chunk)
{
	size_t wish = BLCKSZ;
	ListCell *cell;

	chunk->passes = MemoryContextAllocZero(chunk->memory, list_length(scan->calls) * sizeof(Pass));
	foreach (cell, scan->calls)
	{
		const Call *call = lfirst(cell);
		Device device = chooser_prefer(call->kernel->family);

		chunk->passes[call->number].preferred = device;
		wish = Max(wish, call->kernel->batch_bytes[device]);
	}
	return wish;
}

static Gathering
begin_gathering(BatchScan *scan, Chunk *chunk)
{
	size_t columns = list_length(scan->columns);
	size_t wish = plan_passes(scan, chunk);
	Gathering gathering = {
		.limit = Min(Min(wish, scan->allowance), batch_limit()),
		.overhead = ROW_OVERHEAD + columns * sizeof(Pointer) +
	                (size_t) list_length(scan->calls) * CALL_OVERHEAD,
		.largest_value = batch_limit(),
	};

	/* One more, for the row that is found not to fit. */
	size_t capacity = gathering.limit / (gathering.overhead + SizeofHeapTupleHeader) + 2;

	scan->allowance = Min(2 * scan->allowance, batch_limit());
	chunk->rows = MemoryContextAlloc(chunk->memory, capacity * sizeof(Row));
	chunk->wanted = MemoryContextAlloc(chunk->memory, capacity * sizeof(int));
	chunk->values = MemoryContextAlloc(chunk->memory, capacity * columns * sizeof(Pointer));
	if (gathering.limit > MOST_PINNED_BYTES || scan->node.ss.ss_currentRelation == NULL)
		gathering.copies = MemoryContextAlloc(chunk->memory, gathering.limit);
	return gathering;
}

/* Leaves the chunk empty only at the end of the scan. */
void
chunk_gather(BatchScan *scan, Chunk *chunk)
{
	Feeder *feeder = scan->feeder;
	Gathering gathering = begin_gathering(scan, chunk);

	/* A backend's fair share of a tiny buffer pool may be less. */
	int most_pins = Min(Max(NBuffers / MaxBackends, 1), MOST_PINS);

	/*
	 * Under LIMIT, do not search far for a second row when the first may be all that is needed.
	 * Rows that fail the conditions ahead count against this, but take no memory.
	 */
	size_t reach = scan->allowance < batch_limit() ? gathering.limit / ROW_OVERHEAD : SIZE_MAX;
	size_t seen = 0;
	bool has_room = true;

	while (has_room && chunk->pin_count < most_pins && (seen < reach || chunk->count == 0))
	{
		int count = chunk->count;

		CHECK_FOR_INTERRUPTS();
		if (feeder->next == feeder->count && !feeder->advance(feeder))
		{
			scan->exhausted = true;
			break;
		}
		seen += feeder->count - feeder->next;
		has_room = take_rows(scan, chunk, &gathering);
		if (gathering.copies == NULL && chunk->count > count)
		{
			IncrBufferRefCount(feeder->buffer);
			chunk->pins[chunk->pin_count++] = feeder->buffer;
		}
	}
	chunk->wanted_count = chunk->count;
}

void
chunk_release(Chunk *chunk)
{
	for (int i = 0; i < chunk->pin_count; i++)
		ReleaseBuffer(chunk->pins[i]);
	if (chunk->memory != NULL)
		MemoryContextReset(chunk->memory);
	*chunk = (Chunk){.memory = chunk->memory};
}
