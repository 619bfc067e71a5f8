/* What a plan node asks of an index. */
#ifndef GPUGREP_INDEX_REQUEST_H
#define GPUGREP_INDEX_REQUEST_H

#include "index/search.h"

/* The visible rows that the index was sure of, which a count need not be given. */
typedef struct IndexCounts
{
	uint64 rows;
	uint64 fetches; /* from the table, of any row */
} IndexCounts;

typedef struct IndexRequest
{
	const BatchFunction *function;
	void *program; /* if NULL, the index is unsure of every row */
	int text;      /* which of the function's is the indexed one */
	Span constant; /* the other, if it has two */
	Tally *tally;
	SharedSearch *shared; /* in a parallel scan, which is never in order */

	/* Which rows are wanted. Others may come too. */
	Bounds bounds;
	bool wants_nulls;
	bool wants_empty_lists;

	SinkKind order; /* SINK_ROWS for none */
	bool nulls_first;
	int expected_rows; /* that will be read, if in order */

	/* For a count. Rows must then also be within the bounds of every further request. */
	IndexCounts *counts;
	const struct IndexRequest *further;
	Sink sink; /* of a further request: its bounds */
} IndexRequest;

static inline IndexSearch *
request_search(const IndexRequest *request, Relation index, Snapshot snapshot, const Sink *sink)
{
	IndexSearch *search = search_create(index, snapshot, request->tally);

	search->shared = request->shared;
	search->wants_empty_lists = request->wants_empty_lists;
	for (const IndexRequest *each = request; each != NULL; each = each->further)
		if (each->program == NULL)
			return search;
	for (const IndexRequest *each = request; each != NULL; each = each->further)
	{
		Step *step = search_add_step(search, each->function, each->program,
		                             each == request ? sink : &each->sink);

		step->columns[each->text] = 0;
		step->columns[!each->text] = NO_COLUMN;
		step->constants[!each->text] = each->constant;
	}
	return search;
}

#endif
