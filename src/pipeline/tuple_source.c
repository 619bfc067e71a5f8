#include "compat.h"

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "pipeline/tuple_source.h"

#define BLOCK_BYTES ((size_t) 64 * 1024)

static void
keep_answers(Chunk *chunk, TupleRow *rows, int count)
{
	for (TupleRow *row = rows; row < rows + count; row++)
		if (row->known != NULL)
		{
			size_t size = known_size(row->known->count);

			row->known = memcpy(MemoryContextAlloc(chunk->memory, size), row->known, size);
		}
}

/* Returns how many of the rows fit in the chunk. */
static int
charge_rows(const TupleSource *source, Chunk *chunk, const TupleRow *rows, int count)
{
	size_t bytes = count * (chunk->overhead + source->missing_bytes);
	int taken = 0;

	for (int i = 0; i < count; i++)
		bytes += rows[i].length;
	if (likely(chunk->is_plain && chunk->used + bytes < chunk->limit))
	{
		chunk->used += bytes;
		return count;
	}
	while (taken < count && !chunk->is_full &&
	       chunk_charge(chunk, chunk->count + taken, rows[taken].length + source->missing_bytes))
		taken++;
	return taken;
}

/* Only the columns' texts are located now. The rest of a tuple is read if its row is asked for. */
static int
take_rows(TupleSource *source, Chunk *chunk)
{
	const TupleRow *offered = source->rows + source->next;
	int count = source->count - source->next;
	bool was_plain = chunk->is_plain;

	chunk->is_plain = true;
	chunk_reserve(chunk, count);
	for (int c = 0; c < chunk->column_count; c++)
		chunk->is_plain &= attribute_read(list_nth(source->readers, c), offered, count,
		                                  chunk->columns[c].values + chunk->count);

	int taken = charge_rows(source, chunk, offered, count);
	TupleRow *rows =
		memcpy((TupleRow *) chunk->rows + chunk->count, offered, taken * sizeof(TupleRow));

	/* Copying a large chunk's values may detoast them, and so has the last word. */
	chunk->is_plain = was_plain && (chunk->is_plain || chunk->is_large);
	if (source->has_answers)
		keep_answers(chunk, rows, taken);
	return taken;
}

static void
end_revisit(TupleSource *source)
{
	if (BufferIsValid(source->revisited))
		ReleaseBuffer(source->revisited);
	source->revisited = InvalidBuffer;
}

static bool
read_page(Source *base, Chunk *chunk)
{
	TupleSource *source = (TupleSource *) base;
	bool is_new_page = source->next == source->count;

	end_revisit(source);
	if (is_new_page && !source->advance(source, chunk))
		return false;
	if (source->sift != NULL)
		source->sift(source->context, source, chunk, is_new_page);

	int taken = take_rows(source, chunk);

	for (int c = 0; chunk->is_large && c < chunk->column_count; c++)
		chunk_copy_values(chunk, &chunk->columns[c], taken);
	if (!chunk->is_large && taken > 0)
		chunk_pin(chunk, source->buffer);
	chunk->count += taken;
	source->next += taken;
	return true;
}

/*
 * Pruning may have moved a visible tuple on its page, but has not removed it. Once we have had the
 * page's lock, our pin keeps it from being pruned again.
 */
static HeapTupleHeader
revisit(TupleSource *source, const ItemPointerData *tid)
{
	BlockNumber block = ItemPointerGetBlockNumber(tid);

	if (!BufferIsValid(source->revisited) || BufferGetBlockNumber(source->revisited) != block)
	{
		end_revisit(source);
		source->revisited =
			ReadBufferExtended(source->table, MAIN_FORKNUM, block, RBM_NORMAL, source->strategy);
		LockBuffer(source->revisited, BUFFER_LOCK_SHARE);
		TEST_FOR_OLD_SNAPSHOT(source->snapshot, source->table, BufferGetPage(source->revisited));
		LockBuffer(source->revisited, BUFFER_LOCK_UNLOCK);
	}

	Page page = BufferGetPage(source->revisited);
	OffsetNumber offset = ItemPointerGetOffsetNumber(tid);

	if (offset > PageGetMaxOffsetNumber(page) || !ItemIdIsNormal(PageGetItemId(page, offset)))
		elog(ERROR, "row (%u,%u) of \"%s\" vanished during a scan", block, offset,
		     RelationGetRelationName(source->table));
	return (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
}

static void
store_row(Source *base, const Chunk *chunk, int row, TupleTableSlot *slot)
{
	TupleSource *source = (TupleSource *) base;
	TupleRow record = ((const TupleRow *) chunk->rows)[row];

	if (chunk->is_large)
		record.tuple = revisit(source, &record.tid);
	tuple_source_show(source, &record, slot);
}

void
tuple_source_reset(TupleSource *source)
{
	source->next = source->count = 0;
	end_revisit(source);
}

void
tuple_source_init(TupleSource *source, Relation table, Snapshot snapshot, const List *texts)
{
	ListCell *cell;

	source->source = (Source){
		read_page, store_row, .column_count = list_length(texts), sizeof(TupleRow), BLOCK_BYTES,
		true,      true};
	source->table = table;
	source->snapshot = snapshot;
	source->stored.t_tableOid = RelationGetRelid(table);
	foreach (cell, texts)
	{
		AttributeReader *reader =
			attribute_reader_create(RelationGetDescr(table), (AttrNumber) lfirst_int(cell));

		source->readers = lappend(source->readers, reader);
		source->missing_bytes += attribute_missing_length(reader);
	}
}
