/* Scores a group of pairs at once, one in each lane of a vector. Needs AVX2. */
#ifndef GPUGREP_ALIGN_LANES_H
#define GPUGREP_ALIGN_LANES_H

#include "align/engine/pair.h"

#define MAX_LANES 32

/* A group takes 96 bytes for each column. */
#define MAX_LANE_COLUMNS 32768

/* The score of a pair that is too good for its lane. */
#define OVERFLOWED (-1)

/* A lane can carry on with its seq in the next call, after a multiple of this many rows. */
#define BAND_ROWS 4

typedef struct Group
{
	int bits;                 /* of a lane: 8 or 16 */
	Sequence seqs[MAX_LANES]; /* a byte wide, and empty in an idle lane */
	Sequence queries[MAX_LANES];
	uint32_t rows;    /* to fill */
	uint32_t columns; /* of the longest query */

	/* A bit for each lane whose seq is the rest of its last one. If any, the queries are as before.
	 */
	uint32_t carried;
} Group;

typedef struct Lanes Lanes;

/* Under a matrix, its scores must fit in a byte and every pair must have the query given here. */
extern Lanes *lanes_create(const Scoring *scoring, Sequence longest_query, const Arena *arena);
extern void lanes_destroy(Lanes *lanes);

/* The scores and penalties must fit in a lane. */
extern void lanes_score(Lanes *lanes, const Group *group, int32_t scores[MAX_LANES]);

#endif
