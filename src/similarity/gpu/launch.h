/* What the launch plan, the kernel in cuda/similarity.cu and the sender agree on. */
#ifndef GPUGREP_SIMILARITY_GPU_LAUNCH_H
#define GPUGREP_SIMILARITY_GPU_LAUNCH_H

#include "common/probe.h"
#include "common/sink.h"
#include "similarity/engine/symbols.h"

/* A block is one warp, and each lane takes a word of a plane at a time. */
#define SIMILARITY_THREADS 32
#define PLANE_WORD_ROWS 32

/* For the best rows, distances and similarities are put into so many classes, the closest first. */
#define RANKS 256

/* An Answer's row is a place, and its number is the probe's number times this, plus the distance.
 */
#define DISTANCE_CODES 512
#define CODE_NOT_KNOWN (DISTANCE_CODES - 1)
#define MAX_GPU_PROBES (1 << 16)

typedef struct ProbeTask
{
	uint32_t first; /* of the places whose lengths will do */
	uint32_t end;
	int32_t edits; /* the most that any of them is allowed */
	uint32_t first_feature;
	uint32_t feature_count;
} ProbeTask;

/*
 * The program. A ProbeTask for each row of the first column follows it, and then their features.
 * That column has the probes' symbols. The second has each place's, and then a row with the planes.
 */
typedef struct SimilarityRequest
{
	uint32_t counts_swaps;
	uint32_t is_similarity;
	int32_t max_distance;
	uint32_t loss;
	uint32_t plane_count; /* with the padding's */
	uint32_t plane_words;
	uint32_t wanted_kind;
	uint32_t wanted_count;
} SimilarityRequest;

/* A block's shared memory. Where each of its probe's features has its plane follows, in words. */
typedef struct SimilarityShared
{
	SymbolMasks masks;
	uint32_t queue[2 * SIMILARITY_THREADS];
} SimilarityShared;

/* All addresses are on the device. */
typedef struct SimilarityLaunch
{
	SimilarityRequest request;
	PackedColumn probes;
	PackedColumn table;
	const ProbeTask *tasks;
	const uint16_t *features;

	uint32_t first_probe;
	uint32_t shares; /* the blocks for each probe */

	/* For the best rows, a first launch only counts each probe's by rank. Otherwise NULL. */
	uint32_t *rank_counts;
	uint32_t only_counts;

	SinkOutput *output; /* `counted` has the Answers that there was no room for too */
	uint32_t room;
} SimilarityLaunch;

#endif
