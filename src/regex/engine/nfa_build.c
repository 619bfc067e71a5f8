/* Lays an automaton out as bits, for patterns such as 'a.{20}b' whose DFA explodes. */
#include "regex/engine/engines.h"

#define MAX_POSITIONS (NFA_MAX_WORDS * 64)
#define NO_POSITION (-1)

typedef struct Position
{
	int state;
	SymbolSet symbols;
} Position;

typedef struct Layout
{
	const Automaton *automaton;
	Position positions[MAX_POSITIONS];
	int count;
	int *entered_by; /* for each edge, its position */
	bool *visited;   /* for each state */
} Layout;

static void
set_bit(uint64_t *set, int position)
{
	set[position / 64] |= UINT64_C(1) << (position % 64);
}

static bool
take_bit(uint64_t *set, int position)
{
	uint64_t bit = set[position / 64] & UINT64_C(1) << (position % 64);

	set[position / 64] ^= bit;
	return bit != 0;
}

static int
position_of(Layout *layout, int state, const SymbolSet *symbols)
{
	for (int p = 0; p < layout->count; p++)
		if (layout->positions[p].state == state &&
		    symbols_equal(&layout->positions[p].symbols, symbols))
			return p;
	if (layout->count == MAX_POSITIONS)
		return NO_POSITION;
	layout->positions[layout->count] = (Position){state, *symbols};
	return layout->count++;
}

/*
 * Numbers positions depth first, with a state's loop before its other edges, which makes most
 * moves go to the next bit. Each level takes a position, so the depth is bounded.
 */
static bool
number_from(Layout *layout, int state) /* NOLINT(misc-no-recursion) */
{
	const Automaton *automaton = layout->automaton;

	if (layout->visited[state])
		return true;
	layout->visited[state] = true;
	for (int loops = 1; loops >= 0; loops--)
		for (int e = automaton->first_edge[state]; e < automaton->first_edge[state + 1]; e++)
		{
			const Edge *edge = &automaton->edges[e];

			if ((edge->to == state) != loops)
				continue;
			layout->entered_by[e] = position_of(layout, edge->to, &edge->symbols);
			if (layout->entered_by[e] == NO_POSITION || !number_from(layout, edge->to))
				return false;
		}
	return true;
}

/* Any position of an initial state will do to start it, since all have the same moves. */
static bool
number_all(Layout *layout, uint64_t *start)
{
	const Automaton *automaton = layout->automaton;

	for (int state = 0; state < automaton->states; state++)
		if (automaton->initial[state] && !number_from(layout, state))
			return false;
	for (int state = 0; state < automaton->states; state++)
		if (automaton->initial[state])
		{
			int p = 0;

			while (p < layout->count && layout->positions[p].state != state)
				p++;
			if (p == layout->count && position_of(layout, state, &(SymbolSet){{0}}) == NO_POSITION)
				return false;
			set_bit(start, p);
		}
	return true;
}

/* Positions with the same targets share a jump. */
static void
add_jump(Nfa *nfa, int source, const uint64_t *targets)
{
	size_t words = nfa->words;
	uint64_t *jump = &nfa->sets[SYMBOLS * words];
	uint64_t *end = jump + 2 * words * nfa->jumps;

	while (jump < end && memcmp(jump + words, targets, words * sizeof(uint64_t)) != 0)
		jump += 2 * words;
	if (jump == end)
	{
		memcpy(jump + words, targets, words * sizeof(uint64_t));
		nfa->jumps++;
	}
	set_bit(jump, source);
	set_bit(nfa->jumping, source);
}

static void
add_position(Nfa *nfa, const Layout *layout, int p)
{
	const Automaton *automaton = layout->automaton;
	const Position *position = &layout->positions[p];
	uint64_t targets[NFA_MAX_WORDS] = {0};

	for (int symbol = 0; symbol < SYMBOLS; symbol++)
		if (symbols_contain(&position->symbols, symbol))
			set_bit(&nfa->sets[(size_t) symbol * nfa->words], p);
	if (position->state == automaton->final)
		set_bit(nfa->accepting, p);

	for (int e = automaton->first_edge[position->state];
	     e < automaton->first_edge[position->state + 1]; e++)
		set_bit(targets, layout->entered_by[e]);
	if (take_bit(targets, p))
		set_bit(nfa->looping, p);
	if (p + 1 < layout->count && take_bit(targets, p + 1))
		set_bit(nfa->advancing, p);
	if (positions_meet(targets, targets, NFA_MAX_WORDS))
		add_jump(nfa, p, targets);
}

Nfa *
nfa_build(const Automaton *automaton, const Arena *keep, const Arena *scratch)
{
	if (automaton->states > MAX_POSITIONS)
		return NULL;

	Layout *layout = arena_allocate(scratch, 1, sizeof(Layout));
	uint64_t start[NFA_MAX_WORDS] = {0};
	uint32_t words = 1;

	layout->automaton = automaton;
	layout->count = 0;
	layout->entered_by = arena_allocate(scratch, automaton->edge_count, sizeof(int));
	layout->visited = arena_zeroed(scratch, automaton->states, sizeof(bool));
	if (!number_all(layout, start))
		return NULL;
	while (words * 64 < (uint32_t) layout->count)
		words *= 2;

	Nfa *nfa = arena_zeroed(keep, 1, nfa_size(words, layout->count));

	nfa->words = words;
	memcpy(nfa->start, start, sizeof(start));
	for (int p = 0; p < layout->count; p++)
		add_position(nfa, layout, p);
	nfa->machine = (Machine){MACHINE_NFA, layout->count, nfa_size(words, nfa->jumps)};
	return nfa;
}
