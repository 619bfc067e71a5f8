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

#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "device/client.h"
#include "index/cache_client.h"
#include "index/method.h"
#include "index/query.h"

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

/* Returns the bytes of the index that the GPU holds. Only with `fill` does it add to them. */
static uint64
visit_segments(Relation index, CacheClient *client, bool fill)
{
	Reader reader = reader_open(index, NULL);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep prewarm", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	uint64 held = 0;

	client->reader = &reader;
	for (uint32 number = 0; number < reader.segments; number++)
	{
		Segment segment = segment_read(&reader, number);
		SearchResult found = cache_search(client, &segment, 1, NULL);

		if (found.held_bytes != NULL && found.held_bytes[0] > 0)
			held += found.held_bytes[0];
		else if (fill)
			held += cache_store(client, &segment);
		if (client->has_failed)
			ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
			        errmsg("the GPU failed: %s", device_explain(client->error)));
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(memory);
	}
	client->reader = NULL;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return held;
}

static uint64
visit_partitions(const List *indexes, CacheClient *client, bool fill)
{
	uint64 held = 0;
	ListCell *cell;

	foreach (cell, indexes)
	{
		Relation index = open_index(lfirst_oid(cell));

		if (has_pages(index))
			held += visit_segments(index, client, fill);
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

	BatchFunction function = query_function(true);

	if (gpugrep_device == DEVICE_GPU ? !run_connect(&function) : device_connect(true) != NULL)
		PG_RETURN_INT64(0);

	/* Locking the partitions' tables keeps their indexes from being dropped. */
	find_all_inheritors(IndexGetRelation(id, false), AccessShareLock, NULL);

	List *indexes = find_all_inheritors(id, AccessShareLock, NULL);
	CacheClient client = {
		.function = &function, .statement = GetCurrentTimestamp(), .insist = true};

	/* What is there already is claimed first, so that filling does not evict it. */
	visit_partitions(indexes, &client, false);
	PG_RETURN_INT64((int64) visit_partitions(indexes, &client, true));
}
