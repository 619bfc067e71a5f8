#include "align/engine/sweep.h"
#include "common/simd.h"

#define EDGES_BETWEEN_CANCEL_CHECKS (1 << 20)

/* The portable engine. */
static Hit
scalar(const Scoring *scoring, const Block *strip, int32_t least, const Arena *arena)
{
	const Pair *pair = &strip->pair;
	Edge zeros[STRIP_COLUMNS];
	Edge *above = strip->top ? strip->top : memset(zeros, 0, pair->query.length * sizeof(Edge));
	int32_t corner = strip->corner;
	Hit best = {least - 1, 0, 0};

	for (uint32_t row = 0; row < pair->seq.length; row++)
	{
		uint32_t symbol = symbol_at(pair->seq, row);
		Edge left = strip->left ? strip->left[row] : (Edge){0};
		int32_t diagonal = corner;

		if (row % ROWS_BETWEEN_CANCEL_CHECKS == 0)
			arena->check_cancel();
		corner = left.score;
		for (uint32_t column = 0; column < pair->query.length; column++)
		{
			int32_t sum = diagonal + score_of(scoring, symbol, symbol_at(pair->query, column));

			diagonal = above[column].score;
			if (fill_cell(scoring, sum, &above[column], &left) > best.score)
				best = (Hit){left.score, row + 1, column + 1};
		}
		if (strip->left)
			strip->left[row] = left;
		if (!strip->top && best.score >= strip->ceiling)
			break;
	}
	return best;
}

static void
clear_edges(Edge *edges, size_t first, size_t end)
{
	if (edges != NULL && first < end)
		memset(edges + first, 0, (end - first) * sizeof(Edge));
}

Edge *
edges_create(const Edge *source, size_t count, const Arena *arena)
{
	Edge *edges = arena_allocate(arena, count, sizeof(Edge));

	for (size_t first = 0; first < count; first += EDGES_BETWEEN_CANCEL_CHECKS)
	{
		size_t size = smaller(count - first, EDGES_BETWEEN_CANCEL_CHECKS) * sizeof(Edge);

		arena->check_cancel();
		if (source != NULL)
			memcpy(edges + first, source + first, size);
		else
			memset(edges + first, 0, size);
	}
	return edges;
}

/* Sweeps only the rows in which a strip meets the band, and leaves zeros for the others. */
static Hit
sweep_band(StripEngine engine, const Scoring *scoring, Block strip, Band band, int32_t least,
           const Arena *arena)
{
	uint32_t rows = strip.pair.seq.length;
	uint32_t columns = strip.pair.query.length;
	uint32_t first = clamp(band.first, rows);
	uint32_t end = clamp(band.last + columns, rows);

	if (first > 0)
	{
		clear_edges(strip.top, 0, columns);
		strip.corner = strip.left ? strip.left[first - 1].score : 0;
	}
	clear_edges(strip.left, 0, first);
	clear_edges(strip.left, end, rows);
	strip.left = strip.left ? strip.left + first : NULL;
	strip.pair.seq = subsequence(strip.pair.seq, first, end - first);

	Hit hit = first < end ? engine(scoring, &strip, least, arena) : (Hit){0};

	if (end < rows)
		clear_edges(strip.top, 0, columns);
	hit.seq_end += first;
	return hit;
}

static Hit
sweep_strips(StripEngine engine, const Scoring *scoring, const Block *block, const Arena *arena)
{
	Sequence query = block->pair.query;
	Band band = block->band ? *block->band : WHOLE_BAND;
	Block strip = *block;
	Hit best = {0};

	if (!block->left && query.length > STRIP_COLUMNS)
		strip.left = edges_create(NULL, block->pair.seq.length, arena);
	for (uint32_t first = 0; first < query.length; first += STRIP_COLUMNS)
	{
		strip.pair.query = subsequence(query, first, smaller(query.length - first, STRIP_COLUMNS));
		strip.top = block->top ? block->top + first : NULL;
		arena->check_cancel();

		int32_t next_corner = strip.top ? strip.top[strip.pair.query.length - 1].score : 0;
		int32_t least = better(best.score, 1);
		Hit hit = sweep_band(engine, scoring, strip, (Band){band.first + first, band.last + first},
		                     least, arena);

		hit.query_end += first;
		if (hit.score >= least && hit_beats(hit, best))
			best = hit;
		strip.corner = next_corner;

		/* Only an earlier row can win now. */
		if (!block->top && best.score >= block->ceiling)
		{
			if (!block->wants_end || best.seq_end <= 1)
				break;
			strip.pair.seq.length = best.seq_end - 1;
		}
	}
	if (strip.left != block->left)
		arena_release(arena, strip.left);
	return best;
}

Hit
sweep(const Scoring *scoring, const Block *block, const Arena *arena)
{
#ifdef WITH_AVX2
	if (use_avx2 && block->pair.seq.width == 1 && scoring_fits(scoring, INT16_MAX))
	{
		if (block->ceiling <= INT16_MAX)
			return sweep_strips(striped_16, scoring, block, arena);

		/* Most pairs stay far below their ceiling. With no edges to spoil, it is worth a try. */
		if (!block->top && !block->left && !block->band)
		{
			Block hopeful = {block->pair, INT16_MAX, block->wants_end};
			Hit hit = sweep_strips(striped_16, scoring, &hopeful, arena);

			if (hit.score < INT16_MAX)
				return hit;
		}
	}
	if (use_avx2 && scoring->gap_open <= STRIPED_32_LIMIT)
		return sweep_strips(striped_32, scoring, block, arena);
#endif
	return sweep_strips(scalar, scoring, block, arena);
}
