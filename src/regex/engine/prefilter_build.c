/*
 * Chooses a pattern's fingerprints.
 *
 * Every edge that spells a letter offers one: the rarest few bytes that a path through it must
 * read. The edge's cost is the chance that random text has that fingerprint. The best prefilter
 * is then the cheapest set of edges that every match crosses, which is a minimum cut. For
 *
 *     [Cc]onnection.*(closed|reset|broken)
 *
 * one edge in "onnection" beats three in the alternatives, while in '\d+ (ms|sec)$' the cut takes
 * an edge in each of "ms" and "sec". Nothing here needs to know what an alternation is.
 */
#include "regex/engine/byte_graph.h"
#include "regex/engine/prefilter.h"

/* A larger pattern would crowd eight fingerprints anyway. */
#define MAX_EDGES 2048

#define CONTEXT_BYTES (MAX_FINGERPRINT_BYTES - 1)

/* Chances are for one place in a row. At this one, most rows of a log would pass. */
#define USELESS_CHANCE 0.02

/* The cost of searching for one more byte, and of sharing the eight bits with one more literal. */
#define CHANCE_PER_BYTE 0.0002
#define CHANCE_PER_LITERAL 0.00002

#define COST_SCALE 1e12

/* The bytes that can lie at some distance from a state, unless the row may end before that. */
typedef struct Context
{
	Nibbles bytes;
	bool may_be_missing;
} Context;

typedef struct Fingerprint
{
	Nibbles bytes[MAX_FINGERPRINT_BYTES];
} Fingerprint;

/* What lies before, on and after a literal edge. A chance below 0 means that a byte may be missing.
 */
typedef struct Surroundings
{
	Nibbles bytes[2 * CONTEXT_BYTES + 1];
	double chances[2 * CONTEXT_BYTES + 1];
} Surroundings;

typedef struct Choice
{
	int width;
	Fingerprint fingerprints[FINGERPRINTS];
	double cost;
	int *cut;
	int cut_size;
} Choice;

/* A rough guess for logs and prose. The search drops a prefilter that passes too many rows. */
static double
chance_of_byte(int byte)
{
	static const uint8_t letters_per_thousand[26] = {40, 8,  20, 20, 60, 10, 10, 12, 35,
	                                                 2,  5,  22, 14, 35, 35, 14, 1,  35,
	                                                 35, 42, 15, 6,  6,  3,  7,  1};

	if (byte >= 'a' && byte <= 'z')
		return letters_per_thousand[byte - 'a'] / 1000.0;
	if (byte >= '0' && byte <= '9')
		return 0.025;
	if (byte == ' ')
		return 0.1;
	if (byte == '.' || byte == ':' || byte == '-')
		return 0.02;
	return byte < ' ' ? 0.0002 : byte < 0x80 ? 0.003 : 0.001;
}

static double
chance_of(Nibbles bytes)
{
	double chance = 0;

	for (unsigned high = bytes.high; high != 0; high &= high - 1)
		for (unsigned low = bytes.low; low != 0; low &= low - 1)
			chance += chance_of_byte(__builtin_ctz(high) << 4 | __builtin_ctz(low));
	return chance < 1 ? chance : 1;
}

static Nibbles
either(Nibbles a, Nibbles b)
{
	return (Nibbles){a.low | b.low, a.high | b.high};
}

/* For each state s and distance d, at [s * CONTEXT_BYTES + d]. */
static Context *
find_contexts(const ByteGraph *graph, bool before, const Arena *arena)
{
	Context *contexts =
		arena_zeroed(arena, (size_t) graph->states * CONTEXT_BYTES, sizeof(Context));

	for (int distance = 0; distance < CONTEXT_BYTES; distance++)
	{
		for (int state = 0; state < graph->states; state++)
			contexts[state * CONTEXT_BYTES + distance].may_be_missing =
				before && graph->initial[state];
		for (int e = 0; e < graph->edge_count; e++)
		{
			const ByteEdge *edge = &graph->edges[e];
			Context *near = &contexts[(before ? edge->to : edge->from) * CONTEXT_BYTES + distance];
			int far = (before ? edge->from : edge->to) * CONTEXT_BYTES + distance - 1;
			Context seen = distance == 0 ? (Context){edge->bytes, false} : contexts[far];

			near->bytes = either(near->bytes, seen.bytes);
			near->may_be_missing |= seen.may_be_missing || edge->ends_row;
		}
	}
	return contexts;
}

static Surroundings *
find_surroundings(const ByteGraph *graph, const Arena *arena)
{
	const Context *before = find_contexts(graph, true, arena);
	const Context *after = find_contexts(graph, false, arena);
	Surroundings *all = arena_allocate(arena, graph->edge_count, sizeof(Surroundings));

	for (int e = 0; e < graph->edge_count; e++)
		for (int at = -CONTEXT_BYTES; at <= CONTEXT_BYTES; at++)
		{
			const ByteEdge *edge = &graph->edges[e];
			Context context = at < 0   ? before[edge->from * CONTEXT_BYTES - at - 1]
			                  : at > 0 ? after[edge->to * CONTEXT_BYTES + at - 1]
			                           : (Context){edge->bytes, false};
			bool usable = edge->letter != NOT_LITERAL && !context.may_be_missing;

			all[e].bytes[CONTEXT_BYTES + at] = context.bytes;
			all[e].chances[CONTEXT_BYTES + at] = usable ? chance_of(context.bytes) : -1;
		}
	return all;
}

/* Finds an edge's rarest fingerprint and returns its chance, or 1 if it has none. */
static double
rarest_fingerprint(const Surroundings *surroundings, int width, Fingerprint *rarest)
{
	double lowest = 1;

	for (int first = CONTEXT_BYTES - width + 1; first <= CONTEXT_BYTES; first++)
	{
		double chance = 1;

		for (int i = 0; i < width && chance >= 0; i++)
			chance = surroundings->chances[first + i] < 0
			             ? -1
			             : chance * surroundings->chances[first + i];
		if (chance >= 0 && chance < lowest)
		{
			lowest = chance;
			memcpy(rarest->bytes, &surroundings->bytes[first], width * sizeof(Nibbles));
		}
	}
	return lowest;
}

static double
chance_of_fingerprint(const Fingerprint *fingerprint, int width)
{
	double chance = 1;

	for (int i = 0; i < width; i++)
		chance *= chance_of(fingerprint->bytes[i]);
	return chance;
}

/* Merges a fingerprint into whichever of the eight it blurs the least. */
static void
include(Choice *choice, const Fingerprint *added)
{
	Fingerprint best = {0};
	double least = 2;
	int slot = 0;

	for (int f = 0; f < FINGERPRINTS; f++)
	{
		Fingerprint merged = choice->fingerprints[f];

		for (int i = 0; i < choice->width; i++)
			merged.bytes[i] = either(merged.bytes[i], added->bytes[i]);

		double rise = chance_of_fingerprint(&merged, choice->width) -
		              chance_of_fingerprint(&choice->fingerprints[f], choice->width);

		if (rise < least)
		{
			least = rise;
			best = merged;
			slot = f;
		}
	}
	choice->fingerprints[slot] = best;
	choice->cost += least;
}

static Choice
choose(const ByteGraph *graph, const Surroundings *surroundings, int width, const Arena *arena)
{
	Fingerprint *offers = arena_allocate(arena, graph->edge_count, sizeof(Fingerprint));
	int64_t *costs = arena_allocate(arena, graph->edge_count, sizeof(int64_t));
	Choice choice = {.width = width, .cut = arena_allocate(arena, graph->edge_count, sizeof(int))};

	for (int e = 0; e < graph->edge_count; e++)
	{
		double chance = rarest_fingerprint(&surroundings[e], width, &offers[e]);

		costs[e] = (int64_t) ((chance + CHANCE_PER_LITERAL) * COST_SCALE);
	}
	choice.cut_size =
		byte_graph_cut(graph, costs, (int64_t) (USELESS_CHANCE * COST_SCALE), choice.cut, arena);
	choice.cost = choice.cut_size < 0 ? USELESS_CHANCE : width * CHANCE_PER_BYTE;
	for (int i = 0; i < choice.cut_size; i++)
		include(&choice, &offers[choice.cut[i]]);
	return choice;
}

void
prefilter_derive_tables(Prefilter *prefilter)
{
	for (int i = 0; i < prefilter->width; i++)
		for (int byte = 0; byte < SYMBOLS; byte++)
		{
			uint32_t allowing = prefilter->low[i][byte & 0x0F] & prefilter->high[i][byte >> 4];

			prefilter->by_byte[byte] |= allowing << 8 * i;
			prefilter->by_seven_bits[i][byte & 0x7F] |= allowing;
		}
}

static void
fill_tables(Prefilter *prefilter, const Choice *choice)
{
	prefilter->width = choice->width;
	for (int i = 0; i < choice->width; i++)
	{
		for (int f = 0; f < FINGERPRINTS; f++)
			for (int nibble = 0; nibble < 16; nibble++)
			{
				Nibbles allowed = choice->fingerprints[f].bytes[i];

				prefilter->low[i][nibble] |= (allowed.low >> nibble & 1) << f;
				prefilter->high[i][nibble] |= (allowed.high >> nibble & 1) << f;
			}
	}
	prefilter_derive_tables(prefilter);
}

Prefilter *
prefilter_build(const Automaton *automaton, const Arena *keep, const Arena *scratch)
{
	if (automaton->edge_count > MAX_EDGES)
		return NULL;

	ByteGraph graph = byte_graph_of(automaton, scratch);
	const Surroundings *surroundings = find_surroundings(&graph, scratch);
	Choice best = {.cost = USELESS_CHANCE};

	for (int width = 1; width <= MAX_FINGERPRINT_BYTES; width++)
	{
		Choice choice = choose(&graph, surroundings, width, scratch);

		if (choice.cost < best.cost)
			best = choice;
	}
	if (best.width == 0)
		return NULL;

	Prefilter *prefilter = arena_zeroed(keep, 1, sizeof(Prefilter));

	fill_tables(prefilter, &best);
	prefilter->literal_count = best.cut_size;
	prefilter->literals = arena_allocate(keep, best.cut_size, sizeof(Span));
	for (int i = 0; i < best.cut_size; i++)
	{
		prefilter->literals[i] = byte_graph_literal(&graph, best.cut[i], keep);
		scratch->check_cancel();
	}
	return prefilter;
}
