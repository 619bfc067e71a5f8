/*
 * For lanes_template.h: finds the cells of a band in which an alignment that is not local may end.
 * Each lane has its own last row and column, so masks choose them. A cell before the last is raised
 * by the tilt of the rest of the way there, so that all of a pair's ends compare.
 */
#ifndef GPUGREP_ALIGN_LANES_ENDS_H
#define GPUGREP_ALIGN_LANES_ENDS_H

#include "align/engine/pair.h"
#include "align/engine/vector.h"

/* A row takes two registers, of which AVX2 has 16 and AVX-512 has 32. */
#define BAND_ROWS (VECTOR_BITS / 64)
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_ROW(row) _Pragma("GCC unroll 8") for (int row = 0; (row) < BAND_ROWS; (row)++)

/* Where in a band alignments may end. A cap is the highest value if they may, or else the lowest.
 */
typedef struct Ends
{
	Vector query_lengths;
	Vector rest_of_tilt[BAND_ROWS];
	Vector last_column_cap[BAND_ROWS];
	Vector other_columns_cap[BAND_ROWS];
} Ends;

VECTOR_FUNCTION Vector
stored(int bits, int64_t score)
{
	return vector_of(bits, (int32_t) smaller(score, (1 << bits) - 1) - (1 << (bits - 1)));
}

/* The least of a group's lengths that is above a bound, or UINT32_MAX. */
static size_t
shortest_above(const Sequence *sequences, int count, size_t bound)
{
	size_t shortest = UINT32_MAX;

	for (int i = 0; i < count; i++)
		shortest =
			smaller(shortest, sequences[i].length > bound ? sequences[i].length : UINT32_MAX);
	return shortest;
}

VECTOR_FUNCTION Vector
lengths_of(const Sequence *sequences)
{
	Vector lengths;

	for (int lane = 0; lane < VECTOR_BITS / 16; lane++)
		lane_set(16, &lengths, lane, (int32_t) sequences[lane].length);
	return lengths;
}

VECTOR_FUNCTION Vector
cap_if_not_negative(Vector counts)
{
	return INTRINSIC(srai_epi16)(counts, 15) ^ vector_of(16, INT16_MAX);
}

/* `rows_left` counts from the band's first row to each seq's end. */
VECTOR_FUNCTION void
find_ends(const Scoring *scoring, Vector rows_left, Ends *ends)
{
	Vector never = stored(16, 0);

	FOR_EACH_ROW(row)
	{
		Vector below = vector_add(16, rows_left, vector_of(16, -1 - row));
		Vector if_last = vector_if_equal(16, below, vector_of(16, 0), ~never, never);

		ends->rest_of_tilt[row] = INTRINSIC(mullo_epi16)(below, vector_of(16, scoring->gap_extend));
		ends->last_column_cap[row] = frees_seq_ends(scoring) ? cap_if_not_negative(below) : if_last;
		ends->other_columns_cap[row] = frees_query_ends(scoring) ? if_last : never;
	}
}

/* If no cell counts this is only the tilt, which is no more than hit_of_no_match() has. */
VECTOR_FUNCTION Vector
best_end(const Scoring *scoring, const Ends *ends, size_t column, const Vector scores[BAND_ROWS])
{
	Vector after = vector_add(16, ends->query_lengths, vector_of(16, -1 - (int32_t) column));
	Vector tilt = vector_of(16, frees_query_ends(scoring) ? scoring->gap_extend : 0);
	Vector best = stored(16, 0);

	FOR_EACH_ROW(row)
	{
		Vector cap = vector_if_equal(16, after, vector_of(16, 0), ends->last_column_cap[row],
		                             ends->other_columns_cap[row]);

		best = vector_max(
			16, best,
			vector_min(16, INTRINSIC(add_epi16)(scores[row], ends->rest_of_tilt[row]), cap));
	}
	return vector_min(16, INTRINSIC(add_epi16)(best, INTRINSIC(mullo_epi16)(after, tilt)),
	                  cap_if_not_negative(after));
}

#endif
