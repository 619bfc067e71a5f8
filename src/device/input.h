/* What a backend asks the GPU to run. */
#ifndef GPUGREP_DEVICE_INPUT_H
#define GPUGREP_DEVICE_INPUT_H

#include "common/sink.h"

#define MAX_COLUMNS 2

/* Inputs with the same columns can travel as one job, which runs their programs in turn. */
#define MAX_PROGRAMS 8

/* A place holds one version at a time, and asking for another drops it. */
typedef struct CacheKey
{
	uint64_t owner; /* an index, or 0 for a family's own tables */
	uint64_t place;
	uint64_t version;
} CacheKey;

/* Rows that the GPU's cache holds, or is offered. */
typedef struct CachedPart
{
	CacheKey key;
	uint64_t rows;
} CachedPart;

/* The most parts and rows in one column. */
#define MAX_PARTS 4096
#define MAX_COLUMN_ROWS (UINT32_C(1) << 28)

/*
 * With only values, they are sent for this job. With a part too, the cache may then keep them under
 * its key. With only parts, the column is those that the cache holds, one after the other.
 */
typedef struct ColumnInput
{
	const Span *values;
	size_t rows; /* of those; 0 for none */

	/* If the values already lie in one of the shared buffers, they are not copied again. */
	const ColumnWriter *packed;

	const CachedPart *parts;
	size_t part_count;

	/*
	 * For a family's own tables, which come with values and a part. While this is true, the sender
	 * leaves the values out. If they turn out to be gone, it sends the job again with them.
	 */
	bool *is_cached;
} ColumnInput;

typedef struct JobInput
{
	Span program; /* in the family's own format, without pointers */
	ColumnInput columns[MAX_COLUMNS];
	size_t output_capacity;
	Sink sink; /* for a family that gives a number for each row */

	/* For the cache's policy: any number that is the same throughout a statement, and then grows.
	 */
	int64_t statement;
	bool insists; /* these values are worth more than all that earlier statements used */

	const char *family; /* that runs it, which need not be the one that counts it */
} JobInput;

#endif
