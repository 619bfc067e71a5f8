/* The access method's scans: a search whose steps are the scan's keys. */
#include "compat.h"

#include "access/relscan.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "index/method.h"
#include "index/prefetch.h"
#include "index/query.h"

typedef struct Scanner
{
	MemoryContext memory;
	IndexSearch *search; /* NULL until it starts */
	QueryFit fit;
	int next_match;
} Scanner;

IndexScanDesc
scan_begin(Relation index, int key_count, int order_count)
{
	IndexScanDesc description = RelationGetIndexScan(index, key_count, order_count);
	Scanner *scanner = palloc0(sizeof(Scanner));

	scanner->memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep index scan", ALLOCSET_DEFAULT_SIZES);
	description->opaque = scanner;
	return description;
}

void
scan_restart(IndexScanDesc description, ScanKey keys, int key_count, ScanKey orders,
             int order_count)
{
	Scanner *scanner = description->opaque;

	if (keys != NULL)
		memmove(description->keyData, keys, description->numberOfKeys * sizeof(ScanKeyData));
	MemoryContextReset(scanner->memory);
	*scanner = (Scanner){scanner->memory};
}

void
scan_end(IndexScanDesc description)
{
	Scanner *scanner = description->opaque;

	MemoryContextDelete(scanner->memory);
	pfree(scanner);
}

Size
scan_estimate_shared(PARALLEL_ESTIMATE_PARAMETERS)
{
	return sizeof(SharedSearch);
}

void
scan_init_shared(void *shared)
{
	shared_search_init(shared);
}

static SharedSearch *
shared_of(IndexScanDesc description)
{
	ParallelIndexScanDesc scan = description->parallel_scan;

	return scan != NULL ? (SharedSearch *) ((char *) scan + PARALLEL_METHOD_OFFSET(scan)) : NULL;
}

void
scan_restart_shared(IndexScanDesc description)
{
	shared_search_init(shared_of(description));
}

static void
start(Scanner *scanner, IndexScanDesc description)
{
	MemoryContext caller = MemoryContextSwitchTo(scanner->memory);

	pgstat_count_index_scan(description->indexRelation);
	COUNT_INDEX_SEARCH(description);
	scanner->search = search_create(description->indexRelation, description->xs_snapshot, NULL);
	scanner->search->shared = shared_of(description);
	scanner->fit =
		query_add_steps(scanner->search, description->keyData, description->numberOfKeys);
	MemoryContextSwitchTo(caller);
}

static bool
next_match(IndexScanDesc description)
{
	Scanner *scanner = description->opaque;

	if (scanner->search == NULL)
		start(scanner, description);
	if (scanner->next_match == scanner->search->count)
	{
		scanner->next_match = 0;
		if (scanner->fit == QUERY_UNSATISFIABLE || !search_next(scanner->search))
			return false;
	}

	const Match *match = &scanner->search->matches[scanner->next_match++];

	description->xs_heaptid = pointer_of(match->tid);
	description->xs_recheck = match->number == NUMBER_UNSURE || scanner->fit == QUERY_INCOMPLETE;
	return true;
}

bool
scan_next(IndexScanDesc description, ScanDirection direction)
{
	const Scanner *scanner = description->opaque;

	if (!next_match(description))
		return false;

	int match = scanner->next_match - 1;

	if (match % PREFETCH_ROWS == 0)
		prefetch_rows(description->heapRelation, &scanner->search->matches[match],
		              Min(PREFETCH_ROWS, scanner->search->count - match));
	return true;
}

int64
scan_to_bitmap(IndexScanDesc description, TIDBitmap *bitmap)
{
	int64 count = 0;

	for (; next_match(description); count++)
		tbm_add_tuples(bitmap, &description->xs_heaptid, 1, description->xs_recheck);
	return count;
}
