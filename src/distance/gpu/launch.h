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

/* On the card a needle is the old text, and gives the columns. Otherwise the shorter text does. */
ANY_DEVICE uint32_t
column_bytes(Measure measure, uint32_t old_bytes, uint32_t new_bytes)
{
	return finds_part(measure) || old_bytes < new_bytes ? old_bytes : new_bytes;
}

/* A strip's masks cost as much as a word's worth of rows. */
ANY_DEVICE bool
is_short_pair(Measure measure, uint32_t old_bytes, uint32_t new_bytes)
{
	uint64_t columns = column_bytes(measure, old_bytes, new_bytes);
	uint64_t rows = (uint64_t) old_bytes + new_bytes - columns;

	return (columns / WORD_COLUMNS + 1) * (rows > WORD_COLUMNS ? rows : WORD_COLUMNS) <=
	       MAX_SHORT_WORDS;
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
	Box box; /* where the tokens go, and then what is left of them if they are trimmed */
	uint32_t characters;
	uint32_t token_bits; /* no token has a higher bit than these */
} Decoding;

typedef struct DecodeLaunch
{
	DevicePairs pairs;
	Decoding *decodings; /* one for each block */
	uint32_t *tokens;
	bool trims;
} DecodeLaunch;

typedef struct StoreLaunch
{
	const Answer *answers;
	uint32_t count;
	int32_t *numbers;
} StoreLaunch;

#endif
