/* What the launch plan, the kernels in cuda/extract.cu and the sender agree on. */
#ifndef GPUGREP_EXTRACT_GPU_LAUNCH_H
#define GPUGREP_EXTRACT_GPU_LAUNCH_H

#include "common/sink.h"
#include "device/column.h"
#include "extract/engine/extractor.h"

#define EXTRACT_THREADS 128

/* A thread's slots are in shared memory, of which this takes 45 kB. */
#define MAX_GPU_CUTS 84

/* Unlike any MachineKind: a program that starts otherwise is the regex family's, as a filter. */
#define PROGRAM_EXTRACTS 0x45585452

/* A program is this, and then an Extractor. */
typedef struct ExtractOptions
{
	uint32_t kind;
	uint32_t reads_any_byte; /* or else the rows that are not ASCII are skipped */
	Wanted wanted;
} ExtractOptions;

/* For a slice of the column, made of whole parts. All addresses are on the device. */
typedef struct ExtractLaunch
{
	ExtractOptions options;
	const Extractor *extractor;
	uint32_t slot_stride; /* odd, so that threads use different banks */
	DeviceColumn column;

	uint32_t first_row;
	uint32_t rows;
	uint64_t first_byte;
	uint8_t *marks;         /* one for each of the slice's bytes */
	uint32_t *counts;       /* of each row's offsets, or SKIPS_ROW */
	uint32_t *block_counts; /* of answers; and then where each block's start in the slice */
	const uint32_t *slice_answers;

	uint32_t *earlier_answers; /* in earlier slices, but at most one more than the room */
	uint32_t room;
	SinkOutput *output;
} ExtractLaunch;

#define SKIPS_ROW UINT32_MAX

#endif
