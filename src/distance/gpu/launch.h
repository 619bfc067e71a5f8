/* What the request, the launch plan and the kernels in cuda/distance_*.cu agree on. */
#ifndef GPUGREP_DISTANCE_GPU_LAUNCH_H
#define GPUGREP_DISTANCE_GPU_LAUNCH_H

#include "common/text.h"
#include "diff/gpu/launch.h"
#include "distance/engine/limits.h"

typedef struct DistanceRequest
{
	DistanceLimits limits;
	uint32_t measure;
	Encoding encoding;
} DistanceRequest;

/* A thread takes a pair of up to so many words of the table, in 3 ms by calculation. */
#define MAX_SHORT_WORDS 65536

ANY_DEVICE bool
is_short_pair(uint32_t old_bytes, uint32_t new_bytes)
{
	uint64_t columns = old_bytes < new_bytes ? old_bytes : new_bytes;
	uint64_t rows = old_bytes < new_bytes ? new_bytes : old_bytes;

	return (columns / WORD_COLUMNS + 1) * rows <= MAX_SHORT_WORDS;
}

/* In place of a long pair's number, until that is stored. */
#define LONG_PAIR (-1)

/* A constant whose masks a block keeps: for each word, a table for each byte of a character. */
#define MAX_CONSTANT_WORDS 4
#define CONSTANT_WORD_MASKS (MAX_CHARACTER_BYTES * 256)
#define CONSTANT_THREADS 256
#define CONSTANT_BLOCKS 4 /* for each multiprocessor */

/* Pairs come in groups of one for each thread of a block. A slice is every so many groups. */
typedef struct ShortLaunch
{
	DevicePairs pairs;
	int32_t *numbers; /* all addresses here and below are on the device */
	DistanceLimits limits;
	Measure measure;
	uint32_t max_pair_bytes;
	uint32_t slice;
	uint32_t slices;
	void *carries; /* for each 16 rows, a word for each thread: of 32 bits, or 64 with swaps */
} ShortLaunch;

#define LIST_THREADS 256
#define DECODE_THREADS 512

typedef struct LongPair
{
	uint32_t row;
	uint32_t bytes[SIDES];
} LongPair;

typedef struct ListLaunch
{
	DevicePairs pairs;
	int32_t *numbers;
	uint32_t *found; /* past the room if some pairs are not listed */
	LongPair *listed;
	uint32_t room;
} ListLaunch;

typedef struct Decoding
{
	uint32_t row;
	Box box; /* where the tokens go, and then what lies between their common ends */
	uint32_t characters;
	uint32_t token_bits; /* no token has a higher bit than these */
} Decoding;

typedef struct DecodeLaunch
{
	DevicePairs pairs;
	Decoding *decodings; /* one for each block */
	uint32_t *tokens;
} DecodeLaunch;

typedef struct StoreLaunch
{
	const Answer *answers;
	uint32_t count;
	int32_t *numbers;
} StoreLaunch;

#endif
