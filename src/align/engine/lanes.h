/* Scores a group of pairs at once, one in each lane of a vector. Needs AVX2. */
#ifndef GPUGREP_ALIGN_LANES_H
#define GPUGREP_ALIGN_LANES_H

#include "align/engine/pair.h"

#define MAX_LANES 64

/* A group takes three vectors for each column, and counts rows and columns in 16 bits. */
#define MAX_LANE_SIDE INT16_MAX

/* The score of a pair that is too good for its lane. */
#define OVERFLOWED (-1)

/* A lane can carry on with its seq in the next call, after a multiple of this many rows. */
#define CARRY_STEP 16

typedef struct Group
{
	int bits;                 /* of a lane: 8 or 16 */
	int width;                /* how many such lanes a vector has */
	Sequence seqs[MAX_LANES]; /* a byte wide, and empty in an idle lane */
	Sequence queries[MAX_LANES];
	uint32_t rows;    /* to fill */
	uint32_t columns; /* of the longest query */

	/* A bit for each lane whose seq is the rest of its last one. If any, the queries are as before.
	 */
	uint64_t carried;
} Group;

typedef struct Lanes
{
	int vector_bits;
	void *memory; /* to release */

	/* Each score is lane_offset() too high, and may overlook hit_of_no_match(). */
	void (*score)(struct Lanes *lanes, const Group *group, int32_t scores[MAX_LANES]);
} Lanes;

extern bool lanes_hold_scoring(const Scoring *scoring, int bits);
extern bool lanes_hold_pair(const Scoring *scoring, const Pair *pair);

/* For so many pairs. Under a matrix, every one must have the query given here. */
extern Lanes *lanes_create(const Scoring *scoring, Sequence longest_query, size_t count,
                           const Arena *arena);
extern Lanes *lanes_create_avx2(const Scoring *scoring, Sequence longest_query, const Arena *arena);
extern Lanes *lanes_create_avx512(const Scoring *scoring, Sequence longest_query,
                                  const Arena *arena);

/* What a lane adds to a cell for each row and each column. lanes_template.h says why. */
static inline int64_t
lane_tilt(const Scoring *scoring)
{
	return scoring->mode == ALIGN_LOCAL ? 0 : scoring->gap_extend;
}

/* And to every cell. */
static inline int64_t
lane_bias(const Scoring *scoring)
{
	return scoring->mode == ALIGN_LOCAL ? 0
	                                    : 2 * (int64_t) (scoring->gap_open - scoring->gap_extend);
}

static inline int64_t
lane_offset(const Scoring *scoring, const Pair *pair)
{
	return lane_bias(scoring) + lane_tilt(scoring) * (pair->seq.length + pair->query.length);
}

#endif
