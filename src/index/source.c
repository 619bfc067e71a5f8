#include "compat.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "index/nulls.h"
#include "index/prefetch.h"
#include "index/ranking.h"
#include "index/source.h"
#include "index/visibility.h"
#include "pipeline/best.h"

typedef struct IndexSource
{
	TupleSource tuples;
	Relation index;
	IndexUser user;
	IndexScanDesc fetcher; /* only for fetching, and for the lock that SERIALIZABLE needs */
	TupleTableSlot *slot;
	MemoryContext scan_memory;
	MemoryContext page_memory;

	bool has_started;
	IndexRequest request;
	Sink sink;

	/* Where matches come from. Each is NULL once it has no more. */
	IndexSearch *search;
	Ranking *ranking;
	NullSearch *nulls;
	bool has_nulls_left;

	const Match *matches;
	int count;
	int next;
	int prefetched; /* the first that has not been */
} IndexSource;

/* The row's page stays pinned until another page is fetched from. */
static bool
fetch(IndexSource *source, Tid tid, TupleRow *row)
{
	const BufferHeapTupleTableSlot *slot = (const BufferHeapTupleTableSlot *) source->slot;

	source->fetcher->xs_heaptid = pointer_of(tid);
	source->fetcher->xs_heap_continue = false;
	pgstat_count_index_tuples(source->index, 1);
	if (!index_fetch_heap(source->fetcher, source->slot))
		return false;
	*row = (TupleRow){slot->base.tuple->t_data, NULL, slot->base.tuple->t_self,
	                  slot->base.tuple->t_len};
	source->tuples.buffer = slot->buffer;
	return true;
}

static bool
judge(void *context, Tid tid, Datum *result)
{
	IndexSource *source = context;
	TupleRow row;

	return fetch(source, tid, &row) && source->user.evaluate(source->tuples.context, &row, result);
}

/* A DELETE does not touch the index, so SERIALIZABLE needs a lock on the rows that go unfetched. */
static void
start_counting(IndexSource *source)
{
	IndexSearch *search = source->search;

	PredicateLockRelation(source->tuples.table, source->tuples.snapshot);
	search->reads_to_end = true;
	if (search->reader.has_directory)
		search->counted_table = source->tuples.table;
}

static void
start(IndexSource *source)
{
	IndexRequest *request = &source->request;
	Snapshot snapshot = source->tuples.snapshot;

	source->has_started = true;
	pgstat_count_index_scan(source->index);

	Reader reader = reader_open(source->index, snapshot);

	/* An empty table gives no row a chance to raise an error. */
	if (reader.segments == 0 && reader.has_nulls)
		return;
	*request = (IndexRequest){.bounds = sink_of_all_rows().bounds};
	source->user.make_request(source->tuples.context, request);
	source->sink = (Sink){SINK_ROWS, .bounds = request->bounds};
	source->has_nulls_left =
		request->wants_nulls && (request->shared == NULL ||
	                             !pg_atomic_exchange_u32(&request->shared->are_nulls_taken, true));
	if (bounds_are_empty(request->bounds))
		return;
	if (request->order != SINK_ROWS && request->program != NULL)
		source->ranking = ranking_begin(request, source->index, snapshot, judge, source);
	else
		source->search = request_search(request, source->index, snapshot, &source->sink);
	if (request->counts != NULL)
		start_counting(source);
}

static void
find_texts(IndexSource *source)
{
	IndexSearch *search = source->search;

	if (search_next(search))
	{
		count_visible_matches(search);
		source->matches = search->matches;
		source->count = search->count;
		return;
	}
	if (source->request.counts != NULL)
		source->request.counts->rows += search->counted;
	pgstat_count_index_tuples(source->index, search->counted);
	source->search = NULL;
}

static void
find_nulls(IndexSource *source)
{
	if (source->nulls == NULL)
		source->nulls = nulls_begin(source->tuples.table, source->index, source->tuples.snapshot);
	source->has_nulls_left = nulls_next(source->nulls);
	source->matches = source->nulls->matches;
	source->count = source->nulls->count;
}

/* Replaces the matches, maybe with none. Returns false at the end. */
static bool
find_matches(IndexSource *source)
{
	bool has_texts_left = source->search != NULL || source->ranking != NULL;

	source->next = source->count = 0;
	if (source->has_nulls_left && (source->request.nulls_first || !has_texts_left))
		find_nulls(source);
	else if (source->ranking != NULL)
	{
		source->count = ranking_next(source->ranking, &source->matches);
		source->ranking = source->count > 0 ? source->ranking : NULL;
	}
	else if (source->search != NULL)
		find_texts(source);
	else
		return false;
	return true;
}

static bool
is_same_page(Tid a, Tid b)
{
	return a.block_low == b.block_low && a.block_high == b.block_high;
}

/* How many of the matches from the next on are for its row. */
static int
count_items(const IndexSource *source)
{
	const Match *first = &source->matches[source->next];
	int count = 1;

	while (source->next + count < source->count && first[count].is_later_item)
		count++;
	return count;
}

static const Known *
known_of(const IndexSource *source, const Match *matches, int count)
{
	if (matches->number == NUMBER_UNSURE)
		return NULL;

	Known *known = MemoryContextAlloc(source->page_memory, known_size(count));

	known->count =
		source->request.function->yield == YIELD_LIST && matches->number == NO_ITEMS ? 0 : count;
	for (int i = 0; i < known->count; i++)
		known->numbers[i] = matches[i].number;
	return known;
}

static void
fetch_page(IndexSource *source)
{
	TupleSource *tuples = &source->tuples;
	IndexCounts *counts = source->request.counts;
	Tid first = source->matches[source->next].tid;

	MemoryContextReset(source->page_memory);
	while (source->next < source->count && tuples->count < MaxHeapTuplesPerPage &&
	       is_same_page(source->matches[source->next].tid, first))
	{
		const Match *match = &source->matches[source->next];
		int count = count_items(source);

		if (source->next >= source->prefetched && source->ranking == NULL)
		{
			int ahead = Min(PREFETCH_ROWS, source->count - source->next);

			prefetch_rows(tuples->table, match, ahead);
			source->prefetched = source->next + ahead;
		}

		bool is_visible = fetch(source, match->tid, &tuples->rows[tuples->count]);

		if (counts != NULL)
			counts->fetches++;
		if (counts != NULL && match->number != NUMBER_UNSURE)
			counts->rows += is_visible;
		else if (is_visible)
			tuples->rows[tuples->count++].known = known_of(source, match, count);
		source->next += count;
	}
}

static void
release_page(IndexSource *source)
{
	ExecClearTuple(source->slot);
	table_index_fetch_reset(source->fetcher->xs_heapfetch);
}

static bool
advance(TupleSource *tuples, Chunk *chunk)
{
	IndexSource *source = (IndexSource *) tuples;

	tuples->next = tuples->count = 0;
	if (source->next < source->count)
	{
		fetch_page(source);
		return true;
	}

	/* The search may have far to go, and the rows in hand may be all that is needed. */
	if (chunk->count > 0 || tuples->source.work_limit != NO_WORK_LIMIT)
		return chunk->is_full = true;

	MemoryContext caller = MemoryContextSwitchTo(source->scan_memory);

	if (!source->has_started)
		start(source);

	bool has_more = find_matches(source);

	MemoryContextSwitchTo(caller);
	source->prefetched = 0;
	if (!has_more)
		release_page(source);
	return has_more;
}

static void
rewind_search(Source *base)
{
	IndexSource *source = (IndexSource *) base;

	tuple_source_reset(&source->tuples);
	release_page(source);
	if (source->ranking != NULL)
		ranking_end(source->ranking);
	if (source->nulls != NULL)
		nulls_end(source->nulls);
	MemoryContextReset(source->scan_memory);
	source->search = NULL;
	source->ranking = NULL;
	source->nulls = NULL;
	source->has_started = source->has_nulls_left = false;
	source->next = source->count = 0;
}

static void
end_search(Source *base)
{
	IndexSource *source = (IndexSource *) base;

	rewind_search(base);
	ExecDropSingleTupleTableSlot(source->slot);
	index_endscan(source->fetcher);
}

TupleSource *
index_source_create(Relation table, Relation index, Snapshot snapshot, const List *texts,
                    IndexUser user)
{
	IndexSource *source = palloc0(sizeof(IndexSource));

	tuple_source_init(&source->tuples, table, snapshot, texts);
	source->tuples.source.rewind = rewind_search;
	source->tuples.source.end = end_search;
	source->tuples.advance = advance;
	source->tuples.has_answers = true;
	source->index = index;
	source->user = user;
	source->fetcher = BEGIN_INDEX_SCAN(table, index, snapshot);
	source->slot = table_slot_create(table, NULL);
	source->scan_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep index search", ALLOCSET_DEFAULT_SIZES);
	source->page_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep index rows", ALLOCSET_DEFAULT_SIZES);
	return &source->tuples;
}
