#include <stdio.h>

#include "align/engine/traceback.h"

/* One of the two texts, and its line of the display. */
typedef struct Side
{
	Span text; /* what has not been read */
	Sequence sequence;
	uint32_t position;
	Span character; /* the last that was read */
	uint32_t symbol;

	uint8_t *line;
	size_t length;
} Side;

static void
read_character(const Encoder *encoder, Side *side)
{
	do
	{
		if (side->text.length % TEXT_CANCEL_INTERVAL < MAX_CHARACTER_BYTES)
			encoder->arena->check_cancel();
		side->character = take_character(&side->text, encoder->character_length);
	} while (is_skipped(encoder->scoring, *side->character.data));
	side->symbol = symbol_at(side->sequence, side->position++);
}

static Side
begin_side(const Encoder *encoder, Span text, Sequence sequence, uint32_t start, size_t moves)
{
	size_t size = smaller(moves * MAX_CHARACTER_BYTES, moves + text.length);
	Side side = {
		.text = text, .sequence = sequence, .line = arena_allocate(encoder->arena, size, 1)};

	/* With a symbol for each byte, there is no need to read up to the start. */
	if (text.length == sequence.length)
	{
		side.position = start - 1;
		side.text = (Span){text.data + side.position, text.length - side.position};
	}
	while (side.position + 1 < start)
		read_character(encoder, &side);
	return side;
}

static void
show(const Encoder *encoder, Side *side, bool is_gap)
{
	if (is_gap)
		side->character = (Span){(const uint8_t *) "-", 1};
	else
		read_character(encoder, side);
	memcpy(side->line + side->length, side->character.data, side->character.length);
	side->length += side->character.length;
}

static int
folded(uint8_t byte)
{
	return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
}

/* The characters that a matrix does not know all have one symbol, but are not all equal. */
static bool
are_equal(const Scoring *scoring, const Side *seq, const Side *query)
{
	Span a = seq->character;
	Span b = query->character;

	if (!scoring->has_matrix || seq->symbol != UNKNOWN_SYMBOL)
		return seq->symbol == query->symbol;
	return a.length == b.length && folded(*a.data) == folded(*b.data) &&
	       memcmp(a.data + 1, b.data + 1, a.length - 1) == 0;
}

static Span
encode_runs(const uint8_t *operations, size_t count, const Arena *arena)
{
	size_t size = 2 * count + 1;
	char *cigar = arena_allocate(arena, size, 1);
	size_t length = 0;

	for (size_t start = 0, end = 1; end <= count; end++)
	{
		if (end % TEXT_CANCEL_INTERVAL == 0)
			arena->check_cancel();
		if (end < count && operations[end] == operations[start])
			continue;
		length += snprintf(cigar + length, size - length, "%zu%c", end - start, operations[start]);
		start = end;
	}
	return (Span){(const uint8_t *) cigar, length};
}

Display
display_path(const Encoder *encoder, const Path *path, const Pair *pair, Span seq_text,
             Span query_text)
{
	const Scoring *scoring = encoder->scoring;
	Side seq = begin_side(encoder, seq_text, pair->seq, path->seq_start, path->length);
	Side query = begin_side(encoder, query_text, pair->query, path->query_start, path->length);
	uint8_t *operations = arena_allocate(encoder->arena, path->length, 1);
	uint8_t *midline = arena_allocate(encoder->arena, path->length, 1);

	for (size_t i = 0; i < path->length; i++)
	{
		Move move = path->moves[i];

		show(encoder, &seq, move == MOVE_QUERY);
		show(encoder, &query, move == MOVE_SEQ);
		if (move != MOVE_BOTH)
		{
			operations[i] = move == MOVE_SEQ ? 'D' : 'I';
			midline[i] = ' ';
		}
		else if (are_equal(scoring, &seq, &query))
		{
			operations[i] = '=';
			midline[i] = '|';
		}
		else
		{
			operations[i] = 'X';
			midline[i] = score_of(scoring, seq.symbol, query.symbol) > 0 ? ':' : ' ';
		}
	}
	return (Display){encode_runs(operations, path->length, encoder->arena),
	                 {seq.line, seq.length},
	                 {midline, path->length},
	                 {query.line, query.length}};
}
