/* What the launch plan in gpu_plan.c and the kernels in cuda/regex.cu agree on. */
#ifndef GPUGREP_REGEX_GPU_LAUNCH_H
#define GPUGREP_REGEX_GPU_LAUNCH_H

#include "device/column.h"
#include "regex/engine/machine.h"

#define REGEX_THREADS 256

/* A small DFA is a table of bytes in shared memory. The spare word spreads states over banks. */
#define SHARED_DFA_STRIDE 260

/* As many as fit in the 64 KB that a block can have on every supported card. */
#define SHARED_DFA_STATES 240

/* Where a thread must read a whole row or line by itself, a longer one is left to the CPU. */
ANY_DEVICE size_t
longest_for_thread(const Machine *machine)
{
	return machine->kind == MACHINE_DFA ? 8 * LONG_ROW_BYTES : LONG_ROW_BYTES;
}

/* How far the search of a long row has come, so that it can go on in the next launch. */
typedef struct LongRow
{
	uint32_t row;
	uint32_t units_read;
	uint64_t state[NFA_MAX_WORDS];
} LongRow;

/* One of several columns that are searched together. Rows and blocks are numbered across them. */
typedef struct RegexPart
{
	PackedColumn column;
	uint32_t first_row;
	uint32_t first_block;
} RegexPart;

/* All addresses are on the device. */
typedef struct RegexLaunch
{
	PackedColumn column;
	const RegexPart *parts; /* in its place, if there are any */
	uint32_t part_count;

	const Machine *machine;
	const void *shared_table; /* what each block copies to its shared memory */
	uint32_t shared_bytes;    /* a multiple of 16 */
	uint32_t chunk_bytes;     /* of text for each thread, at most LONG_ROW_BYTES */
	uint8_t *matched;         /* for each row */

	LongRow *long_rows;
	uint32_t rounds;      /* that one launch may spend on a long row */
	uint32_t *unfinished; /* set if some long row needs more */
} RegexLaunch;

#endif
