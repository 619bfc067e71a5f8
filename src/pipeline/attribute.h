/* Finds one text column in many heap tuples, several times faster than heap_getattr() would. */
#ifndef GPUGREP_PIPELINE_ATTRIBUTE_H
#define GPUGREP_PIPELINE_ATTRIBUTE_H

#include "common/span.h"
#include "pipeline/feeder.h"

/* A value's Span has no data for SQL's NULL, and this length if its data is a toasted datum. */
#define TOASTED SIZE_MAX

typedef struct ColumnReader ColumnReader;

extern ColumnReader *column_reader_create(TupleDesc descriptor, AttrNumber attribute);
extern AttrNumber column_reader_attribute(const ColumnReader *reader);

/* Returns whether every value is plain: neither NULL nor TOASTED. */
extern bool column_read(const ColumnReader *reader, const Row *rows, int count,
                        Span *restrict values);

#endif
