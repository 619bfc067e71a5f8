/* gpugrep_prewarm */
#include "compat.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "device/client.h"
#include "index/method.h"
#include "index/page_source.h"
#include "pipeline/chooser.h"

PG_FUNCTION_INFO_V1(gpugrep_prewarm);

/* The table is locked first, as everywhere. */
static Relation
open_index(Oid id)
{
	Oid table = IndexGetRelation(id, true);

	if (OidIsValid(table))
		LockRelationOid(table, AccessShareLock);
	return index_open(id, AccessShareLock);
}

static void
check_privilege(Oid index)
{
	Oid table = IndexGetRelation(index, true);

	if (OidIsValid(table) && pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(table)),
		               get_rel_name(table));
}

static bool
has_pages(Relation index)
{
	if (RELATION_IS_OTHER_TEMP(index))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("cannot access temporary indexes of other sessions"));
	return index->rd_rel->relkind == RELKIND_INDEX && index->rd_index->indisvalid &&
	       (RelationIsPermanent(index) || !RecoveryInProgress());
}

typedef struct Warming
{
	TimestampTz statement;
	bool fills; /* otherwise it only claims what is there */
} Warming;

/* Offers the rows, or with none looks the segment up. Returns the bytes that then hold it. */
static uint64
ask_cache(const Warming *warming, const CachedPart *part, const Span *rows, size_t count)
{
	JobInput input = {.columns = {{rows, count, NULL, part, 1}},
	                  .statement = warming->statement,
	                  .insists = true};
	const Ticket *ticket = device_send(NULL, &input, 1);

	device_wait(ticket);
	if (ticket->reply.error[0] != '\0')
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
		        errmsg("the GPU failed: %s", device_explain(ticket->reply.error)));
	return ticket->held[0][0];
}

static uint64
visit_segment(Warming *warming, PageSource *pages, uint32 number)
{
	Segment segment = segment_read(pages->reader, number);
	CachedPart part = segment_part(pages->reader, &segment);
	uint64 held = segment.rows > 0 ? ask_cache(warming, &part, NULL, 0) : 0;

	if (held > 0 || segment.rows == 0 || !warming->fills)
		return held;

	Chunk chunk = page_chunk();

	read_sealed_pages(pages, &segment, &chunk);
	if (chunk.segment.count == 0)
		return 0;
	held = ask_cache(warming, &part, chunk.columns[0].values, chunk.count);
	warming->fills = held > 0;
	return held;
}

/* Returns the bytes of the index that the GPU holds. */
static uint64
visit_segments(Relation index, Warming *warming)
{
	Reader reader = reader_open(index, NULL);
	PageSource pages = page_source_create(&reader);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep prewarm", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	uint64 held = 0;

	for (uint32 number = 0; number < reader.segments; number++)
	{
		held += visit_segment(warming, &pages, number);
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return held;
}

static uint64
visit_partitions(const List *indexes, Warming *warming)
{
	uint64 held = 0;
	ListCell *cell;

	foreach (cell, indexes)
	{
		Relation index = open_index(lfirst_oid(cell));

		if (has_pages(index))
			held += visit_segments(index, warming);
		index_close(index, AccessShareLock);
	}
	return held;
}

Datum
gpugrep_prewarm(PG_FUNCTION_ARGS)
{
	Oid id = PG_GETARG_OID(0);

	check_privilege(id);

	Relation index = open_index(id);

	if (!is_gpugrep_method(index->rd_rel->relam))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("\"%s\" is not a gpugrep index", RelationGetRelationName(index)));
	index_close(index, NoLock);
	if (gpugrep_device == DEVICE_GPU ? !run_connect(true) : device_connect(true) != NULL)
		PG_RETURN_INT64(0);

	/* Locking the partitions' tables keeps their indexes from being dropped. */
	find_all_inheritors(IndexGetRelation(id, false), AccessShareLock, NULL);

	List *indexes = find_all_inheritors(id, AccessShareLock, NULL);
	Warming warming = {GetCurrentTimestamp()};

	/* What is there already is claimed first, so that filling does not evict it. */
	visit_partitions(indexes, &warming);
	warming.fills = true;
	PG_RETURN_INT64((int64) visit_partitions(indexes, &warming));
}
