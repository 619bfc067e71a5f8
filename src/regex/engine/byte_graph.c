#include "common/text.h"
#include "regex/engine/byte_graph.h"

/* An edge becomes at most one for ASCII and four for a character, with three states between. */
#define MAX_EDGES_EACH 5
#define MAX_STATES_EACH 3

#define CASE_BIT 0x20

static const Nibbles any_high_byte = {0xFFFF, 0xFF00};

static void
add_byte(Nibbles *bytes, int byte)
{
	bytes->low |= 1 << (byte & 0x0F);
	bytes->high |= 1 << (byte >> 4);
}

static void
add_edge(ByteGraph *graph, int from, int to, Nibbles bytes, int letter)
{
	graph->edges[graph->edge_count++] = (ByteEdge){from, to, bytes, false, letter};
}

/* Adds the part of an edge that is one byte wide: its symbols below `stop`. */
static void
spell_single_bytes(ByteGraph *graph, const Edge *edge, int stop)
{
	ByteEdge spelled = {edge->from, edge->to, {0, 0}, false, NOT_LITERAL};
	int first = symbols_next(&edge->symbols, 0);
	int last = first;
	int count = 0;

	for (int symbol = first; symbol < stop; symbol = symbols_next(&edge->symbols, symbol + 1))
	{
		add_byte(&spelled.bytes, symbol);
		last = symbol;
		count++;
	}
	if (count == 0)
		return;

	bool lower_case = (last >= 'a' && last <= 'z') || last >= 0xE0;

	spelled.ends_row = first == END_OF_ROW;
	if (!spelled.ends_row && (count == 1 || (count == 2 && lower_case && last - first == CASE_BIT)))
		spelled.letter = last;
	graph->edges[graph->edge_count++] = spelled;
}

/* The non-ASCII characters of an edge. */
static Spelling
spelling_of(const Automaton *automaton, const Edge *edge)
{
	Spelling all = {0};

	for (int symbol = symbols_next(&edge->symbols, FIRST_GROUP); symbol < SYMBOLS;
	     symbol = symbols_next(&edge->symbols, symbol + 1))
	{
		const Spelling *group = &automaton->groups[symbol - FIRST_GROUP];

		if (all.count + group->count > 2)
			return (Spelling){.count = 3};
		for (int i = 0; i < group->count; i++)
			all.code_points[all.count++] = group->code_points[i];
	}
	return all;
}

/* Adds a chain of edges for one character, or two of the same length that differ in case. */
static bool
spell_letter(ByteGraph *graph, const Edge *edge, const Spelling *spelling)
{
	uint32_t a = spelling->code_points[0];
	uint32_t b = spelling->code_points[spelling->count - 1];
	uint8_t upper[4];
	uint8_t lower[4];
	int length = encode_utf8(smaller(a, b), upper);
	int from = edge->from;

	if (encode_utf8(larger(a, b), lower) != length)
		return false;
	for (int i = 0; i < length; i++)
	{
		int to = i == length - 1 ? edge->to : graph->states++;
		Nibbles bytes = {0, 0};

		add_byte(&bytes, upper[i]);
		add_byte(&bytes, lower[i]);
		add_edge(graph, from, to, bytes, lower[i]);
		from = to;
	}
	return true;
}

static void
spell_multibyte(ByteGraph *graph, const Automaton *automaton, const Edge *edge)
{
	Spelling spelling = spelling_of(automaton, edge);

	if (spelling.count == 0)
		return;
	if (spelling.count <= (automaton->folds_case ? 2 : 1) && spell_letter(graph, edge, &spelling))
		return;

	/* In every server encoding, such a character is two or more bytes with the high bit set. */
	int inside = graph->states++;

	add_edge(graph, edge->from, inside, any_high_byte, NOT_LITERAL);
	add_edge(graph, inside, inside, any_high_byte, NOT_LITERAL);
	add_edge(graph, inside, edge->to, any_high_byte, NOT_LITERAL);
}

ByteGraph
byte_graph_of(const Automaton *automaton, const Arena *arena)
{
	size_t edges = automaton->edge_count;
	bool multibyte = automaton->encoding != ENCODING_SINGLE_BYTE;
	ByteGraph graph = {
		.states = automaton->states,
		.final = automaton->final,
		.initial = arena_zeroed(arena, automaton->states + edges * MAX_STATES_EACH, sizeof(bool)),
		.edges = arena_allocate(arena, edges * MAX_EDGES_EACH, sizeof(ByteEdge)),
	};

	memcpy(graph.initial, automaton->initial, automaton->states * sizeof(bool));
	for (size_t e = 0; e < edges; e++)
	{
		spell_single_bytes(&graph, &automaton->edges[e], multibyte ? FIRST_GROUP : SYMBOLS);
		if (multibyte)
			spell_multibyte(&graph, automaton, &automaton->edges[e]);
	}
	return graph;
}

/* The edge that a path must take next to this one, if there is only one and it is literal. */
static const ByteEdge *
only_neighbour(const ByteGraph *graph, const ByteEdge *edge, bool before)
{
	const ByteEdge *only = NULL;

	if (before && graph->initial[edge->from])
		return NULL;
	for (const ByteEdge *other = graph->edges; other < graph->edges + graph->edge_count; other++)
		if (before ? other->to == edge->from : other->from == edge->to)
		{
			if (only != NULL || other->letter == NOT_LITERAL)
				return NULL;
			only = other;
		}
	return only;
}

Span
byte_graph_literal(const ByteGraph *graph, int edge, const Arena *keep)
{
	const ByteEdge *middle = &graph->edges[edge];
	const ByteEdge *at;
	int before = 0;
	int after = 0;

	/* The bounds only guard against a ring of states that leads nowhere. */
	for (at = middle; before < graph->states && (at = only_neighbour(graph, at, true));)
		before++;
	for (at = middle; after < graph->states && (at = only_neighbour(graph, at, false));)
		after++;

	uint8_t *letters = arena_allocate(keep, before + 1 + after, 1);

	at = middle;
	for (int i = before; i >= 0; i--, at = only_neighbour(graph, at, true))
		letters[i] = (uint8_t) at->letter;
	at = middle;
	for (int i = before; i <= before + after; i++, at = only_neighbour(graph, at, false))
		letters[i] = (uint8_t) at->letter;
	return (Span){letters, before + 1 + after};
}
