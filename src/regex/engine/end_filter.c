#include "common/lookahead.h"
#include "common/text.h"
#include "regex/engine/end_filter.h"

/*
 * Moves a set of states one character in from the row's end, and gives the symbols there. A match
 * that may have no such character puts END_OF_ROW among them.
 */
static SymbolSet
step_in(const Automaton *automaton, bool at_start, const bool *states, bool *next)
{
	SymbolSet symbols = {{0}};

	memset(next, false, automaton->states);
	for (const Edge *edge = automaton->edges; edge < automaton->edges + automaton->edge_count;
	     edge++)
		if (states[at_start ? edge->from : edge->to])
		{
			symbols_merge(&symbols, &edge->symbols);
			next[at_start ? edge->to : edge->from] = true;
		}
	for (int state = 0; !at_start && state < automaton->states; state++)
		if (states[state] && automaton->initial[state])
			symbols_add(&symbols, END_OF_ROW);
	return symbols;
}

/* Marks the states that a row may end in. Returns false if a match can be over before that. */
static bool
find_last_states(const Automaton *automaton, bool *states)
{
	for (const Edge *edge = automaton->edges; edge < automaton->edges + automaton->edge_count;
	     edge++)
	{
		if (edge->to != automaton->final || edge->from == automaton->final)
			continue;
		if (symbols_next(&edge->symbols, END_OF_ROW + 1) < SYMBOLS)
			return false;
		states[edge->from] = true;
	}
	return !automaton->initial[automaton->final];
}

/* Returns whether it refuses anything. */
static bool
fill(EndFilter *filter, const Automaton *automaton, const Arena *arena)
{
	bool *states = arena_zeroed(arena, automaton->states, sizeof(bool));
	bool *next = arena_allocate(arena, automaton->states, sizeof(bool));
	bool refuses = false;

	if (filter->at_start)
		memcpy(states, automaton->initial, automaton->states);
	else if (!find_last_states(automaton, states))
		return false;
	for (int depth = 0; depth < END_BYTES; depth++)
	{
		SymbolSet symbols = step_in(automaton, filter->at_start, states, next);

		if (symbols_contain(&symbols, END_OF_ROW))
			break;
		for (int byte = 0; byte < FIRST_GROUP; byte++)
			filter->refused[byte] |= !symbols_contain(&symbols, byte)
			                         << (filter->at_start ? depth : END_BYTES - 1 - depth);
		refuses |= symbols_ascii_count(&symbols) < FIRST_GROUP - 1;
		memcpy(states, next, automaton->states);
	}
	return refuses;
}

EndFilter *
end_filter_build(const Automaton *automaton, const Arena *keep, const Arena *scratch)
{
	EndFilter last = {.at_start = false};
	EndFilter first = {.at_start = true};

	if (fill(&last, automaton, scratch))
		return arena_copy(keep, &last, 1, sizeof(EndFilter));
	return fill(&first, automaton, scratch) ? arena_copy(keep, &first, 1, sizeof(EndFilter)) : NULL;
}

size_t
end_filter_search(const EndFilter *filter, const Span *rows, size_t count, uint32_t *passed)
{
	size_t found = 0;

	for (size_t row = 0; row < count; row++)
	{
		unsigned refusals = 0;

		lookahead_fetch(&lookahead, ROW_LOOKAHEAD);
		if (rows[row].length >= END_BYTES)
		{
			const uint8_t *bytes =
				rows[row].data + (filter->at_start ? 0 : rows[row].length - END_BYTES);

#pragma GCC unroll 8
			for (int place = 0; place < END_BYTES; place++)
				refusals |= filter->refused[bytes[place]] & 1u << place;
			refusals = load_word(bytes) & TOP_BITS ? 0 : refusals;
		}
		passed[found] = (uint32_t) row;
		found += refusals == 0;
	}
	return found;
}
