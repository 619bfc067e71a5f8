#include "align_jobs.h"
#include "tap.h"

#define ASCII_SYMBOLS 4

static int
one_byte(const uint8_t *character)
{
	return 1;
}

int
multibyte_length(const uint8_t *character)
{
	return 2 + *character % 3;
}

static uint8_t *
spell_character(uint32_t symbol, Spelling spelling, uint8_t *end)
{
	uint8_t *first = end;

	*end++ = 128 + symbol % 128;
	while (spelling == SPELL_MULTIBYTE && end - first < multibyte_length(first))
		*end++ = 128 + (symbol + symbol / 128) % 128;
	return end;
}

static Span
spell(const Scoring *scoring, Sequence sequence, Spelling spelling, const Arena *arena)
{
	bool varies = spelling != SPELL_PLAINLY;
	uint8_t *text = arena_allocate(arena, sequence.length, varies ? MAX_CHARACTER_BYTES + 1 : 1);
	uint8_t *end = text;
	uint32_t space_rarity = 2 << random_below(10);

	for (size_t i = 0; i < sequence.length; i++)
	{
		uint32_t symbol = symbol_at(sequence, i);

		if (varies && (scoring->has_matrix ? symbol == UNKNOWN_SYMBOL : symbol > ASCII_SYMBOLS))
			end = spell_character(scoring->has_matrix ? random_below(256) : symbol, spelling, end);
		else if (scoring->has_matrix)
			*end++ = (varies && random_below(2) ? 'a' : 'A') + symbol - 1;
		else
			*end++ = symbol;
		if (varies && scoring->has_matrix && random_below(space_rarity) == 0)
			*end++ = " \t\r\n"[random_below(4)];
	}
	return (Span){text, end - text};
}

static Sequence
side_of(const Search *search, size_t pair, int side)
{
	return side == 0 ? search->pairs[pair].seq : search->pairs[pair].query;
}

JobInput
job_of(const Search *search, Spelling spelling, const Arena *arena)
{
	Encoder encoder = {search->scoring, spelling == SPELL_MULTIBYTE ? multibyte_length : one_byte,
	                   arena};
	JobInput input = {
		.program = {(uint8_t *) align_program(&encoder, search->wants_ends), sizeof(AlignProgram)},
		.output_capacity =
			search->wants_ends ? search->count * sizeof(Hit) : sink_output_size(search->count),
		.sink = sink_of_all_rows(),
	};

	program_of(&input)->is_reached = true;
	for (int side = 0; side < 2; side++)
	{
		Sequence first = side_of(search, 0, side);
		size_t rows = 1;

		for (size_t i = 1; i < search->count; i++)
			if (side_of(search, i, side).symbols != first.symbols ||
			    side_of(search, i, side).length != first.length)
				rows = search->count;

		Span *values = arena_allocate(arena, rows, sizeof(Span));

		for (size_t i = 0; i < rows; i++)
			values[i] = spell(search->scoring, side_of(search, i, side), spelling, arena);
		input.columns[side] = (ColumnInput){values, rows};
	}
	return input;
}

const Hit *
hits_of(const Search *search, Span output, const Arena *arena)
{
	const SinkOutput *listed = (const SinkOutput *) output.data;
	Hit *hits = arena_zeroed(arena, search->count, sizeof(Hit));

	if (search->wants_ends)
		return output.length == search->count * sizeof(Hit) ? (const Hit *) output.data : NULL;
	if (output.length != sink_output_size(search->count))
		return NULL;
	for (size_t i = 0; i < search->count; i++)
	{
		if (answers_of(listed)[i].row != i)
			return NULL;
		hits[i].score = answers_of(listed)[i].number;
	}
	return hits;
}

Search
random_search(const Scoring *scoring, size_t count, size_t rows, size_t columns, bool shares_query,
              const Arena *arena)
{
	Pair *pairs = arena_allocate(arena, count, sizeof(Pair));
	int letters = 2 + (int) random_below(19);

	for (size_t i = 0; i < count; i++)
	{
		if (i == 0 || !shares_query)
			pairs[i].query =
				random_sequence(i == 0 ? columns : random_below(columns + 1), letters, 1, arena);
		else
			pairs[i].query = pairs[0].query;
		pairs[i].seq =
			random_relative(pairs[i].query, i == 0 ? rows : random_below(rows + 1), letters, arena);
	}
	return (Search){scoring, pairs, count, false};
}

Search
with_sides_swapped(Search search, const Arena *arena)
{
	Pair *pairs = arena_allocate(arena, search.count, sizeof(Pair));

	for (size_t i = 0; i < search.count; i++)
		pairs[i] = (Pair){search.pairs[i].query, search.pairs[i].seq};
	search.pairs = pairs;
	return search;
}
