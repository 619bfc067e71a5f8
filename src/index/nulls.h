/* Finds the rows whose indexed value is NULL, which no search lists. */
#ifndef GPUGREP_INDEX_NULLS_H
#define GPUGREP_INDEX_NULLS_H

#include "access/relscan.h"
#include "nodes/execnodes.h"

#include "index/search.h"

#define MAX_PAGE_ITEMS ((int) (PAGE_BYTES / sizeof(PageItem)))

typedef struct NullSearch
{
	Match matches[MAX_PAGE_ITEMS]; /* all unsure, and dead rows among them */
	int count;

	Reader reader;
	uint32 next_segment;
	Segment segment;
	int next_page;

	/* For an index that does not record NULLs. */
	TableScanDesc table_scan;
	TupleTableSlot *slot;
	ExprState *predicate;
	ExprState *value;
	ExprContext *context;
} NullSearch;

extern NullSearch *nulls_begin(Relation table, Relation index, Snapshot snapshot);

/* Replaces the matches, maybe with none. Returns false at the end. */
extern bool nulls_next(NullSearch *nulls);

extern void nulls_end(NullSearch *nulls);

#endif
