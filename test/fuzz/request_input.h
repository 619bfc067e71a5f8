/* The request target's inputs: one or more records, each a heading and then the job's buffer. */
#ifndef GPUGREP_REQUEST_INPUT_H
#define GPUGREP_REQUEST_INPUT_H

#include "device/protocol.h"

typedef struct Heading
{
	uint8_t family;             /* its place in gpu_families */
	uint8_t is_old_card;        /* if odd */
	uint8_t failing_allocation; /* counted from 1 */
	uint8_t unused;
	JobSizes sizes;
} Heading;

typedef struct Record
{
	Heading heading;
	Span buffer; /* shorter than the manifest says, if the input ends first */
} Record;

/* Returns false at the input's end. */
extern bool take_record(Span *input, Record *record);

/* Returns the size written, or 0 if that would be more than `room`. */
extern size_t write_record(Heading heading, const JobInput *inputs, int count, uint8_t *target,
                           size_t room, const Arena *arena);

#endif
