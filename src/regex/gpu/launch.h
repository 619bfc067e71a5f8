/* What the launch plan, the kernels in cuda/regex.cu and the sender agree on. */
#ifndef GPUGREP_REGEX_GPU_LAUNCH_H
#define GPUGREP_REGEX_GPU_LAUNCH_H

#include "common/sink.h"
#include "device/column.h"
#include "regex/engine/machine.h"
#include "regex/engine/recode.h"

#define REGEX_THREADS 256

/* A small DFA is a table of bytes in shared memory. The spare word spreads states over banks. */
#define SHARED_DFA_STRIDE 260

/* As many as fit in the 64 KB that a block can have on every supported card. */
#define SHARED_DFA_STATES 240

/* In a round, each thread reads a piece of a long row, and at least one a pass is got through. */
#define ROW_PIECE_BYTES 512
#define PASSES_PER_ROUND 3

/* Where a thread must read a whole row or line by itself, a longer one is left to the CPU. */
ANY_DEVICE size_t
longest_for_thread(const Machine *machine)
{
	return machine->kind == MACHINE_DFA ? 8 * LONG_ROW_BYTES : LONG_ROW_BYTES;
}

/* What becomes of a row that is not ASCII. */
typedef enum NonAscii
{
	NON_ASCII_READ, /* the machine reads it as it is */
	NON_ASCII_UNSURE,
	NON_ASCII_UTF8, /* it is recoded as it is read */
	NON_ASCII_OTHER_MULTIBYTE
} NonAscii;

/* A program is a Machine, and then from the next unit on these options, unless both are 0. */
typedef struct RegexOptions
{
	uint32_t is_inexact;
	uint32_t non_ascii;

	/* As in the Recoder, except that a byte that continues a UTF-8 character has a length of 0. */
	uint32_t known_codes;
	uint8_t length_of[SYMBOLS];
	uint8_t known[];
} RegexOptions;

/* A program on the device. */
typedef struct DeviceRegex
{
	const Machine *machine;
	const void *shared_table; /* what each block copies to its shared memory */
	uint32_t shared_bytes;    /* a multiple of 16 */
	int32_t match;            /* a matching row's number */
	uint32_t non_ascii;
	const RegexOptions *options;
	uint64_t *unknown_blocks; /* a bit for each block of codes in which one was not known */
} DeviceRegex;

/* How far the search of a long row has come, so that it can go on in the next launch. */
typedef struct LongRow
{
	uint32_t row;
	uint32_t units_read;
	uint64_t state[NFA_MAX_WORDS];
} LongRow;

/* All addresses are on the device. */
typedef struct RegexLaunch
{
	DeviceRegex regex;
	DeviceColumn column;
	int32_t *numbers; /* for each row */

	uint64_t first_byte;  /* for this launch */
	uint32_t chunk_bytes; /* for each thread; a block's chunks divide PART_ALIGNMENT */
	uint32_t *has_mixed;  /* set if some chunk has a row that cannot be read as it is */

	LongRow *long_rows;   /* for this launch */
	uint32_t rounds;      /* that it may spend on each */
	uint32_t *unfinished; /* set if one needs more */
} RegexLaunch;

#endif
