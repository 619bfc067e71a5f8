/*
 * The rows of any child plan. A row's record is a copy of its values. A text that goes into a
 * shared column is left out of that, and made again from the column if the row is asked for.
 */
#include "compat.h"

#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pipeline/block_ranges.h"
#include "pipeline/pause.h"
#include "pipeline/tuple_source.h"

#define BLOCK_BYTES ((size_t) 128 * 1024)

/* What palloc adds to a copy, on average. */
#define COPY_OVERHEAD 32

typedef struct PlanSource
{
	Source source;
	PlanState *child;
	Relation table; /* or NULL */
	TupleDesc descriptor;
	AttrNumber *texts; /* by column */
	int *columns;      /* by attribute, from 0: the column that has it, or -1 */
	ComputeText compute;
	void *context;
	Pause pause;
	BlockRanges ranges;
	Buffer warmed; /* the last page of a sequential scan */

	TupleTableSlot *waiting;  /* the child's row, if it did not fit in the last chunk */
	NullableDatum computed;   /* for that row */
	MemoryContext row_memory; /* for the row in the slot */
} PlanSource;

static NullableDatum *
record_of(const PlanSource *plan, const Chunk *chunk, int row)
{
	return (NullableDatum *) ((char *) chunk->rows + (size_t) row * chunk->row_size);
}

static ItemPointer
tid_in(const PlanSource *plan, NullableDatum *record)
{
	return (ItemPointer) (record + plan->descriptor->natts);
}

Relation
table_scanned_by(const PlanState *child)
{
	bool is_plain = IsA(child, SeqScanState) || IsA(child, SampleScanState) ||
	                IsA(child, IndexScanState) || IsA(child, IndexOnlyScanState) ||
	                IsA(child, BitmapHeapScanState) || IsA(child, TidRangeScanState);

	return is_plain ? ((const ScanState *) child)->ss_currentRelation : NULL;
}

static ItemPointerData
current_tid(const PlanState *scan)
{
	return IsA(scan, IndexOnlyScanState)
	           ? ((const IndexOnlyScanState *) scan)->ioss_ScanDesc->xs_heaptid
	           : ((const ScanState *) scan)->ss_ScanTupleSlot->tts_tid;
}

static Span
span_of_value(Datum value, bool is_null)
{
	const text *pointer = (const text *) DatumGetPointer(value);

	if (is_null)
		return (Span){NULL, 0};
	if (VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer))
		return (Span){(const uint8 *) pointer, TOASTED};
	return span_of_text(pointer);
}

/* Starts a child that is a plain sequential scan, as its first row would. Otherwise returns NULL.
 */
static TableScanDesc
start_sequential_scan(PlanState *child)
{
	ScanState *scan = (ScanState *) child;

	if (!IsA(child, SeqScanState) || child->plan->parallel_aware ||
	    child->state->es_epq_active != NULL)
		return NULL;
	if (child->chgParam != NULL)
		ExecReScan(child);
	if (scan->ss_currentScanDesc == NULL)
		scan->ss_currentScanDesc =
			table_beginscan(scan->ss_currentRelation, child->state->es_snapshot, 0, NULL);
	return scan->ss_currentScanDesc;
}

static inline void
warm_new_page(PlanSource *plan)
{
	const TupleTableSlot *slot = ((ScanState *) plan->child)->ss_ScanTupleSlot;
	Buffer buffer =
		TTS_IS_BUFFERTUPLE(slot) ? ((BufferHeapTupleTableSlot *) slot)->buffer : InvalidBuffer;

	if (buffer != plan->warmed && buffer != InvalidBuffer &&
	    plan->table->rd_rel->relam == HEAP_TABLE_AM_OID)
		warm_tuples(BufferGetPage(buffer));
	plan->warmed = buffer;
}

/* Leaves no row waiting if the child has only paused. Returns false at its end. */
static bool
next_child_row(PlanSource *plan, Chunk *chunk)
{
	if (unlikely(!plan->ranges.has_begun))
		ranges_begin(&plan->ranges, start_sequential_scan(plan->child), chunk);
	if (plan->source.work_limit != NO_WORK_LIMIT && plan->pause.source == NULL)
		pause_install(&plan->pause, &plan->source, plan->child);
	plan->pause.has_paused = false;

	TupleTableSlot *slot = ExecProcNode(plan->child);

	if (TupIsNull(slot))
		return ranges_next(&plan->ranges, &plan->source, chunk);
	if (plan->pause.has_paused)
		return true;
	if (IsA(plan->child, SeqScanState) && plan->child->plan->qual == NIL)
		warm_new_page(plan);
	slot_getallattrs(slot);
	if (plan->compute != NULL)
		plan->computed.value = plan->compute(plan->context, slot, &plan->computed.isnull);
	plan->waiting = slot;
	return true;
}

/* Points the chunk's next row at the child's texts, and returns the bytes that a copy will take. */
static size_t
locate_texts(const PlanSource *plan, Chunk *chunk)
{
	const TupleTableSlot *slot = plan->waiting;
	size_t bytes = 0;

	for (int c = 0; c < chunk->column_count; c++)
	{
		int i = plan->texts[c] - 1;
		Span value = i < 0 ? span_of_value(plan->computed.value, plan->computed.isnull)
		                   : span_of_value(slot->tts_values[i], slot->tts_isnull[i]);

		chunk->columns[c].values[chunk->count] = value;
		chunk->is_plain &= value.data != NULL && value.length != TOASTED;
		bytes += i < 0 && value.length != TOASTED ? value.length : 0;
	}
	for (int i = 0; i < plan->descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(plan->descriptor, i);

		if (!slot->tts_isnull[i] && !attribute->attbyval)
			bytes += datumGetSize(slot->tts_values[i], false, attribute->attlen) + COPY_OVERHEAD;
	}
	return bytes;
}

static void
copy_row(const PlanSource *plan, Chunk *chunk)
{
	const TupleTableSlot *slot = plan->waiting;
	NullableDatum *record = record_of(plan, chunk, chunk->count);
	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);

	for (int i = 0; i < plan->descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(plan->descriptor, i);
		ChunkColumn *column = plan->columns[i] >= 0 ? &chunk->columns[plan->columns[i]] : NULL;
		Span *text = column != NULL ? &column->values[chunk->count] : NULL;

		record[i] = (NullableDatum){slot->tts_values[i], slot->tts_isnull[i]};
		if (record[i].isnull || attribute->attbyval)
			continue;
		if (column != NULL && column->shared != NULL && text->length != TOASTED)
			record[i].value = (Datum) 0;
		else
			record[i].value = datumCopy(record[i].value, false, attribute->attlen);
		if (column != NULL && column->shared == NULL)
			*text = span_of_value(record[i].value, false);
	}
	MemoryContextSwitchTo(caller);
	if (plan->table != NULL)
		*tid_in(plan, record) = current_tid(plan->child);
	for (int c = 0; c < chunk->column_count; c++)
		if (chunk->columns[c].shared != NULL || plan->texts[c] == InvalidAttrNumber)
			chunk_copy_values(chunk, &chunk->columns[c], 1);
}

static bool
read_row(Source *source, Chunk *chunk)
{
	PlanSource *plan = (PlanSource *) source;

	if (plan->waiting == NULL && !next_child_row(plan, chunk))
		return false;
	if (plan->waiting == NULL)
		return true;
	chunk_reserve(chunk, 1);
	if (chunk_charge(chunk, chunk->count, locate_texts(plan, chunk)))
	{
		copy_row(plan, chunk);
		chunk->count++;
		plan->waiting = NULL;
	}
	return true;
}

static void
store_row(Source *source, const Chunk *chunk, int row, TupleTableSlot *slot)
{
	PlanSource *plan = (PlanSource *) source;
	NullableDatum *record = record_of(plan, chunk, row);

	ExecClearTuple(slot);
	for (int i = 0; i < plan->descriptor->natts; i++)
	{
		slot->tts_values[i] = record[i].value;
		slot->tts_isnull[i] = record[i].isnull;
	}
	ExecStoreVirtualTuple(slot);
	if (plan->table != NULL)
	{
		slot->tts_tableOid = RelationGetRelid(plan->table);
		slot->tts_tid = *tid_in(plan, record);
	}
	MemoryContextReset(plan->row_memory);
	for (int c = 0; c < chunk->column_count; c++)
	{
		int i = plan->texts[c] - 1;

		if (i < 0 || record[i].isnull || record[i].value != (Datum) 0)
			continue;

		MemoryContext caller = MemoryContextSwitchTo(plan->row_memory);
		Span text = chunk->columns[c].values[row];

		slot->tts_values[i] =
			PointerGetDatum(cstring_to_text_with_len((const char *) text.data, (int) text.length));
		MemoryContextSwitchTo(caller);
	}
}

bool
plan_source_pass(Source *source, TupleTableSlot *slot)
{
	PlanSource *plan = (PlanSource *) source;

	source->work_limit = NO_WORK_LIMIT;
	plan->pause.has_paused = false;
	plan->ranges.has_begun = true; /* a scan cannot be divided once it is under way */

	TupleTableSlot *row = ExecProcNode(plan->child);

	ExecClearTuple(slot);
	if (TupIsNull(row))
		return false;
	slot_getallattrs(row);
	for (int i = 0; i < plan->descriptor->natts; i++)
	{
		slot->tts_values[i] = row->tts_values[i];
		slot->tts_isnull[i] = row->tts_isnull[i];
	}
	ExecStoreVirtualTuple(slot);
	if (plan->table != NULL)
	{
		slot->tts_tableOid = RelationGetRelid(plan->table);
		slot->tts_tid = current_tid(plan->child);
	}
	return true;
}

static void
rewind_child(Source *source)
{
	PlanSource *plan = (PlanSource *) source;

	plan->waiting = NULL;
	ranges_forget(&plan->ranges);

	/* A child whose parameters have changed rescans itself. */
	if (plan->child->chgParam == NULL)
		ExecReScan(plan->child);
}

static void
end_child(Source *source)
{
	ExecEndNode(((PlanSource *) source)->child);
}

Source *
plan_source_create(PlanState *child, const List *texts, ComputeText compute, void *context)
{
	PlanSource *plan = palloc(sizeof(PlanSource));
	TupleDesc descriptor = ExecGetResultType(child);

	*plan = (PlanSource){
		{read_row, store_row, rewind_child, end_child, list_length(texts),
	     descriptor->natts * sizeof(NullableDatum) + MAXALIGN(sizeof(ItemPointerData)), BLOCK_BYTES,
	     true},
		child,
		table_scanned_by(child),
		descriptor,
		palloc(list_length(texts) * sizeof(AttrNumber)),
		palloc(descriptor->natts * sizeof(int)),
		compute,
		context,
		.row_memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep row", ALLOCSET_SMALL_SIZES),
	};
	for (int i = 0; i < descriptor->natts; i++)
		plan->columns[i] = -1;
	for (int c = 0; c < list_length(texts); c++)
	{
		plan->texts[c] = (AttrNumber) list_nth_int(texts, c);
		if (plan->texts[c] != InvalidAttrNumber)
			plan->columns[plan->texts[c] - 1] = c;
	}
	return &plan->source;
}
