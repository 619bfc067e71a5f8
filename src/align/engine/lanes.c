/*
 * Each lane runs the plain recurrence on a pair of its own, as in Rognes's SWIPE, so no lane ever
 * waits for another. A score of 0 is stored as the lane's lowest value: saturation then keeps
 * scores from going negative at no cost, and a byte holds scores up to 254.
 *
 * A pass along the query fills a band of four rows, which stay in registers. The row above the
 * band is in memory, and is read and written once for the four.
 */
#include "align/engine/lanes.h"
#include "common/simd.h"

#ifdef WITH_AVX2
#include "align/engine/vector.h"

/* Symbols are moved into their lanes this many at a time. */
#define CHUNK 16

typedef struct Column
{
	Vector score;
	Vector gap;
} Column;

struct Lanes
{
	/* The gain of each row of the band against each of the query's letters. */
	Vector profile[MATRIX_SYMBOLS][BAND_ROWS];
	Vector best;
	int8_t against[MATRIX_SYMBOLS][MATRIX_SYMBOLS]; /* the matrix, by the query's letter first */
	uint32_t letters;                               /* a bit for each that the query has */
	const uint8_t *query;

	Vector *queries; /* without a matrix: each column's symbols */
	Column *columns;
	const Scoring *scoring;
	const Arena *arena;
	void *memory;
};

Lanes *
lanes_create(const Scoring *scoring, Sequence longest_query, const Arena *arena)
{
	size_t columns = round_up(longest_query.length, CHUNK);
	size_t size = sizeof(Lanes) + columns * (sizeof(Column) + sizeof(Vector));
	void *memory = arena_allocate(arena, 1, size + sizeof(Vector));
	Lanes *lanes = (Lanes *) vector_align(memory);

	lanes->memory = memory;
	lanes->scoring = scoring;
	lanes->arena = arena;
	lanes->columns = (Column *) (lanes + 1);
	lanes->queries = (Vector *) (lanes->columns + columns);
	lanes->query = longest_query.symbols;
	lanes->letters = 0;
	if (!scoring->has_matrix)
		return lanes;
	for (size_t column = 0; column < longest_query.length; column++)
		lanes->letters |= UINT32_C(1) << lanes->query[column];
	for (int letter = 0; letter < MATRIX_SYMBOLS; letter++)
		for (int symbol = 0; symbol < MATRIX_SYMBOLS; symbol++)
			lanes->against[letter][symbol] = (int8_t) scoring->matrix[symbol][letter];
	return lanes;
}

void
lanes_destroy(Lanes *lanes)
{
	arena_release(lanes->arena, lanes->memory);
}

/* The CHUNK symbols from a position on, padded. Reads nothing outside the sequence. */
VECTOR_FUNCTION __m128i
load_chunk(Sequence sequence, size_t position)
{
	static const int8_t slide[2 * CHUNK] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
	                                        11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
	                                        -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

	if (sequence.length >= CHUNK)
	{
		size_t start = smaller(position, sequence.length - CHUNK);

		return _mm_shuffle_epi8(
			_mm_loadu_si128((const __m128i *) (sequence.symbols + start)),
			_mm_loadu_si128((const __m128i *) (slide + smaller(position - start, CHUNK))));
	}

	__m128i chunk = _mm_setzero_si128();

	if (position < sequence.length)
		memcpy(&chunk, sequence.symbols, sequence.length);
	return chunk;
}

/* Makes vector i hold every sequence's symbol at position + i, a byte for each. */
TARGET_AVX2 static void
transpose(const Sequence sequences[MAX_LANES], size_t position, Vector vectors[CHUNK])
{
	Vector other[CHUNK];
	Vector *from = vectors;
	Vector *to = other;

	for (int i = 0; i < CHUNK; i++)
		vectors[i] = _mm256_set_m128i(load_chunk(sequences[CHUNK + i], position),
		                              load_chunk(sequences[i], position));

		/* Four perfect shuffles transpose a square of side 16. */
#pragma GCC unroll 4
	for (int round = 0; round < 4; round++)
	{
		Vector *shuffled = to;

#pragma GCC unroll 8
		for (size_t i = 0; i < CHUNK / 2; i++)
		{
			shuffled[2 * i] = _mm256_unpacklo_epi8(from[i], from[i + CHUNK / 2]);
			shuffled[2 * i + 1] = _mm256_unpackhi_epi8(from[i], from[i + CHUNK / 2]);
		}
		to = from;
		from = shuffled;
	}
}

VECTOR_FUNCTION Vector
widen(int bits, Vector bytes)
{
	return bits == 8 ? bytes : _mm256_cvtepi8_epi16(_mm256_castsi256_si128(bytes));
}

VECTOR_FUNCTION void
load_queries(int bits, Lanes *lanes, const Group *group)
{
	for (size_t first = 0; first < group->columns; first += CHUNK)
	{
		Vector *chunk = lanes->queries + first;

		/* A comparison turns PADDING into all ones, which is QUERY_PADDING. */
		transpose(group->queries, first, chunk);
		for (int i = 0; i < CHUNK; i++)
			chunk[i] = widen(bits, chunk[i] | vector_equal(8, chunk[i], vector_of(8, PADDING)));
	}
}

VECTOR_FUNCTION void
make_profile(int bits, Lanes *lanes, const Vector symbols[BAND_ROWS])
{
	Vector low[BAND_ROWS];
	Vector high[BAND_ROWS];

	/* A shuffle has 16 entries, and gives 0 for an index with its top bit set. */
#pragma GCC unroll 4
	for (int row = 0; row < BAND_ROWS; row++)
	{
		low[row] = _mm256_add_epi8(symbols[row], vector_of(8, 128 - 16));
		high[row] = _mm256_sub_epi8(symbols[row], vector_of(8, 16));
	}
	for (uint32_t letters = lanes->letters; letters != 0; letters &= letters - 1)
	{
		int letter = __builtin_ctz(letters);
		const __m128i *scores = (const __m128i *) lanes->against[letter];
		Vector first = _mm256_broadcastsi128_si256(_mm_loadu_si128(scores));
		Vector second = _mm256_broadcastsi128_si256(_mm_loadu_si128(scores + 1));

#pragma GCC unroll 4
		for (int row = 0; row < BAND_ROWS; row++)
			lanes->profile[letter][row] = widen(bits, _mm256_shuffle_epi8(first, low[row]) |
			                                              _mm256_shuffle_epi8(second, high[row]));
	}
}

VECTOR_FUNCTION Vector
zero_score(int bits)
{
	return vector_of(bits, bits == 8 ? INT8_MIN : INT16_MIN);
}

/* Where opening a gap costs no more than extending one, gaps need no scores of their own. */
VECTOR_FUNCTION Vector
fill_band(int bits, bool has_matrix, bool is_affine, const Lanes *lanes, size_t width,
          const Vector symbols[BAND_ROWS], Vector best)
{
	const Scoring *scoring = lanes->scoring;
	const uint8_t *query = lanes->query;
	const Vector *queries = lanes->queries;
	Column *columns = lanes->columns;
	Vector open = vector_of(bits, -scoring->gap_open);
	Vector extend = vector_of(bits, -scoring->gap_extend);
	Vector match = vector_of(bits, scoring->highest);
	Vector mismatch = vector_of(bits, scoring->lowest);
	Vector seq[BAND_ROWS];
	Vector diagonal[BAND_ROWS];
	Vector across[BAND_ROWS];

#pragma GCC unroll 4
	for (int row = 0; row < BAND_ROWS; row++)
	{
		seq[row] = widen(bits, symbols[row]);
		diagonal[row] = across[row] = zero_score(bits);
	}
	for (size_t column = 0; column < width; column++)
	{
		Vector score = columns[column].score;
		Vector down = is_affine ? columns[column].gap : vector_add(bits, score, open);

#pragma GCC unroll 4
		for (int row = 0; row < BAND_ROWS; row++)
		{
			Vector gain = has_matrix
			                  ? lanes->profile[query[column]][row]
			                  : _mm256_blendv_epi8(mismatch, match,
			                                       vector_equal(bits, queries[column], seq[row]));
			Vector sum = vector_add(bits, diagonal[row], gain);

			diagonal[row] = score;
			score = vector_max(bits, vector_max(bits, sum, across[row]), down);
			best = vector_max(bits, best, sum);

			Vector opened = vector_add(bits, score, open);

			down = is_affine ? vector_max(bits, vector_add(bits, down, extend), opened) : opened;
			across[row] = is_affine
			                  ? vector_max(bits, vector_add(bits, across[row], extend), opened)
			                  : opened;
		}
		columns[column].score = score;
		if (is_affine)
			columns[column].gap = down;
	}
	return best;
}

VECTOR_FUNCTION void
clear_all_lanes(int bits, Lanes *lanes, const Group *group)
{
	lanes->best = zero_score(bits);
	for (Column *column = lanes->columns, *end = column + group->columns; column < end; column++)
		*column = (Column){zero_score(bits), zero_score(bits)};
}

VECTOR_FUNCTION void
clear_new_lanes(int bits, Lanes *lanes, const Group *group)
{
	Vector ceiling;

	/* The highest value for a carried lane, and the lowest for the others. */
	for (int lane = 0; lane < 256 / bits; lane++)
		lane_set(bits, &ceiling, lane, (1 << (bits - 1)) - (int) (group->carried >> lane & 1));
	lanes->best = vector_min(bits, lanes->best, ceiling);
	for (Column *column = lanes->columns, *end = column + group->columns; column < end; column++)
		*column = (Column){vector_min(bits, column->score, ceiling),
		                   vector_min(bits, column->gap, ceiling)};
}

VECTOR_FUNCTION void
score_group(int bits, bool has_matrix, Lanes *lanes, const Group *group, int32_t *scores)
{
	bool is_affine = lanes->scoring->gap_open != lanes->scoring->gap_extend;
	Vector chunk[CHUNK];

	if (group->carried == 0)
		clear_all_lanes(bits, lanes, group);
	else
		clear_new_lanes(bits, lanes, group);
	if (!has_matrix && group->carried == 0)
		load_queries(bits, lanes, group);

	Vector best = lanes->best;

	for (size_t row = 0; row < group->rows; row += BAND_ROWS)
	{
		const Vector *band = &chunk[row % CHUNK];

		if (row % CHUNK == 0)
		{
			lanes->arena->check_cancel();
			transpose(group->seqs, row, chunk);
		}
		if (has_matrix)
			make_profile(bits, lanes, band);
		best = is_affine ? fill_band(bits, has_matrix, true, lanes, group->columns, band, best)
		                 : fill_band(bits, has_matrix, false, lanes, group->columns, band, best);
	}

	lanes->best = best;
	for (int lane = 0; lane < 256 / bits; lane++)
	{
		int32_t score = lane_get(bits, &lanes->best, lane) + (1 << (bits - 1));

		scores[lane] = score == (1 << bits) - 1 ? OVERFLOWED : score;
	}
}

TARGET_AVX2 void
lanes_score(Lanes *lanes, const Group *group, int32_t scores[MAX_LANES])
{
	bool has_matrix = lanes->scoring->has_matrix;

	if (group->bits == 8 && has_matrix)
		score_group(8, true, lanes, group, scores);
	else if (group->bits == 8)
		score_group(8, false, lanes, group, scores);
	else if (has_matrix)
		score_group(16, true, lanes, group, scores);
	else
		score_group(16, false, lanes, group, scores);
}
#endif
