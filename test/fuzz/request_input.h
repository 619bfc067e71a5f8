/* The request target's inputs: records of a heading, the job's buffer and a shared column. */
#ifndef GPUGREP_REQUEST_INPUT_H
#define GPUGREP_REQUEST_INPUT_H

#include "device/protocol.h"

typedef struct Heading
{
	uint8_t family;             /* its place in gpu_families; no family if just past them */
	uint8_t is_old_card;        /* if odd */
	uint8_t failing_allocation; /* counted from 1 */
	uint8_t is_pinned;          /* if odd */
	uint32_t shared_size;       /* of shared column 0 */
	JobSizes sizes;
} Heading;

typedef struct Record
{
	Heading heading;
	Span buffer; /* shorter than the heading says, if the input ends first */
	Span shared; /* likewise */
} Record;

/* Returns false at the input's end. */
extern bool take_record(Span *input, Record *record);

/*
 * The first column that the heading's sizes share stays shared. Returns the size written, or 0 if
 * that would be more than `room`.
 */
extern size_t write_record(Heading heading, const JobInput *inputs, int count, uint8_t *target,
                           size_t room, const Arena *arena);

#endif
