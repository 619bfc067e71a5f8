#ifndef GPUGREP_DEVICE_INPUT_H
#define GPUGREP_DEVICE_INPUT_H

#include "common/span.h"

#define MAX_COLUMNS 2

/* Cargoes with the same columns can travel as one job, which runs their programs in turn. */
#define MAX_PROGRAMS 8

/* What a kernel family wants sent to the GPU. The columns arrive there packed. */
typedef struct JobInput
{
	Span program; /* in the family's own format, without pointers */
	struct
	{
		const Span *values;
		size_t rows; /* 0 for a column that is not used */
	} columns[MAX_COLUMNS];
	size_t output_capacity;
} JobInput;

#endif
