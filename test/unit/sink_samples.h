/* Cases for a sink on either device, and a plain oracle. */
#ifndef GPUGREP_SINK_SAMPLES_H
#define GPUGREP_SINK_SAMPLES_H

#include "common/arena.h"
#include "common/sink.h"

typedef struct SinkCase
{
	Sink sink;
	const int32_t *numbers;
	size_t rows;
	size_t room; /* in Answers */
} SinkCase;

/* With ties, extremes and sentinels, and room for every row. */
extern SinkCase random_sink_case(size_t rows, const Arena *arena);

/* Whether that is the output that sorting the numbers leads to. */
extern bool is_sink_output(const SinkCase *sample, Span output, const Arena *arena);

#endif
