/*
 * A table's visible rows as an index finds them, each with what the index knows of it. Only the
 * rows that a search lets through are fetched.
 */
#ifndef GPUGREP_INDEX_SOURCE_H
#define GPUGREP_INDEX_SOURCE_H

#include "index/request.h"
#include "pipeline/tuple_source.h"

/* The user's part, which gets the source's `context`. */
typedef struct IndexUser
{
	/* Called as each scan starts, unless the index is empty. */
	void (*make_request)(void *context, IndexRequest *request);

	/* In an ordered scan: the result of a row that the index is unsure of, if it is wanted. */
	bool (*evaluate)(void *context, const TupleRow *row, Datum *result);
} IndexUser;

/* `texts` has the numbers of the table's attributes that are the source's columns. */
extern TupleSource *index_source_create(Relation table, Relation index, Snapshot snapshot,
                                        const List *texts, IndexUser user);

#endif
