#include "compat.h"

#include "index/storage.h"

StaticAssertDecl(offsetof(PageHead, lower) == offsetof(PageHeaderData, pd_lower) &&
                     offsetof(PageHead, lower_sum) == SizeOfPageHeaderData,
                 "PageHead must start with the server's page header");

void
report_damage(Relation index, BlockNumber block, const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
	        errmsg("index \"%s\" is damaged at block %u and needs REINDEX",
	               RelationGetRelationName(index), block),
	        errdetail_internal("%s", problem));
}

static void
check(Relation index, BlockNumber block, const void *page, PageKind kind, void *copy)
{
	const MetaPage *meta = page;

	if (kind == PAGE_META && meta->magic == INDEX_MAGIC &&
	    (meta->version < OLDEST_INDEX_VERSION || meta->version > INDEX_VERSION))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("index \"%s\" has the unknown format version %u and needs REINDEX",
		               RelationGetRelationName(index), meta->version),
		        errdetail("This release of gpugrep reads versions %d to %d.", OLDEST_INDEX_VERSION,
		                  INDEX_VERSION));

	const char *problem = page_check(page, block, kind, copy);

	if (problem != NULL)
		report_damage(index, block, problem);
}

/* The server itself refuses a page with a bad header, or one past the end of the file. */
static void
advise_reindex(void *index)
{
	if (geterrcode() == ERRCODE_DATA_CORRUPTED)
		errhint("Index \"%s\" is damaged and needs REINDEX.",
		        RelationGetRelationName((Relation) index));
}

Buffer
storage_pin(Relation index, BlockNumber block, BufferAccessStrategy strategy)
{
	ErrorContextCallback advice = {error_context_stack, advise_reindex, index};

	error_context_stack = &advice;

	Buffer buffer = ReadBufferExtended(index, MAIN_FORKNUM, block, RBM_NORMAL, strategy);

	error_context_stack = advice.previous;
	return buffer;
}

void *
storage_lock(Relation index, Buffer buffer, PageKind kind)
{
	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	check(index, BufferGetBlockNumber(buffer), BufferGetPage(buffer), kind, NULL);
	return BufferGetPage(buffer);
}

/* Only a build or the holder of the metapage's lock extends, so no other lock is needed. */
Buffer
storage_extend(Relation index, BlockNumber block)
{
	BlockNumber size = RelationGetNumberOfBlocks(index);

	if (block > size)
		report_damage(index, size, "The file ends too early.");
	return ReadBufferExtended(index, MAIN_FORKNUM, block < size ? block : P_NEW, RBM_ZERO_AND_LOCK,
	                          NULL);
}

void
storage_append(Relation index, BlockNumber block, PageKind kind)
{
	Buffer buffer = storage_extend(index, block);
	Change change = change_begin(index);

	change_new_page(&change, buffer, kind);
	change_finish(&change);
	UnlockReleaseBuffer(buffer);
}

void
storage_copy(Relation index, Buffer buffer, PageKind kind, void *copy)
{
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	check(index, BufferGetBlockNumber(buffer), BufferGetPage(buffer), kind, copy);
	UnlockReleaseBuffer(buffer);
}

/* The fields that an older version lacks are zero. */
static void
read_fields(Relation index, BlockNumber block, PageKind kind, void *fields)
{
	PGAlignedBlock copy;

	storage_copy(index, storage_pin(index, block, NULL), kind, &copy);
	memcpy(fields, &copy, ((const PageHead *) &copy)->lower);
}

MetaPage
storage_read_meta(Relation index)
{
	MetaPage meta = {0};

	read_fields(index, META_BLOCK, PAGE_META, &meta);
	return meta;
}

SegmentPage
storage_read_segment(Relation index, uint32 segment)
{
	SegmentPage page = {0};

	read_fields(index, segment_block(segment), PAGE_SEGMENT, &page);
	return page;
}

Change
change_begin(Relation index)
{
	return (Change){index, GenericXLogStart(index)};
}

static void *
add_to_change(Change *change, Buffer buffer, int flags)
{
	void *page = GenericXLogRegisterBuffer(change->log, buffer, flags);

	change->blocks[change->count] = BufferGetBlockNumber(buffer);
	change->pages[change->count++] = page;
	return page;
}

void *
change_page(Change *change, Buffer buffer)
{
	return add_to_change(change, buffer, 0);
}

void *
change_new_page(Change *change, Buffer buffer, PageKind kind)
{
	void *page = add_to_change(change, buffer, GENERIC_XLOG_FULL_IMAGE);

	PageInit(page, BLCKSZ, 0);
	page_init(page, kind);
	return page;
}

/* Returns the directory's page, locked. Most of what VACUUM does leaves an entry as it was. */
static Buffer
change_directory(Change *change, uint32 number, const SegmentPage *segment)
{
	Buffer buffer = storage_pin(change->index, directory_block(number), NULL);
	uint32 entry = number % DIRECTORY_SEGMENTS;
	const DirectoryPage *old = storage_lock(change->index, buffer, PAGE_DIRECTORY);
	SegmentState state = segment_state(segment);

	if (directory_count(old) < entry)
		report_damage(change->index, directory_block(number), "It lacks a segment.");
	if (memcmp(&old->segments[entry], &state, sizeof(state)) == 0)
		return buffer;

	DirectoryPage *directory = change_page(change, buffer);

	directory->segments[entry] = state;
	if (entry == directory_count(directory))
		directory->head.lower += sizeof(SegmentState);
	return buffer;
}

void
change_finish(Change *change)
{
	Buffer directory = InvalidBuffer;

	for (int i = 0; i < change->count; i++)
	{
		if (is_segment_block(change->blocks[i]) && has_directory(change->pages[i]))
			directory = change_directory(change, segment_of(change->blocks[i]), change->pages[i]);
		page_set_sums(change->pages[i], change->blocks[i]);
	}
	GenericXLogFinish(change->log);
	if (BufferIsValid(directory))
		UnlockReleaseBuffer(directory);
}

/* A counter would repeat itself in a rebuilt index, and in a copy of the database. */
void
segment_update(SegmentPage *segment, BlockNumber block, const DataPage *sealed)
{
	segment_note_page(segment, block, sealed);
	if (!pg_strong_random(&segment->id, sizeof(segment->id)))
		elog(ERROR, "could not generate a random segment id");
}

int
segment_find_room(const SegmentPage *segment)
{
	for (int page = 0; page < SEGMENT_PAGES; page++)
		if (page_room(segment->pages[page]) >= MIN_REUSED_BYTES)
			return page;
	return -1;
}

NewValue
new_value(ItemPointer row, Datum datum, bool is_null)
{
	if (row->ip_posid & ITEM_FLAGS)
		elog(ERROR, "a gpugrep index cannot hold the offset number %u", row->ip_posid);
	return (NewValue){{row->ip_blkid.bi_hi, row->ip_blkid.bi_lo, row->ip_posid},
	                  is_null ? (Span){0} : span_of_text(DatumGetTextPP(datum))};
}
