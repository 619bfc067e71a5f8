/* Finds one text attribute in many heap tuples, several times faster than heap_getattr() would. */
#ifndef GPUGREP_PIPELINE_ATTRIBUTE_H
#define GPUGREP_PIPELINE_ATTRIBUTE_H

#include "access/htup.h"
#include "access/tupdesc.h"

#include "pipeline/function.h"

/* What an index has found out about a row: a verdict or a number, or the items of a list. */
typedef struct Known
{
	int32 count;
	int32 numbers[FLEXIBLE_ARRAY_MEMBER];
} Known;

static inline size_t
known_size(size_t count)
{
	return offsetof(Known, numbers) + count * sizeof(int32);
}

static inline RowList
list_of_known(const Known *known)
{
	return (RowList){(const uint32 *) known->numbers, known->count};
}

typedef struct TupleRow
{
	HeapTupleHeader tuple;
	const Known *known; /* or NULL */
	ItemPointerData tid;
	uint16 length;
} TupleRow;

typedef struct AttributeReader AttributeReader;

extern AttributeReader *attribute_reader_create(TupleDesc descriptor, AttrNumber attribute);

/* The length of the value in a tuple from before the attribute was added. */
extern size_t attribute_missing_length(const AttributeReader *reader);

/* Gives the values as a chunk has them. Returns whether none is NULL or toasted. */
extern bool attribute_read(const AttributeReader *reader, const TupleRow *rows, int count,
                           Span *restrict values);

#endif
