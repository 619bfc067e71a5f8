#include "regex/engine/automaton.h"

SymbolSet
symbols_between(int first, int last)
{
	SymbolSet set = {{0}};

	for (int symbol = first; symbol <= last; symbol++)
		symbols_add(&set, symbol);
	return set;
}

Automaton *
automaton_create(int states, int final, int most_edges, const Arena *arena)
{
	Automaton *automaton = arena_zeroed(arena, 1, sizeof(Automaton));

	automaton->states = states;
	automaton->final = final;
	automaton->initial = arena_zeroed(arena, states, sizeof(bool));
	automaton->edges = arena_allocate(arena, most_edges + 1, sizeof(Edge));
	automaton_add_edge(automaton, final, final, symbols_between(0, SYMBOLS - 1));
	return automaton;
}

void
automaton_add_edge(Automaton *automaton, int from, int to, SymbolSet symbols)
{
	automaton->edges[automaton->edge_count++] = (Edge){from, to, symbols};
}

void
automaton_finish(Automaton *automaton, const Arena *arena)
{
	Edge *unordered = automaton->edges;
	int *first = arena_zeroed(arena, automaton->states + 1, sizeof(int));

	for (int e = 0; e < automaton->edge_count; e++)
		first[unordered[e].from]++;
	for (int state = 1; state <= automaton->states; state++)
		first[state] += first[state - 1];

	automaton->edges = arena_allocate(arena, automaton->edge_count, sizeof(Edge));
	for (int e = automaton->edge_count - 1; e >= 0; e--)
		automaton->edges[--first[unordered[e].from]] = unordered[e];
	automaton->first_edge = first;
	arena_release(arena, unordered);
}

Automaton *
automaton_of_sequence(const SymbolSet *sequence, int length, const Arena *arena)
{
	Automaton *automaton = automaton_create(length + 1, length, length + 1, arena);

	automaton->initial[0] = true;
	automaton_add_edge(automaton, 0, 0, symbols_between(1, SYMBOLS - 1));
	for (int i = 0; i < length; i++)
		automaton_add_edge(automaton, i, i + 1, sequence[i]);
	automaton_finish(automaton, arena);
	return automaton;
}

bool
automaton_is_anchored(const Automaton *automaton)
{
	/* Only a loop over most characters, written or implied, carries a search far into a row. */
	for (int e = 0; e < automaton->edge_count; e++)
	{
		const Edge *edge = &automaton->edges[e];

		if (edge->from == edge->to && edge->to != automaton->final &&
		    symbols_ascii_count(&edge->symbols) > FIRST_GROUP / 2)
			return false;
	}
	return true;
}

bool
automaton_ignores_groups(const Automaton *automaton)
{
	for (int e = 0; e < automaton->edge_count; e++)
	{
		const uint64_t *groups = &automaton->edges[e].symbols.words[FIRST_GROUP / 64];

		if ((groups[0] | groups[1]) != 0 && (groups[0] & groups[1]) != UINT64_MAX)
			return false;
	}
	return true;
}
