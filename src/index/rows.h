/* Rows that have been read from the index. */
#ifndef GPUGREP_INDEX_ROWS_H
#define GPUGREP_INDEX_ROWS_H

#include "index/reader.h"

typedef struct Entry
{
	Tid tid;
	uint16 recheck; /* 1 if the index cannot tell whether the row matches */
} Entry;

/* All zero is an empty list. It grows in the current memory context, as do its texts. */
typedef struct Rows
{
	int count;
	int capacity;
	Entry *entries;
	Span *texts;
	size_t bytes;
	bool has_broken; /* some row's text could not be read, and its entry says to recheck it */
} Rows;

extern void rows_add(Rows *rows, Entry entry, Span text);

/* Adds a row with its whole text, which may point into the page. */
extern void rows_add_item(Rows *rows, Reader *reader, const DataPage *page, int i);

/* Adds all the rows of a page, dead ones included. */
extern void rows_add_page(Rows *rows, Reader *reader, const Segment *segment, int page);

#endif
