#include <stdio.h>
#include <stdlib.h>

#include "align/engine/windows.h"
#include "align_samples.h"
#include "tap.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRST"
#define IMPOSSIBLE (INT64_MIN / 2)

AlignMode sample_mode = ALIGN_LOCAL;
const char *const mode_names[ALIGN_MODES] = {"local", "global", "infix", "overlap", "seq as infix"};

Scoring
random_scoring(bool has_matrix, int32_t scale)
{
	Scoring scoring = {
		.gap_extend = (int32_t) random_below(scale / 2 + 2),
		.highest = 1 + (int32_t) random_below(scale),
		.lowest = -(int32_t) random_below(scale + 1),
		.mode = sample_mode,
	};
	char text[8192];
	char error[MATRIX_ERROR_SIZE];
	char *end = text;

	scoring.gap_open = scoring.gap_extend + (int32_t) (random_below(2) * random_below(scale + 1));
	if (!has_matrix)
		return scoring;
	for (const char *column = LETTERS; *column != '\0'; column++)
		end += sprintf(end, " %c", *column);
	for (const char *row = LETTERS; *row != '\0'; row++)
	{
		end += sprintf(end, "\n%c", *row);
		for (const char *column = LETTERS; *column != '\0'; column++)
			end += sprintf(end, " %d",
			               row == column ? 1 + (int) random_below(scale)
			                             : scale / 4 - (int) random_below(scale + 1));
	}
	if (!scoring_read_matrix(&scoring, text, error))
		abort();
	return scoring;
}

static void
set_symbol(Sequence sequence, size_t position, uint32_t symbol)
{
	memcpy((uint8_t *) sequence.symbols + position * sequence.width, &symbol, sequence.width);
}

Sequence
random_sequence(size_t length, int letters, uint32_t width, const Arena *arena)
{
	Sequence sequence = {arena_allocate(arena, length, width), (uint32_t) length, width};

	/* Wide symbols differ only in their upper half. */
	for (size_t i = 0; i < length; i++)
		set_symbol(sequence, i, (1 + random_below(letters)) << (width == 1 ? 0 : 16));
	return sequence;
}

Sequence
random_relative(Sequence query, size_t length, int letters, const Arena *arena)
{
	Sequence seq = random_sequence(length, letters, query.width, arena);
	uint32_t rarity = 4 << random_below(6);
	size_t from = random_below(2) * random_below(query.length + 1);

	if (random_below(4) == 0)
		return seq;
	for (size_t to = random_below(2) * random_below(length + 1);
	     to < length && from < query.length;)
		if (random_below(rarity) != 0)
			set_symbol(seq, to++, symbol_at(query, from++));
		else if (random_below(2) == 0)
			to += 1 + random_below(random_below(8) == 0 ? 70 : 3);
		else
			from += 1 + random_below(random_below(8) == 0 ? 70 : 3);
	return seq;
}

Pair
thin_pair(const Scoring *scoring, int round, const Arena *arena)
{
	uint32_t width = !scoring->has_matrix && round % 3 == 0 ? 4 : 1;
	Sequence read = random_sequence(12, 9, width, arena);
	Sequence genome = random_sequence(LONG_TEXT + random_below(5000), 10, width, arena);
	size_t gap = random_below(4 * scoring->highest / scoring->gap_extend + 1);

	/* Two copies of the read, split by a gap, where the shortest windows meet. */
	for (size_t copy = 0; copy < 2; copy++)
	{
		size_t start = LONG_TEXT / 8 * (2 + 3 * copy) - random_below(3) * random_below(gap + 12);

		for (size_t i = 0; i < read.length; i++)
			set_symbol(genome, start + i + (i < 6 ? 0 : gap), symbol_at(read, i));
	}
	return round % 4 < 2 ? (Pair){genome, read} : (Pair){read, genome};
}

/* The best score of some alignments, and the latest start among those that have it. */
typedef struct Best
{
	int64_t score;
	uint64_t start; /* row << 32 | column */
} Best;

typedef struct Cell
{
	Best any, down, across; /* alignments that end here: at all, and in each kind of gap */
} Cell;

static inline Best
best_of(Best a, int64_t a_gain, Best b, int64_t b_gain)
{
	a.score += a_gain;
	b.score += b_gain;
	return a.score > b.score || (a.score == b.score && a.start > b.start) ? a : b;
}

/* Whether a mode lets an alignment leave out so many characters at one end of the pair. */
static bool
may_leave_out(AlignMode mode, uint32_t of_seq, uint32_t of_query)
{
	switch (mode)
	{
		case ALIGN_GLOBAL:
			return of_seq == 0 && of_query == 0;
		case ALIGN_INFIX:
			return of_query == 0;
		case ALIGN_SEQ_INFIX:
			return of_seq == 0;
		case ALIGN_OVERLAP:
			return of_seq == 0 || of_query == 0;
		default:
			return true;
	}
}

Hit
plainly_align(const Scoring *scoring, const Pair *pair, Path *path, const Arena *arena)
{
	const Cell outside = {{IMPOSSIBLE}, {IMPOSSIBLE}, {IMPOSSIBLE}};
	int64_t open = -(int64_t) scoring->gap_open;
	int64_t extend = -(int64_t) scoring->gap_extend;
	Cell *cells = arena_allocate(arena, pair->query.length + 1, sizeof(Cell));
	int64_t best = IMPOSSIBLE;
	Hit hit = {0};

	for (uint32_t column = 0; column <= pair->query.length; column++)
		cells[column] = outside;
	for (uint32_t row = 0; row <= pair->seq.length; row++)
	{
		Cell left = outside;
		Best diagonal = outside.any;

		for (uint32_t column = 0; column <= pair->query.length; column++)
		{
			int64_t gain = row == 0 || column == 0
			                   ? 0
			                   : score_of(scoring, symbol_at(pair->seq, row - 1),
			                              symbol_at(pair->query, column - 1));
			Best fresh = {may_leave_out(scoring->mode, row, column) ? 0 : IMPOSSIBLE,
			              (uint64_t) (row + 1) << 32 | (column + 1)};
			Cell above = cells[column];

			left.across = best_of(left.any, open, left.across, extend);
			left.down = best_of(above.any, open, above.down, extend);
			left.any = best_of(best_of(diagonal, gain, fresh, 0), 0,
			                   best_of(left.down, 0, left.across, 0), 0);
			cells[column] = left;
			diagonal = above.any;
			if (left.any.score <= best ||
			    !may_leave_out(scoring->mode, pair->seq.length - row, pair->query.length - column))
				continue;
			best = left.any.score;
			hit = (Hit){(int32_t) best, row, column};
			if (path != NULL)
				*path = (Path){left.any.start >> 32, (uint32_t) left.any.start};
		}
	}
	arena_release(arena, cells);
	return scoring->mode == ALIGN_OVERLAP && best == 0 ? (Hit){0} : hit;
}

bool
hits_are_right(const Search *search, const Hit *hits, const Arena *arena)
{
	for (size_t i = 0; hits != NULL && i < search->count; i++)
	{
		const Pair *pair = &search->pairs[i];
		Hit right = plainly_align(search->scoring, pair, NULL, arena);

		if (hits[i].score == right.score &&
		    (!search->wants_ends || memcmp(&hits[i], &right, sizeof(Hit)) == 0))
			continue;
		printf("# pair %zu of %zu, %u by %u: %d at %u, %u should be %d at %u, %u\n", i,
		       search->count, pair->seq.length, pair->query.length, hits[i].score, hits[i].seq_end,
		       hits[i].query_end, right.score, right.seq_end, right.query_end);
		return false;
	}
	return hits != NULL;
}
