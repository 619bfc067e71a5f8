/* The parameters of the kernels in cuda/sink.cu and cuda/column.cu. Addresses are the device's. */
#ifndef GPUGREP_DEVICE_LAUNCH_H
#define GPUGREP_DEVICE_LAUNCH_H

#include "common/radix_select.h"
#include "device/column.h"
#include "device/compact.h"

#define SINK_THREADS COMPACT_THREADS
#define SINK_BLOCK_ROWS (SINK_THREADS * 32)

/* What a sink's launches leave for each other. It starts as zeros. */
typedef struct SinkState
{
	Selection selection;
	uint32_t is_selected; /* every digit is settled */
	uint32_t counted;
	uint32_t counts[DIGITS];
} SinkState;

typedef struct SinkLaunch
{
	Sink sink;
	const int32_t *numbers;
	Compaction listed;
	SinkState *state;
	int32_t shift;
	uint32_t room; /* in Answers */
	SinkOutput *output;
	const uint64_t *note; /* or NULL */
} SinkLaunch;

typedef struct SendLaunch
{
	const SinkOutput *source;
	SinkOutput *target;
	uint32_t room;
} SendLaunch;

#define COLUMN_THREADS 256
#define COLUMN_BLOCK_UNITS (COLUMN_THREADS * 16)

typedef struct NonAsciiLaunch
{
	PackedColumn column;
	uint32_t *bitmap; /* zeroed */
} NonAsciiLaunch;

typedef struct ProbeLaunch
{
	DeviceColumn column;
	int32_t *numbers;
} ProbeLaunch;

#endif
