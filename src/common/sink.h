/*
 * A sink reduces a number for each row to the few that a query wants, on the device that made
 * them. Only its output crosses the bus. sink.c runs it on the CPU, and cuda/sink.cu on the GPU.
 */
#ifndef GPUGREP_COMMON_SINK_H
#define GPUGREP_COMMON_SINK_H

#include "common/packed.h"

/* In place of a row's number. Every sink lists such a row, and none counts or ranks it. */
#define NUMBER_UNSURE INT32_MIN        /* it must be evaluated alone, if the query reaches it */
#define NUMBER_SKIPPED (INT32_MIN + 1) /* the GPU has left it to the CPU's engine */
#define MIN_NUMBER (INT32_MIN + 2)

/* Set in an item of a row's list that may not belong there. */
#define ITEM_UNSURE 0x40000000

typedef enum SinkKind
{
	SINK_ROWS,   /* lists the rows whose numbers are within the bounds */
	SINK_COUNT,  /* counts them */
	SINK_LOWEST, /* narrows the bounds to the k-th best of them, and lists those left, ties included
	              */
	SINK_HIGHEST,
	SINK_KINDS
} SinkKind;

/* Both are included. */
typedef struct Bounds
{
	int32_t low;
	int32_t high;
} Bounds;

typedef struct Sink
{
	uint32_t kind;
	uint32_t k;
	Bounds bounds;
} Sink;

typedef struct Answer
{
	uint32_t row;
	int32_t number;
} Answer;

/*
 * What a sink gives. Its Answers follow, in the order of their rows. A family that gives a list for
 * each row writes the same, with an Answer for each item.
 */
typedef struct SinkOutput
{
	uint32_t listed;    /* the Answers that follow */
	uint32_t rows_done; /* all, unless the Answers filled the output: then later rows lack some */
	Bounds bounds;      /* as narrowed */
	uint64_t counted;   /* by SINK_COUNT, over all the rows */
	uint64_t note;      /* the family's own */
} SinkOutput;

static inline Sink
sink_of_all_rows(void)
{
	Sink sink = {SINK_ROWS, 0, {MIN_NUMBER, INT32_MAX}};

	return sink;
}

ANY_DEVICE bool
is_within(Bounds bounds, int32_t number)
{
	return number >= bounds.low && number <= bounds.high;
}

ANY_DEVICE Answer *
answers_of(const SinkOutput *output)
{
	return (Answer *) (output + 1);
}

static inline size_t
sink_output_size(size_t answers)
{
	return sizeof(SinkOutput) + answers * sizeof(Answer);
}

/* `output` has room for an Answer for each row. */
extern void sink_on_cpu(Sink sink, const int32_t *numbers, size_t rows, SinkOutput *output);

#endif
