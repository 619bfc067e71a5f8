/*
 * One pair in vectors, a row at a time. The columns are striped as Farrar proposed: each lane has
 * a run of neighbouring columns, so the cells of one vector do not depend on each other.
 *
 *     vector 0    columns 0 3 6 9 ...
 *     vector 1            1 4 7 10
 *     vector 2            2 5 8 11
 *
 * That misses the gaps which cross from one lane's run into the next. Farrar goes over the row
 * again until none is left, which is slow when gaps are cheap. Here a prefix scan across the lanes
 * finds the best gap that enters each run, and the next row applies it as it loads the cells
 * above. So every row takes one pass, whatever the text.
 */
#include "align/engine/sweep.h"
#include "common/simd.h"

#ifdef WITH_AVX2
#include "align/engine/vector.h"

#define MAX_VECTORS (STRIP_COLUMNS / 8)
#define MAX_SCAN_STEPS 4

typedef struct Stripes
{
	Vector open;
	Vector extend;
	Vector within_run;                  /* what a gap loses from a run's first cell to its last */
	Vector across_runs[MAX_SCAN_STEPS]; /* and over 1, 2, 4 and 8 runs */

	Vector entering; /* the gaps that `scores` has yet to take in */
	Vector last;     /* the last of `scores`, with them taken in */
	Vector scores[MAX_VECTORS];
	Vector gaps[MAX_VECTORS]; /* that reached those cells from above */
	Vector query[MAX_VECTORS];

	size_t count;    /* of vectors in a row */
	Vector *profile; /* for each of seq's symbols, its scores against the query */
	uint32_t profiled;
} Stripes;

/* In 16 bits this stops at 0, which saves a step for each cell. */
VECTOR_FUNCTION Vector
lose(int bits, Vector score, Vector penalty)
{
	return bits == 16 ? _mm256_subs_epu16(score, penalty) : _mm256_sub_epi32(score, penalty);
}

/* Moves lanes up by 2, 4, 8 or 16 bytes, and brings in zeros. */
VECTOR_FUNCTION Vector
shift_up(Vector vector, int bytes)
{
	Vector below = _mm256_permute2x128_si256(vector, vector, 0x08);

	return bytes == 2   ? _mm256_alignr_epi8(vector, below, 14)
	       : bytes == 4 ? _mm256_alignr_epi8(vector, below, 12)
	       : bytes == 8 ? _mm256_alignr_epi8(vector, below, 8)
	                    : below;
}

VECTOR_FUNCTION Vector
in_first_lane(int32_t score)
{
	return _mm256_zextsi128_si256(_mm_cvtsi32_si128(score));
}

VECTOR_FUNCTION int32_t
last_lane(int bits, Vector vector)
{
	return bits == 16 ? _mm256_extract_epi16(vector, 15) : _mm256_extract_epi32(vector, 7);
}

VECTOR_FUNCTION Vector
extension_cost(int bits, const Scoring *scoring, size_t length)
{
	size_t cost = length * scoring->gap_extend;

	return vector_of(bits, (int32_t) smaller(cost, bits == 16 ? INT16_MAX : INT32_MAX));
}

VECTOR_FUNCTION void
load_stripes(int bits, Stripes *stripes, const Scoring *scoring, const Block *strip)
{
	Sequence query = strip->pair.query;
	size_t lanes = 256 / bits;
	size_t count = stripes->count = divide_up(query.length, lanes);
	uint32_t padding = scoring->has_matrix ? PADDING : QUERY_PADDING;

	stripes->open = vector_of(bits, scoring->gap_open);
	stripes->extend = vector_of(bits, scoring->gap_extend);
	stripes->within_run = extension_cost(bits, scoring, count - 1);
	for (int step = 0; step < MAX_SCAN_STEPS; step++)
		stripes->across_runs[step] = extension_cost(bits, scoring, count << step);

	for (size_t lane = 0, column = 0; lane < lanes; lane++)
		for (size_t at = lane; at < count * lanes; at += lanes, column++)
		{
			bool is_real = column < query.length;
			Edge above = is_real && strip->top ? strip->top[column] : (Edge){0};

			lane_set(bits, stripes->query, at, is_real ? symbol_at(query, column) : padding);
			lane_set(bits, stripes->scores, at, above.score);
			lane_set(bits, stripes->gaps, at, above.gap + scoring->gap_extend);
		}
	stripes->entering = _mm256_setzero_si256();
	stripes->last = stripes->scores[count - 1];
	stripes->profiled = 0;
}

VECTOR_FUNCTION void
store_last_row(int bits, const Stripes *stripes, const Scoring *scoring, const Block *strip)
{
	size_t lanes = 256 / bits;

	for (size_t lane = 0, column = 0; lane < lanes; lane++)
	{
		Edge left = {0, better(lane_get(bits, &stripes->entering, lane), 0)};

		for (size_t at = lane; at < stripes->count * lanes && column < strip->pair.query.length;
		     at += lanes, column++)
		{
			strip->top[column].gap = better(lane_get(bits, stripes->gaps, at), 0);
			fill_cell(scoring, lane_get(bits, stripes->scores, at), &strip->top[column], &left);
		}
	}
}

VECTOR_FUNCTION const Vector *
profile_of(int bits, Stripes *stripes, const Scoring *scoring, uint32_t symbol)
{
	Vector *profile = stripes->profile + symbol * stripes->count;
	const int32_t *scores = scoring->matrix[symbol];
	size_t columns = stripes->count * (256 / bits);

	if (stripes->profiled >> symbol & 1)
		return profile;
	stripes->profiled |= UINT32_C(1) << symbol;
	for (size_t at = 0; at < columns; at++)
		lane_set(bits, profile, at, scores[lane_get(bits, stripes->query, at)]);
	return profile;
}

/* Fills a row, turns `gap` from what enters it into what leaves, and returns each lane's best. */
VECTOR_FUNCTION Vector
fill_row(int bits, bool has_matrix, Stripes *stripes, const Scoring *scoring, uint32_t symbol,
         int32_t corner, int32_t *gap)
{
	const Vector *profile = has_matrix ? profile_of(bits, stripes, scoring, symbol) : NULL;
	Vector symbols = vector_of(bits, (int32_t) symbol);
	Vector match = vector_of(bits, scoring->highest);
	Vector mismatch = vector_of(bits, scoring->lowest);
	Vector open = stripes->open;
	Vector extend = stripes->extend;
	Vector entering = stripes->entering;
	Vector diagonal = _mm256_or_si256(shift_up(stripes->last, bits / 8), in_first_lane(corner));
	Vector across = in_first_lane(*gap);
	Vector best = _mm256_setzero_si256();
	Vector cell = best;
	int steps = bits == 16 ? 4 : 3;

	for (size_t i = 0, count = stripes->count; i < count; i++)
	{
		Vector above = vector_max(bits, stripes->scores[i], entering);
		Vector down =
			vector_max(bits, lose(bits, stripes->gaps[i], extend), lose(bits, above, open));
		Vector gain = has_matrix
		                  ? profile[i]
		                  : vector_if_equal(bits, stripes->query[i], symbols, match, mismatch);
		Vector score = vector_max(bits, vector_add(bits, diagonal, gain), down);

		if (bits == 32)
			score = vector_max(bits, score, _mm256_setzero_si256());
		best = vector_max(bits, best, score);
		stripes->gaps[i] = down;
		stripes->scores[i] = cell = vector_max(bits, score, across);
		across = vector_max(bits, lose(bits, across, extend), lose(bits, score, open));
		entering = lose(bits, entering, extend);
		diagonal = above;
	}

#pragma GCC unroll 4
	for (int step = 0; step < steps; step++)
		across =
			vector_max(bits, across,
		               lose(bits, shift_up(across, bits / 8 << step), stripes->across_runs[step]));
	stripes->entering = shift_up(across, bits / 8);
	stripes->last = vector_max(bits, cell, lose(bits, stripes->entering, stripes->within_run));
	*gap = better(last_lane(bits, across), 0);
	return best;
}

/* Of the row just filled, in a lane's run. */
VECTOR_FUNCTION int32_t
score_at(int bits, const Stripes *stripes, const Scoring *scoring, size_t lane, int32_t i)
{
	return better(lane_get(bits, &stripes->scores[i], lane),
	              lane_get(bits, &stripes->entering, lane) - i * scoring->gap_extend);
}

/* The highest lane's value, and the first lane that has it. */
VECTOR_FUNCTION int32_t
highest_lane(int bits, Vector vector, size_t *lane)
{
	Vector highest = vector;

#pragma GCC unroll 4
	for (int bytes = bits / 8; bytes <= 16; bytes *= 2)
		highest = vector_max(bits, highest, shift_up(highest, bytes));

	int32_t score = last_lane(bits, highest);
	Vector equal = vector_equal(bits, vector, vector_of(bits, score));

	*lane = __builtin_ctz(_mm256_movemask_epi8(equal)) / (bits / 8);
	return score;
}

/* The 1-based column of the first cell in a lane's run that has a score. */
VECTOR_FUNCTION uint32_t
column_with(int bits, const Stripes *stripes, size_t lane, int32_t score)
{
	size_t i = 0;

	while (i + 1 < stripes->count && lane_get(bits, &stripes->scores[i], lane) != score)
		i++;
	return (uint32_t) (lane * stripes->count + i + 1);
}

VECTOR_FUNCTION Hit
fill_strip(int bits, bool has_matrix, const Scoring *scoring, const Block *strip, int32_t least,
           const Arena *arena)
{
	Stripes stripes;
	void *memory = NULL;
	Hit best = {least - 1, 0, 0};
	int32_t corner = strip->corner;

	load_stripes(bits, &stripes, scoring, strip);
	if (has_matrix)
		memory = arena_allocate(arena, MATRIX_SYMBOLS * stripes.count + 1, sizeof(Vector));
	stripes.profile = vector_align(memory);

	size_t last_run = (strip->pair.query.length - 1) / stripes.count;
	int32_t last_vector = (int32_t) ((strip->pair.query.length - 1) % stripes.count);

	for (uint32_t row = 0; row < strip->pair.seq.length; row++)
	{
		uint32_t symbol = symbol_at(strip->pair.seq, row);
		Edge edge = strip->left ? strip->left[row] : (Edge){0};
		Vector bests = fill_row(bits, has_matrix, &stripes, scoring, symbol, corner, &edge.gap);
		Vector record = vector_of(bits, best.score);
		size_t lane;

		corner = edge.score;
		if (strip->left)
			strip->left[row] =
				(Edge){score_at(bits, &stripes, scoring, last_run, last_vector), edge.gap};
		if (row % ROWS_BETWEEN_CANCEL_CHECKS == 0)
			arena->check_cancel();
		if (_mm256_movemask_epi8(vector_equal(bits, vector_max(bits, bests, record), record)) == -1)
			continue;
		best = (Hit){highest_lane(bits, bests, &lane), row + 1, 0};
		if (strip->wants_end)
			best.query_end = column_with(bits, &stripes, lane, best.score);
		if (!strip->top && best.score >= strip->ceiling)
			break;
	}
	if (strip->top && strip->pair.seq.length > 0)
		store_last_row(bits, &stripes, scoring, strip);
	if (has_matrix)
		arena_release(arena, memory);
	return best;
}

TARGET_AVX2 Hit
striped_16(const Scoring *scoring, const Block *strip, int32_t least, const Arena *arena)
{
	return scoring->has_matrix ? fill_strip(16, true, scoring, strip, least, arena)
	                           : fill_strip(16, false, scoring, strip, least, arena);
}

TARGET_AVX2 Hit
striped_32(const Scoring *scoring, const Block *strip, int32_t least, const Arena *arena)
{
	return scoring->has_matrix ? fill_strip(32, true, scoring, strip, least, arena)
	                           : fill_strip(32, false, scoring, strip, least, arena);
}
#endif
