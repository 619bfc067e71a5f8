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

#include "pipeline/chooser.h"
#include "pipeline/attribute.h"
#include "nodes/batch.h"

#define MAX_PINNED_BYTES ((size_t) 2 * MAX_PINS * BLCKSZ)

/* What a row takes in a chunk's arrays, and in each call's batch and packed copy. */
#define ROW_OVERHEAD (sizeof(Row) + sizeof(int))
#define CALL_OVERHEAD 48

typedef struct Gathering
{
	size_t limit;
	size_t used;
	size_t overhead; /* for each row */
	char *copies;    /* where the next tuple goes, or NULL if the pages are pinned */
} Gathering;

/* Drops those of the feeder's remaining rows that fail the conditions. */
static void
test_ahead(BatchScan *scan, ExprState *conditions)
{
	Feeder *feeder = scan->feeder;
	int kept = feeder->next;

	if (conditions == NULL)
		return;
	for (int i = feeder->next; i < feeder->count; i++)
	{
		store_row(scan, &feeder->rows[i]);
		feeder->rows[kept] = feeder->rows[i];
		kept += ExecQualAndReset(conditions, scan->node.ss.ps.ps_ExprContext);
	}
	InstrCountFiltered1(scan, feeder->count - kept);
	feeder->count = kept;
}

/* What detoasting a row's values will add to the chunk. */
static size_t
detoasted_size(const Chunk *chunk, int row)
{
	size_t total = 0;

	for (int c = 0; c < chunk->column_count; c++)
		if (chunk->values[c][row].length == TOASTED)
		{
			size_t size = toast_raw_datum_size(PointerGetDatum(chunk->values[c][row].data));

			total += size <= batch_limit() ? size : 0;
		}
	return total;
}

static void
copy_row(Chunk *chunk, int row, Gathering *gathering)
{
	const uint8_t *tuple = (const uint8_t *) chunk->rows[row].tuple;
	size_t length = chunk->rows[row].length;
	uint8_t *copy = (uint8_t *) gathering->copies;

	if (likely(length <= gathering->limit))
		gathering->copies += MAXALIGN(length);
	else
		copy = MemoryContextAlloc(chunk->memory, length);
	chunk->rows[row].tuple = memcpy(copy, tuple, length);
	for (int c = 0; c < chunk->column_count; c++)
	{
		Span *value = &chunk->values[c][row];
		uintptr_t offset = (uintptr_t) value->data - (uintptr_t) tuple;

		if (offset <= length)
			value->data = copy + offset;
	}
}

/* Takes as many of the feeder's rows as fit, but at least one for an empty chunk. */
static int
take_rows(BatchScan *scan, Chunk *chunk, Gathering *gathering)
{
	const Row *rows = scan->feeder->rows + scan->feeder->next;
	int offered = scan->feeder->count - scan->feeder->next;
	int first = chunk->count;
	size_t used = gathering->used;
	int taken = 0;

	for (int c = 0; c < chunk->column_count; c++)
		chunk->plain &=
			column_read(list_nth(scan->columns, c), rows, offered, chunk->values[c] + first);
	for (; taken < offered; taken++)
	{
		used += gathering->overhead + MAXALIGN(rows[taken].length);
		used += chunk->plain ? 0 : detoasted_size(chunk, first + taken);
		if (used > gathering->limit && first + taken > 0)
			break;
	}

	memcpy(chunk->rows + first, rows, taken * sizeof(Row));
	for (int i = 0; gathering->copies != NULL && i < taken; i++)
		copy_row(chunk, first + i, gathering);
	gathering->used = used;
	chunk->count += taken;
	scan->feeder->next += taken;
	return taken;
}

/* Chooses each call's device, and returns the size that suits the hungriest. */
static size_t
plan_passes(BatchScan *scan, Chunk *chunk)
{
	size_t wish = BLCKSZ;
	ListCell *cell;

	chunk->passes = MemoryContextAlloc(chunk->memory, list_length(scan->calls) * sizeof(Pass));
	foreach (cell, scan->calls)
	{
		const Call *call = lfirst(cell);
		bool singly = call->is_rare || (scan->must_drain && !chunk->drained);
		Device device = singly ? DEVICE_CPU : chooser_prefer(call->shape.function->family);

		chunk->passes[call->number] = (Pass){singly, device};
		wish = Max(wish, call->shape.function->batch_bytes[device]);
	}
	return wish;
}

static Gathering
begin_gathering(BatchScan *scan, Chunk *chunk)
{
	int columns = list_length(scan->columns);
	size_t wish = plan_passes(scan, chunk);
	Gathering gathering = {
		.limit = Min(chunk->drained ? wish : Min(wish, scan->allowance), batch_limit()),
		.overhead = ROW_OVERHEAD + columns * sizeof(Span) +
	                (size_t) list_length(scan->calls) * CALL_OVERHEAD,
	};

	/* A page's values are all located before it is known how many fit. */
	size_t capacity =
		gathering.limit / (gathering.overhead + SizeofHeapTupleHeader) + MaxHeapTuplesPerPage;

	chunk->plain = true;
	chunk->rows = MemoryContextAlloc(chunk->memory, capacity * sizeof(Row));
	chunk->column_count = columns;
	chunk->values = MemoryContextAlloc(chunk->memory, columns * sizeof(Span *));
	for (int c = 0; c < columns; c++)
		chunk->values[c] = MemoryContextAlloc(chunk->memory, capacity * sizeof(Span));
	if (gathering.limit > MAX_PINNED_BYTES || scan->node.ss.ss_currentRelation == NULL)
		gathering.copies = MemoryContextAlloc(chunk->memory, MAXALIGN(gathering.limit));
	return gathering;
}

/* How many more times to advance the feeder once the chunk has a row. */
static size_t
reach_of(BatchScan *scan, const Chunk *chunk)
{
	/* Under LIMIT, do not search far for more rows when the first may be all that is needed. */
	size_t reach = scan->allowance / BLCKSZ - 1;

	if (scan->turned || (scan->must_drain && !chunk->drained))
		return 0;
	scan->allowance = Min(2 * scan->allowance, MaxAllocSize);
	return chunk->drained ? SIZE_MAX : reach;
}

static bool
advance(BatchScan *scan)
{
	scan->exhausted = !scan->feeder->advance(scan->feeder);
	scan->drain_tested = false;
	if (!scan->exhausted)
		test_ahead(scan, scan->harmless_quals);
	return !scan->exhausted;
}

/* Leaves the chunk empty only at the end of the scan. */
void
chunk_gather(BatchScan *scan, Chunk *chunk)
{
	Feeder *feeder = scan->feeder;

	chunk->drained = scan->demand == DEMAND_ALL || (scan->demand == DEMAND_AS_CLIENT &&
	                                                client_reads_to_end(scan->node.ss.ps.state));

	Gathering gathering = begin_gathering(scan, chunk);
	size_t reach = reach_of(scan, chunk);

	/* A backend's fair share of a tiny buffer pool may be less. */
	int most_pins = Min(Max(NBuffers / MaxBackends, 1), MAX_PINS);

	do
	{
		CHECK_FOR_INTERRUPTS();
		if (feeder->next == feeder->count && !advance(scan))
			break;
		if (chunk->drained && !scan->drain_tested)
			test_ahead(scan, scan->drained_quals);
		scan->drain_tested |= chunk->drained;
		if (take_rows(scan, chunk, &gathering) > 0 && gathering.copies == NULL)
		{
			IncrBufferRefCount(feeder->buffer);
			chunk->pins[chunk->pin_count++] = feeder->buffer;
		}
	} while (gathering.used < gathering.limit && chunk->pin_count < most_pins &&
	         (chunk->count == 0 || reach-- > 0));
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
