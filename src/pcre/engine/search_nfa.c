/*
 * Turns Thompson's NFA into a search automaton, which has no empty moves and no assertions.
 *
 * An assertion depends only on the kinds of character before and after it. So a state is a node
 * together with the kind that came before, and on the way to its next character each assertion
 * rules out some kinds that may come after. In 'a\b.', the state after 'a' has had a word
 * character, so \b leaves it one edge: the part of '.' that is not in words.
 *
 * '$' also holds before a newline that ends the row. Reading that newline leads to a state that
 * allows nothing but the end.
 */
#include "pcre/engine/thompson.h"

/* As for the server's NFAs. Following empty moves can take quadratic time. */
#define MAX_EDGES 100000
#define MAX_WORK 5000000

typedef enum Neighbour
{
	NEIGHBOUR_OTHER, /* also for a state that does not care */
	NEIGHBOUR_WORD,
	NEIGHBOUR_NEWLINE,
	NEIGHBOUR_LAST_NEWLINE,
	NEIGHBOUR_NONE, /* the start or the end of the row */
	NEIGHBOURS
} Neighbour;

#define BIT(neighbour) (1 << (neighbour))
#define ANY_NEIGHBOUR (BIT(NEIGHBOURS) - 1)

/* The first states. The search waits in one for a match to begin. */
enum
{
	STATE_FINAL,
	STATE_WAITING,
	FIRST_NODE_STATE
};

typedef struct State
{
	int node;
	Neighbour before;
} State;

typedef struct Builder
{
	const Thompson *thompson;
	const Arena *arena;
	SymbolSet symbols_of[NEIGHBOURS];
	uint8_t *told_apart;         /* for each node, the kinds before it that matter */
	int (*state_of)[NEIGHBOURS]; /* for each node, or 0 */
	DynArray states;
	DynArray edges;
	size_t work;

	/* The closure in hand: for each node, what may follow it. A node is listed again if that grows.
	 */
	uint8_t *allowed;
	int *listed;
	int listed_count;
} Builder;

static bool
is_over_budget(const Builder *builder)
{
	return builder->work > MAX_WORK || builder->edges.count > MAX_EDGES;
}

static int
allowed_after(Assertion assertion, Neighbour before)
{
	bool after_word = before == NEIGHBOUR_WORD;

	switch (assertion)
	{
		case ASSERT_START:
			return before == NEIGHBOUR_NONE ? ANY_NEIGHBOUR : 0;
		case ASSERT_LINE_START:
			return before == NEIGHBOUR_NONE      ? ANY_NEIGHBOUR
			       : before == NEIGHBOUR_NEWLINE ? ANY_NEIGHBOUR & ~BIT(NEIGHBOUR_NONE)
			                                     : 0;
		case ASSERT_END:
			return BIT(NEIGHBOUR_NONE);
		case ASSERT_END_OR_LAST_NEWLINE:
			return BIT(NEIGHBOUR_NONE) | BIT(NEIGHBOUR_LAST_NEWLINE);
		case ASSERT_LINE_END:
			return BIT(NEIGHBOUR_NONE) | BIT(NEIGHBOUR_LAST_NEWLINE) | BIT(NEIGHBOUR_NEWLINE);
		default:
			return after_word == (assertion == ASSERT_BOUNDARY)
			           ? ANY_NEIGHBOUR & ~BIT(NEIGHBOUR_WORD)
			           : BIT(NEIGHBOUR_WORD);
	}
}

/* The kinds before an assertion that it tells from NEIGHBOUR_OTHER. */
static int
told_apart_by(Assertion assertion)
{
	int kinds = 0;

	for (Neighbour before = 0; before < NEIGHBOURS; before++)
		if (allowed_after(assertion, before) != allowed_after(assertion, NEIGHBOUR_OTHER))
			kinds |= BIT(before);
	return kinds;
}

/* A node tells apart what the assertions do that it reaches without reading. */
static void
find_kinds_told_apart(Builder *builder)
{
	const Thompson *thompson = builder->thompson;
	uint8_t *told_apart = builder->told_apart;

	for (bool changed = true; changed && !is_over_budget(builder); builder->work += thompson->nodes)
	{
		changed = false;
		for (int node = thompson->nodes - 1; node >= 0; node--)
			for (int m = thompson->first_move[node]; m != NO_MOVE; m = thompson->moves[m].sibling)
			{
				const Move *move = &thompson->moves[m];
				int kinds = move->kind == MOVE_READING ? 0 : told_apart[move->to];

				if (move->kind == MOVE_ASSERTING)
					kinds |= told_apart_by(move->assertion);
				changed |= (kinds & ~told_apart[node]) != 0;
				told_apart[node] |= kinds;
			}
	}
}

static int
state_for(Builder *builder, int node, Neighbour before)
{
	if (node == builder->thompson->accepting && before != NEIGHBOUR_LAST_NEWLINE)
		return STATE_FINAL;
	if (!(builder->told_apart[node] & BIT(before)) && before != NEIGHBOUR_LAST_NEWLINE)
		before = NEIGHBOUR_OTHER;

	int *state = &builder->state_of[node][before];

	if (*state == 0)
	{
		*state = (int) builder->states.count;
		dynarray_add(&builder->states, &(State){node, before}, sizeof(State), builder->arena);
	}
	return *state;
}

/* Symbols that lead to the same state as those just before them join their edge. */
static void
add_edge(Builder *builder, int from, int to, const SymbolSet *symbols)
{
	Edge *edges = builder->edges.items;
	size_t count = builder->edges.count;

	if (count > 0 && edges[count - 1].from == from && edges[count - 1].to == to)
		symbols_merge(&edges[count - 1].symbols, symbols);
	else
		dynarray_add(&builder->edges, &(Edge){from, to, *symbols}, sizeof(Edge), builder->arena);
}

/* Adds the edges that read those of `symbols` that are allowed, and arrive at a node. */
static void
add_reading(Builder *builder, int from, const SymbolSet *symbols, int allowed, int node)
{
	if (allowed & BIT(NEIGHBOUR_NEWLINE))
		allowed &= ~BIT(NEIGHBOUR_LAST_NEWLINE);
	for (Neighbour next = 0; next < NEIGHBOURS; next++)
	{
		SymbolSet part;

		for (int word = 0; word < SYMBOLS / 64; word++)
			part.words[word] = symbols->words[word] & builder->symbols_of[next].words[word];
		if ((allowed & BIT(next)) && symbols_next(&part, 0) < SYMBOLS)
			add_edge(builder, from, state_for(builder, node, next), &part);
	}
}

static void
reach(Builder *builder, int node, int allowed)
{
	if ((allowed & ~builder->allowed[node]) == 0)
		return;
	builder->allowed[node] |= allowed;
	builder->listed[builder->listed_count++] = node;
}

static void
find_closure(Builder *builder, State state)
{
	const Thompson *thompson = builder->thompson;
	bool must_end = state.before == NEIGHBOUR_LAST_NEWLINE;
	Neighbour before = must_end ? NEIGHBOUR_NEWLINE : state.before;

	for (; builder->listed_count > 0; builder->listed_count--)
		builder->allowed[builder->listed[builder->listed_count - 1]] = 0;
	reach(builder, state.node, must_end ? BIT(NEIGHBOUR_NONE) : ANY_NEIGHBOUR);
	for (int i = 0; i < builder->listed_count; i++)
		for (int m = thompson->first_move[builder->listed[i]]; m != NO_MOVE;
		     m = thompson->moves[m].sibling, builder->work++)
		{
			const Move *move = &thompson->moves[m];
			int allowed = builder->allowed[builder->listed[i]];

			if (move->kind == MOVE_ASSERTING)
				reach(builder, move->to, allowed & allowed_after(move->assertion, before));
			else if (move->kind == MOVE_EMPTY)
				reach(builder, move->to, allowed);
		}
}

/* Gives `from` the edges of a state. */
static void
add_edges(Builder *builder, int from, State state)
{
	const Thompson *thompson = builder->thompson;
	SymbolSet all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};

	find_closure(builder, state);

	int allowed_by_match = builder->allowed[thompson->accepting];

	add_reading(builder, from, &all, allowed_by_match, thompson->accepting);
	for (int i = 0; i < builder->listed_count && allowed_by_match != ANY_NEIGHBOUR; i++)
	{
		int node = builder->listed[i];

		for (int m = thompson->first_move[node]; m != NO_MOVE; m = thompson->moves[m].sibling)
			if (thompson->moves[m].kind == MOVE_READING)
				add_reading(builder, from, &thompson->moves[m].symbols, builder->allowed[node],
				            thompson->moves[m].to);
		builder->allowed[node] = 0;
	}
}

/* Numbers the states that can reach the final one, and gives the others -1. Returns their count. */
static int
number_live_states(const Builder *builder, int *numbers)
{
	const Edge *edges = builder->edges.items;
	int *last_in = arena_zeroed(builder->arena, builder->states.count, sizeof(int));
	int *earlier_in = arena_allocate(builder->arena, builder->edges.count + 1, sizeof(int));
	int *live = arena_allocate(builder->arena, builder->states.count, sizeof(int));
	int count = 0;

	/* Edges count from 1 here, so that 0 can end a list. */
	for (int e = 1; e <= (int) builder->edges.count; e++)
	{
		earlier_in[e] = last_in[edges[e - 1].to];
		last_in[edges[e - 1].to] = e;
	}
	memset(numbers, -1, builder->states.count * sizeof(int));
	live[numbers[STATE_FINAL] = count++] = STATE_FINAL;
	for (int i = 0; i < count; i++)
		for (int e = last_in[live[i]]; e != 0; e = earlier_in[e])
			if (numbers[edges[e - 1].from] < 0)
				live[numbers[edges[e - 1].from] = count++] = edges[e - 1].from;
	return count;
}

/* Under '^' the waiting state is dead, which is how the engines can tell that they may stop early.
 */
static Automaton *
live_automaton(const Builder *builder, int start)
{
	int *numbers = arena_allocate(builder->arena, builder->states.count, sizeof(int));
	int count = number_live_states(builder, numbers);
	const Edge *edges = builder->edges.items;

	/* A pattern that can never match still needs a state to start in. */
	if (numbers[STATE_WAITING] < 0 && numbers[start] < 0)
		numbers[start] = count++;

	Automaton *automaton =
		automaton_create(count, STATE_FINAL, (int) builder->edges.count, builder->arena);

	for (const Edge *edge = edges; edge < edges + builder->edges.count; edge++)
		if (numbers[edge->from] >= 0 && numbers[edge->to] >= 0)
			automaton_add_edge(automaton, numbers[edge->from], numbers[edge->to], edge->symbols);
	if (numbers[STATE_WAITING] >= 0)
		automaton->initial[numbers[STATE_WAITING]] = true;
	if (numbers[start] >= 0)
		automaton->initial[numbers[start]] = true;
	automaton_finish(automaton, builder->arena);
	return automaton;
}

static void
sort_symbols(Builder *builder, const Syntax *syntax, const CodeAlphabet *alphabet)
{
	SymbolSet *symbols_of = builder->symbols_of;

	if (syntax->word != NULL)
		symbols_of[NEIGHBOUR_WORD] = alphabet_symbols(alphabet, syntax->word);
	symbols_of[NEIGHBOUR_OTHER] = syntax->word != NULL
	                                  ? alphabet_symbols(alphabet, syntax->non_word)
	                                  : symbols_between(1, SYMBOLS - 1);
	symbols_of[NEIGHBOUR_OTHER].words[0] &= ~(UINT64_C(1) << '\n');
	symbols_add(&symbols_of[NEIGHBOUR_NEWLINE], '\n');
	symbols_add(&symbols_of[NEIGHBOUR_LAST_NEWLINE], '\n');
	symbols_add(&symbols_of[NEIGHBOUR_NONE], END_OF_ROW);
}

/* Returns the state that a match at the row's start begins in. */
static int
add_waiting_state(Builder *builder)
{
	SymbolSet any_character = symbols_between(1, SYMBOLS - 1);

	add_edge(builder, STATE_WAITING, STATE_WAITING, &any_character);
	if (builder->told_apart[START_NODE] == 0)
	{
		add_edges(builder, STATE_WAITING, (State){START_NODE, NEIGHBOUR_OTHER});
		return STATE_WAITING;
	}
	add_reading(builder, STATE_WAITING, &any_character, ANY_NEIGHBOUR, START_NODE);
	return state_for(builder, START_NODE, NEIGHBOUR_NONE);
}

Automaton *
thompson_search_nfa(const Thompson *thompson, const Syntax *syntax, const CodeAlphabet *alphabet,
                    const Arena *arena)
{
	size_t nodes = thompson->nodes;
	Builder builder = {
		.thompson = thompson,
		.arena = arena,
		.told_apart = arena_zeroed(arena, nodes, 1),
		.state_of = arena_zeroed(arena, nodes, sizeof(int[NEIGHBOURS])),
		.allowed = arena_zeroed(arena, nodes, 1),
		.listed = arena_allocate(arena, nodes * NEIGHBOURS, sizeof(int)),
	};

	sort_symbols(&builder, syntax, alphabet);
	find_kinds_told_apart(&builder);
	dynarray_reserve(&builder.states, nodes + FIRST_NODE_STATE, sizeof(State), arena);
	builder.states.count = FIRST_NODE_STATE;

	int start = add_waiting_state(&builder);

	for (size_t state = FIRST_NODE_STATE; state < builder.states.count && !is_over_budget(&builder);
	     state++)
	{
		arena->check_cancel();
		add_edges(&builder, (int) state, ((State *) builder.states.items)[state]);
	}
	if (is_over_budget(&builder))
		return NULL;

	Automaton *automaton = live_automaton(&builder, start);

	alphabet_describe(alphabet, automaton);
	automaton->folds_case = syntax->has_caseless;
	return automaton;
}
