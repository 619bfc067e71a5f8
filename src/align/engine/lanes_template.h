/*
 * The lanes, for a file that defines VECTOR_BITS and the name LANES_CREATE.
 *
 * Each lane runs the plain recurrence on a pair of its own, as in Rognes's SWIPE, so no lane ever
 * waits for another. A score of 0 is stored as the lane's lowest value: saturation then keeps
 * scores from going negative at no cost, and a byte holds scores up to 254.
 *
 * A pass along the query fills a band of rows, which stay in registers. The row above the band is
 * in memory, and is read and written once for all of them.
 *
 * The other modes start from the borders that borders.c describes. Having no floor, they can also
 * tilt the table: each cell is raised by gap_extend for every row and column before it. A match
 * then gains twice that much more, and extending a gap costs nothing, which saves two steps in a
 * cell. With a gap of 3 and 1, and a bias of 4:
 *
 *     a border that is not free      0 -3 -4 -5      becomes      4  2  2  2
 *     one that is                    0  0  0  0                   4  5  6  7
 */
#include "align/engine/lanes.h"
#include "align/engine/lanes_ends.h"
#include "align/engine/transpose.h"

typedef struct Column
{
	Vector score;
	Vector gap;
} Column;

typedef struct Table
{
	Lanes lanes;

	/* The gain of each row of the band against each of the query's letters. */
	Vector profile[MATRIX_SYMBOLS][BAND_ROWS];
	Vector best;
	Vector border; /* the left one, in the last row that was filled */
	int8_t against[MATRIX_SYMBOLS][MATRIX_SYMBOLS]; /* the matrix, by the query's letter first */
	uint32_t letters;                               /* a bit for each that the query has */
	const uint8_t *query;

	Vector *queries; /* without a matrix: each column's symbols */
	Column *columns;
	const Scoring *scoring;
	const Arena *arena;
} Table;

/* The constants that a loop is compiled for. */
typedef struct Variant
{
	int bits;
	bool is_local;
	bool has_matrix;
	bool is_affine; /* otherwise, gaps need no scores of their own */
} Variant;

/* What goes from one column of a band to the next. */
typedef struct Rows
{
	Vector seq[BAND_ROWS];
	Vector diagonal[BAND_ROWS];
	Vector across[BAND_ROWS];
	Vector best;
} Rows;

/* What a gap's first character adds to a cell. */
VECTOR_FUNCTION Vector
opening(int bits, const Scoring *scoring)
{
	return vector_of(bits, (int32_t) lane_tilt(scoring) - scoring->gap_open);
}

VECTOR_FUNCTION void
load_queries(int bits, Table *table, const Group *group)
{
	for (size_t first = 0; first < group->columns; first += CHUNK)
	{
		Vector *chunk = table->queries + first;

		transpose(bits, group->queries, first, chunk);
		for (int i = 0; i < CHUNK; i++)
			chunk[i] = vector_widen(bits, vector_if_equal(8, chunk[i], vector_of(8, PADDING),
			                                              vector_of(8, QUERY_PADDING), chunk[i]));
	}
}

VECTOR_FUNCTION void
make_profile(int bits, Table *table, const Vector symbols[BAND_ROWS])
{
	Vector low[BAND_ROWS];
	Vector high[BAND_ROWS];

	/* A shuffle has 16 entries, and gives 0 for an index with its top bit set. */
	FOR_EACH_ROW(row)
	{
		low[row] = INTRINSIC(add_epi8)(symbols[row], vector_of(8, 128 - 16));
		high[row] = INTRINSIC(sub_epi8)(symbols[row], vector_of(8, 16));
	}
	for (uint32_t letters = table->letters; letters != 0; letters &= letters - 1)
	{
		int letter = __builtin_ctz(letters);
		Vector first = vector_repeat(table->against[letter]);
		Vector second = vector_repeat(table->against[letter] + 16);

		FOR_EACH_ROW(row)
		table->profile[letter][row] =
			vector_widen(bits, INTRINSIC(shuffle_epi8)(first, low[row]) |
		                           INTRINSIC(shuffle_epi8)(second, high[row]));
	}
}

/*
 * Where a gap down meets a gap across, either can come first for the same cost. So no affine gap is
 * opened from a gap down, and a row has less to wait for from the one above.
 */
VECTOR_FUNCTION void
fill_columns(Variant variant, const Table *table, size_t first, size_t end, Rows *rows,
             const Ends *ends)
{
	int bits = variant.bits;
	const Scoring *scoring = table->scoring;
	const uint8_t *query = table->query;
	const Vector *queries = table->queries;
	Column *columns = table->columns;
	Vector open = opening(bits, scoring);
	Vector extend = vector_of(bits, -scoring->gap_extend);
	Vector match = vector_of(bits, scoring->highest + 2 * (int32_t) lane_tilt(scoring));
	Vector mismatch = vector_of(bits, scoring->lowest + 2 * (int32_t) lane_tilt(scoring));

#define EXTENDED(gap) (variant.is_local ? vector_add(bits, gap, extend) : (gap))
	for (size_t column = first; column < end; column++)
	{
		Vector score = columns[column].score;
		Vector down = variant.is_affine ? columns[column].gap : EXTENDED(score);
		Vector scores[BAND_ROWS];

		FOR_EACH_ROW(row)
		{
			Vector gain = variant.has_matrix ? table->profile[query[column]][row]
			                                 : vector_if_equal(bits, queries[column],
			                                                   rows->seq[row], match, mismatch);
			Vector sum = vector_add(bits, rows->diagonal[row], gain);
			Vector not_down = vector_max(bits, sum, rows->across[row]);
			Vector opened = vector_add(bits, not_down, open);

			rows->diagonal[row] = score;
			scores[row] = score = vector_max(bits, not_down, down);
			if (variant.is_local)
				rows->best = vector_max(bits, rows->best, sum);
			down = variant.is_affine ? vector_max(bits, EXTENDED(down), opened) : EXTENDED(score);
			rows->across[row] =
				variant.is_affine ? vector_max(bits, EXTENDED(rows->across[row]), opened) : down;
		}
		columns[column].score = score;
		if (variant.is_affine)
			columns[column].gap = down;
		if (ends != NULL)
			rows->best = vector_max(bits, rows->best, best_end(scoring, ends, column, scores));
	}
#undef EXTENDED
}

/* Ends are looked for from the column `watched` on. */
VECTOR_FUNCTION void
fill_band(Variant variant, Table *table, size_t columns, const Vector symbols[BAND_ROWS],
          size_t watched, const Ends *ends)
{
	int bits = variant.bits;
	const Scoring *scoring = table->scoring;
	Vector border = variant.is_local ? stored(bits, 0) : table->border;
	Rows rows;

	rows.best = table->best;
	FOR_EACH_ROW(row)
	{
		rows.seq[row] = vector_widen(bits, symbols[row]);
		rows.diagonal[row] = border;
		if (!variant.is_local)
			border = frees_seq_ends(scoring)
			             ? vector_add(bits, border, vector_of(bits, scoring->gap_extend))
			             : stored(bits, lane_bias(scoring) / 2);
		rows.across[row] = vector_add(bits, border, opening(bits, scoring));
	}
	table->border = border;
	fill_columns(variant, table, 0, watched, &rows, NULL);
	if (!variant.is_local)
		fill_columns(variant, table, watched, columns, &rows, ends);
	table->best = rows.best;
}

/* Gives the top border to each lane that is not carried. */
VECTOR_FUNCTION void
start_lanes(int bits, Table *table, const Group *group)
{
	const Scoring *scoring = table->scoring;
	bool is_free = frees_query_ends(scoring);
	Vector open = opening(bits, scoring);
	Vector tilt = vector_of(bits, is_free ? (int32_t) lane_tilt(scoring) : 0);
	Vector corner = stored(bits, lane_bias(scoring));
	Vector top = is_free ? corner : vector_add(bits, corner, open);
	Vector zero = vector_of(bits, 0);
	Vector carried = zero;
	bool are_all_new = group->carried == 0;

	for (uint64_t lanes = group->carried; lanes != 0; lanes &= lanes - 1)
		lane_set(bits, &carried, __builtin_ctzll(lanes), 1);

#define START(old, new)                                                                            \
	((old) = are_all_new ? (new) : vector_if_equal(bits, carried, zero, new, old))
	START(table->best, stored(bits, 0));
	START(table->border, corner);
	for (Column *column = table->columns, *end = column + group->columns; column < end; column++)
	{
		top = vector_add(bits, top, tilt);
		START(column->score, top);
		START(column->gap, vector_add(bits, top, open));
	}
#undef START
}

VECTOR_FUNCTION void
fill_group(Variant variant, Table *table, const Group *group)
{
	const Scoring *scoring = table->scoring;
	Vector seq_lengths = lengths_of(group->seqs);
	size_t first_last_column = shortest_above(group->queries, group->width, 0) - 1;
	size_t next_end = shortest_above(group->seqs, group->width, 0);
	Vector chunk[CHUNK];
	Ends ends = {lengths_of(group->queries)};

	for (size_t row = 0; row < group->rows; row += BAND_ROWS)
	{
		const Vector *band = &chunk[row % CHUNK];
		bool has_last_row = !variant.is_local && next_end <= row + BAND_ROWS;
		size_t watched = group->columns;

		if (row % CHUNK == 0)
		{
			table->arena->check_cancel();
			transpose(variant.bits, group->seqs, row, chunk);
		}
		if (variant.has_matrix)
			make_profile(variant.bits, table, band);
		if (has_last_row || (!variant.is_local && frees_seq_ends(scoring)))
		{
			find_ends(scoring, vector_add(16, seq_lengths, vector_of(16, -(int32_t) row)), &ends);
			watched = has_last_row && frees_query_ends(scoring) ? 0 : first_last_column;
		}
		if (has_last_row)
			next_end = shortest_above(group->seqs, group->width, row + BAND_ROWS);
		fill_band(variant, table, group->columns, band, watched, &ends);
	}
}

VECTOR_FUNCTION void
score_in(int bits, bool is_local, Table *table, const Group *group, int32_t *scores)
{
	bool has_matrix = table->scoring->has_matrix;
	bool is_affine = table->scoring->gap_open != table->scoring->gap_extend;

	start_lanes(bits, table, group);
	if (!has_matrix && group->carried == 0)
		load_queries(bits, table, group);
	if (has_matrix && is_affine)
		fill_group((Variant){bits, is_local, true, true}, table, group);
	else if (has_matrix)
		fill_group((Variant){bits, is_local, true, false}, table, group);
	else if (is_affine)
		fill_group((Variant){bits, is_local, false, true}, table, group);
	else
		fill_group((Variant){bits, is_local, false, false}, table, group);
	for (int lane = 0; lane < VECTOR_BITS / bits; lane++)
	{
		int32_t score = lane_get(bits, &table->best, lane) + (1 << (bits - 1));

		scores[lane] = score == (1 << bits) - 1 ? OVERFLOWED : score;
	}
}

VECTOR_TARGET static void
score_group(Lanes *lanes, const Group *group, int32_t scores[MAX_LANES])
{
	Table *table = (Table *) lanes;

	if (group->bits == 8)
		score_in(8, true, table, group, scores);
	else if (table->scoring->mode == ALIGN_LOCAL)
		score_in(16, true, table, group, scores);
	else
		score_in(16, false, table, group, scores);
}

Lanes *
LANES_CREATE(const Scoring *scoring, Sequence longest_query, const Arena *arena)
{
	size_t columns = round_up(longest_query.length, CHUNK);
	size_t size = sizeof(Table) + columns * (sizeof(Column) + sizeof(Vector));
	void *memory = arena_allocate(arena, 1, size + sizeof(Vector));
	Table *table = (Table *) vector_align(memory);

	table->lanes = (Lanes){VECTOR_BITS, memory, score_group};
	table->scoring = scoring;
	table->arena = arena;
	table->columns = (Column *) (table + 1);
	table->queries = (Vector *) (table->columns + columns);
	table->query = longest_query.symbols;
	table->letters = 0;
	if (!scoring->has_matrix)
		return &table->lanes;
	for (size_t column = 0; column < longest_query.length; column++)
		table->letters |= UINT32_C(1) << table->query[column];
	for (int letter = 0; letter < MATRIX_SYMBOLS; letter++)
		for (int symbol = 0; symbol < MATRIX_SYMBOLS; symbol++)
			table->against[letter][symbol] =
				(int8_t) (scoring->matrix[symbol][letter] + 2 * lane_tilt(scoring));
	return &table->lanes;
}
