#include "regex_samples.h"
#include "tap.h"

static uint8_t
random_letter(void)
{
	static const char letters[] = "abcdqxzABQ019 =@\xE9\xC9\xFF\x80";

	return (uint8_t) letters[random_below(sizeof(letters) - 1)];
}

static SymbolSet
random_symbols(void)
{
	uint32_t kind = random_below(10);
	SymbolSet symbols = kind == 0 ? symbols_between(1, SYMBOLS - 1) : (SymbolSet){{0}};

	for (uint32_t count = kind < 3 ? 5 : 1; count > 0; count--)
		symbols_add(&symbols, random_letter());
	return symbols;
}

Automaton *
random_automaton(int length, const Arena *arena)
{
	int last = length + 1;
	Automaton *automaton = automaton_create(last + 2, last + 1, 3 * last + 4, arena);
	SymbolSet any = symbols_between(1, SYMBOLS - 1);

	automaton->initial[0] = random_below(5) > 0;
	automaton->initial[1] = true;
	automaton_add_edge(automaton, 0, 0, any);
	automaton_add_edge(automaton, 0, 1, random_below(4) > 0 ? any : random_symbols());
	for (int state = 1; state < last; state++)
	{
		int other = state - 3 + (int) random_below(8);

		automaton_add_edge(automaton, state, state + 1, random_symbols());
		if (random_below(12) == 0)
			automaton_add_edge(automaton, state, state, random_symbols());
		if (random_below(6) == 0 && other >= 1 && other <= last)
			automaton_add_edge(automaton, state, other, random_symbols());
	}
	automaton_add_edge(automaton, last, last + 1,
	                   symbols_between(END_OF_ROW, random_below(4) > 0 ? SYMBOLS - 1 : END_OF_ROW));
	automaton_finish(automaton, arena);
	return automaton;
}

static uint8_t
random_member(const SymbolSet *symbols)
{
	int symbol = symbols_next(symbols, 1 + (int) random_below(SYMBOLS - 1));

	return (uint8_t) (symbol < SYMBOLS ? symbol : symbols_next(symbols, 1));
}

static size_t
add_noise(uint8_t *text, size_t most)
{
	size_t length = random_below(4) == 0 ? 0 : random_below(most + 1);
	bool quiet = random_below(2);

	for (size_t i = 0; i < length; i++)
		text[i] = quiet ? '.' : random_letter();
	return length;
}

Span
random_row(const Automaton *automaton, size_t most_noise, const Arena *arena)
{
	size_t most_steps = 2 * (size_t) automaton->states;
	uint8_t *text = arena_allocate(arena, 2 * most_noise + most_steps, 1);
	size_t length = add_noise(text, most_noise);
	size_t steps = 0;

	for (int state = 1; state < automaton->final - 1 && steps < most_steps; steps++)
	{
		int first = automaton->first_edge[state];
		const Edge *edge =
			&automaton->edges[first + random_below(automaton->first_edge[state + 1] - first)];

		text[length++] = random_member(&edge->symbols);
		state = edge->to;
	}
	if (steps > 0 && random_below(2) == 0)
		text[length - 1 - random_below(steps)] = '#';
	length += add_noise(text + length, most_noise);

	Span row = {memcpy(arena_allocate(arena, length, 1), text, length), length};

	arena_release(arena, text);
	return row;
}

Span *
lay_end_to_end(const Span *rows, size_t count, const Arena *arena)
{
	size_t size = total_length(rows, count);
	uint8_t *text = arena_allocate(arena, size, 1);
	Span *packed = arena_allocate(arena, count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
	{
		size -= rows[row].length;
		packed[row] =
			(Span){memcpy(text + size, rows[row].data, rows[row].length), rows[row].length};
	}
	return packed;
}

bool
plainly_matches(const Automaton *automaton, Span row, const Arena *arena)
{
	bool *active = arena_allocate(arena, 2, automaton->states);
	bool *next = active + automaton->states;

	memcpy(active, automaton->initial, automaton->states);
	for (size_t i = 0; i <= row.length; i++)
	{
		int symbol = i < row.length ? row.data[i] : END_OF_ROW;

		memset(next, false, automaton->states);
		for (const Edge *edge = automaton->edges; edge < automaton->edges + automaton->edge_count;
		     edge++)
			if (active[edge->from] && symbols_contain(&edge->symbols, symbol))
				next[edge->to] = true;
		memcpy(active, next, automaton->states);
	}

	bool matches = active[automaton->final];

	arena_release(arena, active);
	return matches;
}
