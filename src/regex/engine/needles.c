/*
 * An automaton's state does not say which bytes led to it, so we unfold it into a graph whose nodes
 * are a state and the last few bytes. An arc that completes a window needs that window's key. An
 * edge that takes more than a few characters forgets the bytes, and needs nothing. For
 *
 *     session (opened|closed).*root
 *
 * the arcs are free up to "session o" and "session c", each arc from there to the "d" needs a key,
 * and the rest are free again. A row that matches has a path through the graph, and all the keys on
 * it. So where a summary leaves no path open, no row matches. Alternatives, optional parts,
 * literals in sequence and other scripts' capitals all come out of that, with no rule for any of
 * them.
 */
#include "common/dynarray.h"
#include "regex/engine/needles.h"

/* For an edge. Folded, most letters' two cases are one. */
#define MAX_SPELLINGS 4

/* For a state. Windows of Greek in either case can take half of these. */
#define MAX_NODES 64

/* Beyond the arcs that any unfolding has, for each edge's spellings. */
#define SPARE_ARCS 4096

#define FINAL_NODE 0
#define START_NODE 1
#define NO_NODE (-1)

typedef struct Arc
{
	uint64_t key;
	int to;
	bool needs_key;
} Arc;

struct Needles
{
	int nodes; /* 0 if some path needs no key */
	int *first_arc;
	Arc *arcs;

	/* The keys whose lack closed every path in the last summary that had none open. */
	uint64_t *cut;
	int cut_size;

	bool *reached;
	int *stack;
};

/* Folded, and so not zero. Zeroes come first while there are too few. */
typedef struct Window
{
	uint8_t bytes[WINDOW_LENGTH];
} Window;

typedef struct Node
{
	int state;
	int next_of_state;
	Window window;
} Node;

typedef struct Character
{
	uint8_t length;
	uint8_t bytes[MAX_CHARACTER_BYTES];
} Character;

typedef struct Spellings
{
	int count; /* above MAX_SPELLINGS if there are more, or they are not known */
	Character characters[MAX_SPELLINGS];
} Spellings;

typedef struct Unfolding
{
	const Automaton *automaton;
	const Arena *arena;
	Spellings *spellings; /* by edge */
	int *last_node;       /* by state */
	int *node_count;      /* by state */
	DynArray nodes;
	DynArray arcs;
} Unfolding;

static void
add_spelling(Spellings *spellings, Character character)
{
	for (int i = 0; i < character.length; i++)
		character.bytes[i] |= FOLDING_BIT;
	for (int i = 0; i < spellings->count && i < MAX_SPELLINGS; i++)
		if (memcmp(&spellings->characters[i], &character, sizeof(Character)) == 0)
			return;
	if (spellings->count < MAX_SPELLINGS)
		spellings->characters[spellings->count] = character;
	spellings->count++;
}

static Spellings
spell(const Automaton *automaton, const Edge *edge, bool is_cased)
{
	const Spellings unknown = {MAX_SPELLINGS + 1};
	Spellings spellings = {0};

	for (int symbol = symbols_next(&edge->symbols, 0);
	     symbol < SYMBOLS && spellings.count <= MAX_SPELLINGS;
	     symbol = symbols_next(&edge->symbols, symbol + 1))
	{
		if (symbol == END_OF_ROW ||
		    (symbol >= FIRST_GROUP && is_cased && automaton->encoding != ENCODING_UTF8))
			return unknown;
		if (symbol < FIRST_GROUP || automaton->encoding == ENCODING_SINGLE_BYTE)
		{
			add_spelling(&spellings, (Character){1, {(uint8_t) symbol}});
			continue;
		}

		const Spelling *group = &automaton->groups[symbol - FIRST_GROUP];

		if (group->count > 2)
			return unknown;
		for (int i = 0; i < group->count; i++)
		{
			Character character = {0};

			if (is_cased && !has_plain_case(group->code_points[i]))
				return unknown;
			character.length = (uint8_t) encode_utf8(group->code_points[i], character.bytes);
			fold_utf8(character.bytes, character.length);
			add_spelling(&spellings, character);
		}
	}
	return spellings;
}

/* Forgetting is always safe, and is what keeps a pattern like [ab]{30} from exploding. */
static bool
is_crowded(const Unfolding *unfolding, int state)
{
	return unfolding->node_count[state] >= MAX_NODES ||
	       unfolding->arcs.count >
	           SPARE_ARCS + (size_t) MAX_SPELLINGS * unfolding->automaton->edge_count;
}

static int
node_of(Unfolding *unfolding, int state, Window window)
{
	const Node *nodes = unfolding->nodes.items;

	if (state == unfolding->automaton->final)
		return FINAL_NODE;
	if (is_crowded(unfolding, state))
		window = (Window){{0}};
	window.bytes[0] = 0; /* no later window has it */
	for (int node = unfolding->last_node[state]; node != NO_NODE; node = nodes[node].next_of_state)
		if (memcmp(&nodes[node].window, &window, sizeof(Window)) == 0)
			return node;
	dynarray_add(&unfolding->nodes, &(Node){state, unfolding->last_node[state], window},
	             sizeof(Node), unfolding->arena);
	unfolding->node_count[state]++;
	return unfolding->last_node[state] = (int) unfolding->nodes.count - 1;
}

static void
add_arc(Unfolding *unfolding, int state, Window window)
{
	Arc arc = {window_key(window.bytes), node_of(unfolding, state, window), window.bytes[0] != 0};

	dynarray_add(&unfolding->arcs, &arc, sizeof(Arc), unfolding->arena);
}

static Window
followed_by(Window window, Character character)
{
	size_t kept = WINDOW_LENGTH - character.length;

	memmove(window.bytes, window.bytes + character.length, kept);
	memcpy(window.bytes + kept, character.bytes, character.length);
	return window;
}

static void
add_arcs_from(Unfolding *unfolding, Node node)
{
	const Automaton *automaton = unfolding->automaton;
	const Window empty = {{0}};

	if (is_crowded(unfolding, node.state) && memcmp(&node.window, &empty, sizeof(Window)) != 0)
	{
		add_arc(unfolding, node.state, empty);
		return;
	}
	for (int e = automaton->first_edge[node.state]; e < automaton->first_edge[node.state + 1]; e++)
	{
		const Spellings *spellings = &unfolding->spellings[e];

		if (spellings->count > MAX_SPELLINGS)
			add_arc(unfolding, automaton->edges[e].to, empty);
		else
			for (int i = 0; i < spellings->count; i++)
				add_arc(unfolding, automaton->edges[e].to,
				        followed_by(node.window, spellings->characters[i]));
	}
}

/* Goes breadth first, so that a state mostly has all its nodes before any is followed. */
static Needles
unfold(const Automaton *automaton, bool is_cased, const Arena *arena)
{
	Unfolding unfolding = {
		automaton,
		arena,
		arena_allocate(arena, automaton->edge_count, sizeof(Spellings)),
		arena_allocate(arena, automaton->states, sizeof(int)),
		arena_zeroed(arena, automaton->states, sizeof(int)),
	};
	DynArray first_arcs = {0};

	for (int e = 0; e < automaton->edge_count; e++)
		unfolding.spellings[e] = spell(automaton, &automaton->edges[e], is_cased);
	for (int state = 0; state < automaton->states; state++)
		unfolding.last_node[state] = NO_NODE;
	for (int node = FINAL_NODE; node <= START_NODE; node++)
	{
		dynarray_add(&unfolding.nodes, &(Node){0}, sizeof(Node), arena);
		dynarray_add(&first_arcs, &(int){0}, sizeof(int), arena);
	}
	for (int state = 0; state < automaton->states; state++)
		if (automaton->initial[state])
			add_arc(&unfolding, state, (Window){{0}});
	if (is_cased)
		dynarray_add(&unfolding.arcs, &(Arc){KEY_ODD_CASE, FINAL_NODE, true}, sizeof(Arc), arena);
	for (size_t node = START_NODE + 1; node <= unfolding.nodes.count; node++)
	{
		arena->check_cancel();
		dynarray_add(&first_arcs, &(int){(int) unfolding.arcs.count}, sizeof(int), arena);
		if (node < unfolding.nodes.count)
			add_arcs_from(&unfolding, ((const Node *) unfolding.nodes.items)[node]);
	}
	return (Needles){(int) unfolding.nodes.count, first_arcs.items, unfolding.arcs.items};
}

static void
make_room_to_search(Needles *needles, const Arena *arena)
{
	needles->cut = arena_allocate(arena, needles->first_arc[needles->nodes], sizeof(uint64_t));
	needles->reached = arena_allocate(arena, needles->nodes, sizeof(bool));
	needles->stack = arena_allocate(arena, needles->nodes, sizeof(int));
	needles->cut_size = -1;
}

static bool
has_no_key(Summary *summary, uint64_t key)
{
	return false;
}

Needles *
needles_of(const Automaton *automaton, bool is_cased, const Arena *keep, const Arena *scratch)
{
	Needles *kept = arena_zeroed(keep, 1, sizeof(Needles));

	if (automaton == NULL)
		return kept;

	Needles needles = unfold(automaton, is_cased, scratch);
	int arcs = needles.first_arc[needles.nodes];

	make_room_to_search(&needles, scratch);
	if (needles_may_match(&needles, &(Summary){has_no_key}))
		return kept;
	kept->nodes = needles.nodes;
	kept->first_arc = arena_copy(keep, needles.first_arc, needles.nodes + 1, sizeof(int));
	kept->arcs = needles.arcs != NULL ? arena_copy(keep, needles.arcs, arcs, sizeof(Arc)) : NULL;
	make_room_to_search(kept, keep);
	return kept;
}

/* A needle's rare part is lacking everywhere, so the last cut mostly spares reading the rest. */
static bool
is_cut_again(const Needles *needles, Summary *summary)
{
	for (int i = 0; i < needles->cut_size; i++)
		if (summary->may_have(summary, needles->cut[i]))
			return false;
	return needles->cut_size >= 0;
}

bool
needles_may_match(Needles *needles, Summary *summary)
{
	int height = 0;
	int lacking = 0;

	if (needles->nodes == 0)
		return true;
	if (is_cut_again(needles, summary))
		return false;
	needles->cut_size = -1; /* the summary may raise an error before the new one is whole */
	memset(needles->reached, false, needles->nodes * sizeof(bool));
	needles->stack[height++] = START_NODE;
	while (height > 0)
	{
		int node = needles->stack[--height];

		for (const Arc *arc = needles->arcs + needles->first_arc[node];
		     arc < needles->arcs + needles->first_arc[node + 1]; arc++)
		{
			if (needles->reached[arc->to])
				continue;
			if (arc->needs_key && !summary->may_have(summary, arc->key))
				needles->cut[lacking++] = arc->key;
			else if (arc->to == FINAL_NODE)
				return true;
			else
				needles->reached[needles->stack[height++] = arc->to] = true;
		}
	}
	needles->cut_size = lacking;
	return false;
}
