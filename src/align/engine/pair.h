/* Two sequences as the engines read them, and what the engines find. */
#ifndef GPUGREP_ALIGN_PAIR_H
#define GPUGREP_ALIGN_PAIR_H

#include "align/engine/scoring.h"
#include "common/arena.h"

typedef struct Sequence
{
	const uint8_t *symbols;
	uint32_t length; /* in symbols */
	uint32_t width;  /* of each, in bytes: 1, or 4 when a byte cannot tell the characters apart */
} Sequence;

/* In the table of scores, seq runs down the rows and the query along the columns. */
typedef struct Pair
{
	Sequence seq;
	Sequence query; /* of the same width */
} Pair;

/*
 * The best cell in which the mode lets an alignment end. Its place is 1-based, with 0 for a border
 * of the table, and is only right if it was asked for.
 */
typedef struct Hit
{
	int32_t score;
	uint32_t seq_end;
	uint32_t query_end;
} Hit;

/*
 * What a cell hands to the next one, below it or to its right: its own score, and the best score
 * of a gap that goes on into that next cell.
 */
typedef struct Edge
{
	int32_t score;
	int32_t gap;
} Edge;

ANY_DEVICE uint32_t
symbol_at(Sequence sequence, size_t position)
{
	return sequence.width == 1 ? sequence.symbols[position]
	                           : ((const uint32_t *) sequence.symbols)[position];
}

static inline Sequence
subsequence(Sequence sequence, size_t start, size_t length)
{
	return (Sequence){sequence.symbols + start * sequence.width, (uint32_t) length, sequence.width};
}

static inline uint64_t
cells_of(const Pair *pair)
{
	return (uint64_t) pair->seq.length * pair->query.length;
}

/* Of equal scores, the first in reading order wins. */
ANY_DEVICE bool
hit_beats(Hit a, Hit b)
{
	if (a.score != b.score)
		return a.score > b.score;
	return a.seq_end != b.seq_end ? a.seq_end < b.seq_end : a.query_end < b.query_end;
}

/* The alignment that matches no two characters. It wins every tie, so searches start from it. */
ANY_DEVICE Hit
hit_of_no_match(const Scoring *scoring, const Pair *pair)
{
	Hit hit = {(int32_t) -cost_of_no_match(scoring, pair->seq.length, pair->query.length),
	           frees_seq_ends(scoring) ? 0 : pair->seq.length,
	           frees_query_ends(scoring) ? 0 : pair->query.length};

	return hit;
}

/* Whether an alignment that is not local may end in a cell. */
ANY_DEVICE bool
may_end_at(const Scoring *scoring, const Pair *pair, uint32_t row, uint32_t column)
{
	if (column == pair->query.length)
		return frees_seq_ends(scoring) ? row <= pair->seq.length : row == pair->seq.length;
	return frees_query_ends(scoring) && row == pair->seq.length && column < pair->query.length;
}

/* The cell on the table's top or left border that lies so far from their corner. */
ANY_DEVICE Edge
border_edge(const Scoring *scoring, int32_t bias, bool is_free, size_t distance)
{
	int64_t score = bias - (is_free ? 0 : gap_cost(scoring, distance));
	Edge edge = {score > 0 ? (int32_t) score : 0,
	             score > scoring->gap_open ? (int32_t) (score - scoring->gap_open) : 0};

	return edge;
}

/* A length as a floating-point number, with five bits of exponent and `precision` of fraction. */
ANY_DEVICE uint32_t
length_bin(uint32_t length, int precision)
{
#ifdef __CUDA_ARCH__
	int exponent = 31 - __clz(length | 1 << precision) - precision;
#else
	int exponent = 31 - __builtin_clz(length | 1 << precision) - precision;
#endif

	return (exponent << precision) + (length >> exponent);
}

/* Whether the pairs all point at one query. */
extern bool pairs_share_query(const Pair *pairs, size_t count);

/* Sorts pair numbers so that neighbours are of like shape: longest query, then longest seq. */
extern void pairs_sort(const Pair *pairs, uint32_t *numbers, size_t count, const Arena *arena);

#endif
