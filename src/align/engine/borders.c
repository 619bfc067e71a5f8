/*
 * The engines compute one recurrence, that of local alignment, in which no cell falls below 0. The
 * other modes differ only in where an alignment may start and end. It starts on the table's top or
 * left border, which is level if the mode frees that text's ends, and otherwise falls with the cost
 * of a gap. A bias on both borders lifts every cell above 0, so the floor never applies. It ends in
 * the last column if the ends of seq are free, in the last row if the query's are, and otherwise in
 * the last cell.
 *
 * Here is the query CA as an infix of GCAT, with the default scoring and a bias of 3. The best of
 * the last column is 7, so the score is 4.
 *
 *             C  A
 *          3  2  1
 *       G  3  2  1
 *       C  3  5  4
 *       A  3  4  7
 *       T  3  3  6
 */
#include "align/engine/borders.h"

/* The left border is made this many rows at a time, since seq may be a genome. */
#define BORDER_ROWS 16384

typedef struct Borders
{
	int32_t bias;
	bool is_top_free;
	bool is_left_free;
} Borders;

static void
fill_border(const Scoring *scoring, int32_t bias, bool is_free, size_t first, size_t count,
            Edge *edges, const Arena *arena)
{
	for (size_t i = 0; i < count; i++)
	{
		if (i % BORDER_ROWS == 0)
			arena->check_cancel();
		edges[i] = border_edge(scoring, bias, is_free, first + i + 1);
	}
}

Edge *
border_create(const Scoring *scoring, int32_t bias, size_t count, const Arena *arena)
{
	Edge *edges = arena_allocate(arena, count, sizeof(Edge));

	fill_border(scoring, bias, false, 0, count, edges, arena);
	return edges;
}

static inline void
offer_end(const Scoring *scoring, const Pair *pair, Hit end, Hit *best)
{
	if (hit_beats(end, *best) && may_end_at(scoring, pair, end.seq_end, end.query_end))
		*best = end;
}

/* The pair must not be empty. */
static Hit
sweep_between(const Scoring *scoring, const Pair *pair, Borders borders, Band band,
              const Arena *arena)
{
	uint32_t rows = pair->seq.length;
	uint32_t columns = pair->query.length;
	int32_t bias = borders.bias;
	Block block = {
		.pair = *pair,
		.ceiling = bias + (int32_t) score_ceiling(scoring, rows, columns),
		.top = arena_allocate(arena, columns, sizeof(Edge)),
		.left = arena_allocate(arena, smaller(rows, BORDER_ROWS), sizeof(Edge)),
		.band = &band,
	};
	Hit best = {0};

	fill_border(scoring, bias, borders.is_top_free, 0, columns, block.top, arena);
	for (uint32_t first = 0; first < rows; first += BORDER_ROWS)
	{
		uint32_t count = smaller(rows - first, BORDER_ROWS);

		block.pair.seq = subsequence(pair->seq, first, count);
		block.corner = border_edge(scoring, bias, borders.is_left_free, first).score;
		fill_border(scoring, bias, borders.is_left_free, first, count, block.left, arena);
		sweep(scoring, &block, arena);
		for (uint32_t i = 0; i < count; i++)
			offer_end(scoring, pair, (Hit){block.left[i].score, first + i + 1, columns}, &best);
		band = (Band){band.first - count, band.last - count};
	}
	for (uint32_t i = 0; i < columns; i++)
	{
		if (i % BORDER_ROWS == 0)
			arena->check_cancel();
		offer_end(scoring, pair, (Hit){block.top[i].score, rows, i + 1}, &best);
	}
	arena_release(arena, block.top);
	arena_release(arena, block.left);
	best.score -= bias;
	return best;
}

Hit
sweep_pair(const Scoring *scoring, const Pair *pair, bool wants_end, const Arena *arena)
{
	int32_t ceiling = (int32_t) score_ceiling(scoring, pair->seq.length, pair->query.length);
	Hit no_match = hit_of_no_match(scoring, pair);

	if (scoring->mode == ALIGN_LOCAL && ceiling > 0)
		return sweep(scoring, &(Block){*pair, ceiling, wants_end}, arena);
	if (scoring->mode == ALIGN_LOCAL || cells_of(pair) == 0)
		return no_match;

	Borders borders = {(int32_t) score_bias(scoring, pair->seq.length, pair->query.length),
	                   frees_query_ends(scoring), frees_seq_ends(scoring)};
	Hit hit = sweep_between(scoring, pair, borders, WHOLE_BAND, arena);

	return hit.score > no_match.score ? hit : no_match;
}

/* A path that starts from the floor cannot pass the ceiling, and these end above it. */
int32_t
bias_for_score(const Scoring *scoring, const Pair *pair, int32_t score)
{
	int64_t ceiling = (int64_t) score_ceiling(scoring, pair->seq.length, pair->query.length);

	return scoring->mode == ALIGN_LOCAL ? 0 : (int32_t) (ceiling - score + 1);
}

Hit
sweep_from_corner(const Scoring *scoring, const Pair *pair, int32_t score, Band band,
                  const Arena *arena)
{
	if (scoring->mode == ALIGN_LOCAL)
		return sweep(scoring, &(Block){*pair, score, true, .band = &band}, arena);
	return sweep_between(scoring, pair, (Borders){bias_for_score(scoring, pair, score)}, band,
	                     arena);
}
