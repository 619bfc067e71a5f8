/* What a plan node asks of an index. */
#ifndef GPUGREP_INDEX_REQUEST_H
#define GPUGREP_INDEX_REQUEST_H

#include "index/search.h"

typedef struct IndexRequest
{
	const BatchFunction *function;
	void *program; /* if NULL, the index is unsure of every row */
	int text;      /* which of the function's is the indexed one */
	Span constant; /* the other, if it has two */
	Tally *tally;

	/* Which rows are wanted. Others may come too. */
	Bounds bounds;
	bool wants_nulls;
	bool wants_empty_lists;

	SinkKind order; /* SINK_ROWS for none */
	bool nulls_first;
	int expected_rows; /* that will be read, if in order */
} IndexRequest;

static inline IndexSearch *
request_search(const IndexRequest *request, Relation index, Snapshot snapshot, const Sink *sink)
{
	IndexSearch *search = search_create(index, snapshot, request->tally);

	search->wants_empty_lists = request->wants_empty_lists;
	if (request->program == NULL)
		return search;

	Step *step = search_add_step(search, request->function, request->program, sink);

	step->columns[request->text] = 0;
	step->columns[!request->text] = NO_COLUMN;
	step->constants[!request->text] = request->constant;
	return search;
}

#endif
