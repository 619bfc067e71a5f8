/*
 * The start comes first: it is the end of the best alignment of the two prefixes, reversed. No
 * alignment inside the rectangle from start to end is then as good as those that span it, so the
 * path is found by walking that rectangle's table back from its last cell. In every mode but local,
 * that is the table of a global alignment, and the walk may end along one of its borders.
 *
 * The table is never stored. A block is cut across its longer side, and a sweep of the first half
 * gives the edge between the halves. The walk crosses the second half, and then what is left of
 * the first above and before the cell where it came out. Only small blocks are kept whole. That
 * takes about one and a half sweeps, and unlike Hirschberg's method it gives the very path that the
 * whole table would, wherever the cuts fall.
 *
 * Since the score is known, the path can afford only so many gaps. The sweeps keep to that band of
 * diagonals, which is narrow for sequences that are much alike.
 */
#include "align/engine/traceback.h"
#include "align/engine/borders.h"

#define SMALL_SIDE (2 * COLUMN_UNIT)

/* What a small block keeps for a cell: the Move that made its score, and these. */
#define MOVE_BITS 3
#define EXTENDS(move) (2 << (move)) /* the gap that leaves the cell did not open there */

typedef struct Walk
{
	const Scoring *scoring;
	const Arena *arena;
	Pair pair;
	int32_t ceiling;
	Band band;

	uint32_t row; /* of the cell reached, 1-based */
	uint32_t column;
	uint8_t *moves; /* filled from the end */
	Move last;
} Walk;

/* The cells after a given one, as far as the walk's. */
typedef struct Area
{
	uint32_t row;
	uint32_t column;
	const Edge *top;
	const Edge *left;
	int32_t corner;
} Area;

static Band
band_in(const Walk *walk, Area area)
{
	int64_t diagonal = (int64_t) area.row - area.column;

	return (Band){walk->band.first - diagonal, walk->band.last - diagonal};
}

static void
fill_small(const Walk *walk, Area area, uint8_t choices[SMALL_SIDE][SMALL_SIDE])
{
	const Scoring *scoring = walk->scoring;
	uint32_t columns = walk->column - area.column;
	Band band = band_in(walk, area);
	Edge top[SMALL_SIDE];

	memcpy(top, area.top, columns * sizeof(Edge));
	for (uint32_t row = 0; row < walk->row - area.row; row++)
	{
		uint32_t symbol = symbol_at(walk->pair.seq, area.row + row);
		uint32_t first = clamp(row - band.last, columns);
		uint32_t end = clamp(row - band.first + 1, columns);
		int32_t diagonal = first > 0  ? top[first - 1].score
		                   : row == 0 ? area.corner
		                              : area.left[row - 1].score;
		Edge left = first > 0 ? (Edge){0} : area.left[row];

		for (uint32_t column = first; column < end; column++)
		{
			Edge above = top[column];
			int32_t sum = diagonal + score_of(scoring, symbol,
			                                  symbol_at(walk->pair.query, area.column + column));
			int32_t score = fill_cell(scoring, sum, &top[column], &left);
			int32_t opened = score - scoring->gap_open;
			Move move = score == sum ? MOVE_BOTH : score == above.gap ? MOVE_SEQ : MOVE_QUERY;

			choices[row][column] = move | (top[column].gap > opened ? EXTENDS(MOVE_SEQ) : 0) |
			                       (left.gap > opened ? EXTENDS(MOVE_QUERY) : 0);
			diagonal = above.score;
		}
		if (row == 0)
			memset(top + end, 0, (columns - end) * sizeof(Edge));
	}
}

static void
cross_small(Walk *walk, Area area)
{
	uint8_t choices[SMALL_SIDE][SMALL_SIDE] = {0};

	fill_small(walk, area, choices);
	while (walk->row > area.row && walk->column > area.column)
	{
		int choice = choices[walk->row - area.row - 1][walk->column - area.column - 1];

		if (walk->last == MOVE_BOTH || !(choice & EXTENDS(walk->last)))
			walk->last = choice & MOVE_BITS;
		*--walk->moves = walk->last;
		walk->row -= walk->last != MOVE_QUERY;
		walk->column -= walk->last != MOVE_SEQ;
	}
}

/* Walks until it leaves the area, through its top or its left side. */
static void
cross(Walk *walk, Area area)
{
	while (walk->row > area.row && walk->column > area.column)
	{
		uint32_t rows = walk->row - area.row;
		uint32_t columns = walk->column - area.column;

		if (rows <= SMALL_SIDE && columns <= SMALL_SIDE)
		{
			cross_small(walk, area);
			return;
		}

		bool cuts_rows = rows > columns;

		if (cuts_rows)
			rows /= 2;
		else
			columns = round_up(columns / 2, COLUMN_UNIT);

		Band band = band_in(walk, area);
		Block half = {
			.pair = {subsequence(walk->pair.seq, area.row, rows),
		             subsequence(walk->pair.query, area.column, columns)},
			.ceiling = walk->ceiling,
			.top = edges_create(area.top, columns, walk->arena),
			.left = edges_create(area.left, rows, walk->arena),
			.corner = area.corner,
			.band = &band,
		};

		sweep(walk->scoring, &half, walk->arena);
		arena_release(walk->arena, cuts_rows ? half.left : half.top);
		if (cuts_rows)
			cross(walk, (Area){area.row + rows, area.column, half.top, area.left + rows,
			                   area.left[rows - 1].score});
		else
			cross(walk, (Area){area.row, area.column + columns, area.top + columns, half.left,
			                   area.top[columns - 1].score});
		arena_release(walk->arena, cuts_rows ? half.top : half.left);
	}
}

/* The last symbols before `end`, as many as there are up to `most`, backwards. */
static Sequence
reversed_tail(Sequence sequence, uint32_t end, size_t most, const Arena *arena)
{
	uint32_t length = smaller(end, most);
	uint8_t *symbols = arena_allocate(arena, length, sequence.width);

	for (uint32_t i = 0; i < length; i++)
	{
		if (i % TEXT_CANCEL_INTERVAL == 0)
			arena->check_cancel();
		if (sequence.width == 1)
			symbols[i] = symbol_at(sequence, end - 1 - i);
		else
			((uint32_t *) symbols)[i] = symbol_at(sequence, end - 1 - i);
	}
	return (Sequence){symbols, length, sequence.width};
}

/* How many of one text's characters an alignment with this score can leave in gaps. */
static int64_t
most_in_gaps(const Scoring *scoring, int32_t score, int64_t length, int64_t other_length)
{
	int64_t highest = scoring->highest;
	int64_t extend = scoring->gap_extend;
	int64_t most = highest + extend == 0 ? length : (highest * length - score) / (highest + extend);

	return extend == 0 ? most : (int64_t) smaller(most, (highest * other_length - score) / extend);
}

/* Holds every alignment with this score that starts in the first cell of a table of this size. */
static Band
band_for(const Scoring *scoring, int32_t score, uint32_t rows, uint32_t columns)
{
	return (Band){-most_in_gaps(scoring, score, columns, rows),
	              most_in_gaps(scoring, score, rows, columns)};
}

/* The parts of the pair that the alignment covers. */
static Pair
aligned_parts(const Scoring *scoring, const Pair *pair, Hit hit, const Arena *arena)
{
	Hit extent = hit;

	if (scoring->mode != ALIGN_GLOBAL && hit.seq_end > 0 && hit.query_end > 0)
	{
		Band band = band_for(scoring, hit.score, hit.seq_end, hit.query_end);
		Pair reversed = {
			reversed_tail(pair->seq, hit.seq_end, hit.query_end + band.last, arena),
			reversed_tail(pair->query, hit.query_end, hit.seq_end - band.first, arena)};

		extent = sweep_from_corner(scoring, &reversed, hit.score, band, arena);
	}
	return (Pair){subsequence(pair->seq, hit.seq_end - extent.seq_end, extent.seq_end),
	              subsequence(pair->query, hit.query_end - extent.query_end, extent.query_end)};
}

Path
trace_back(const Scoring *scoring, const Pair *pair, Hit hit, const Arena *arena)
{
	Pair parts = aligned_parts(scoring, pair, hit, arena);
	uint32_t rows = parts.seq.length;
	uint32_t columns = parts.query.length;
	size_t most_moves = (size_t) rows + columns;
	uint8_t *end = (uint8_t *) arena_allocate(arena, most_moves, 1) + most_moves;
	int32_t bias = bias_for_score(scoring, &parts, hit.score);
	Edge *border = border_create(scoring, bias, larger(rows, columns), arena);
	Walk walk = {
		.scoring = scoring,
		.arena = arena,
		.pair = parts,
		.ceiling = scoring->mode == ALIGN_LOCAL
	                   ? hit.score
	                   : bias + (int32_t) score_ceiling(scoring, rows, columns),
		.band = band_for(scoring, hit.score, rows, columns),
		.row = rows,
		.column = columns,
		.moves = end,
		.last = MOVE_BOTH,
	};

	cross(&walk, (Area){.top = border, .left = border, .corner = bias});
	arena_release(arena, border);
	walk.moves -= walk.row + walk.column;
	memset(walk.moves, walk.row > 0 ? MOVE_SEQ : MOVE_QUERY, walk.row + walk.column);
	return (Path){hit.seq_end - rows + 1, hit.query_end - columns + 1, walk.moves,
	              end - walk.moves};
}
