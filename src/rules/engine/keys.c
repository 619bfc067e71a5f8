/*
 * Chooses a rule's keys.
 *
 * Each edge of the rule's automaton offers one: the bits that all paths agree on, over the last
 * eight bytes up to and including that edge. Every match crosses a cut of the graph, so the keys
 * of the cheapest cut are the best that will do, as in regex/engine/prefilter_build.c.
 *
 * Rules tend to be made of their text's commonest words, so no table of letters can tell which
 * keys are rare. A census of the text itself can.
 */
#include "rules/engine/keys.h"
#include "regex/engine/byte_graph.h"

/* An alternation of some two thousand words. */
#define MAX_EDGES 20000

#define WINDOW_BYTES 8
#define CENSUS_BITS 20
#define COST_SCALE 1e9

/* Old counts are halved after this much text, so that the census follows its changes. */
#define CENSUS_BYTES (4 * 1024 * 1024)

/* Only this much of a row is sampled. */
#define MAX_SAMPLED_BYTES 65536

struct Census
{
	size_t rows;
	size_t bytes;
	uint16_t counts[1 << CENSUS_BITS]; /* by hash, of each tier's bytes and of whole windows */
};

struct KeyGraph
{
	ByteGraph graph;
	Key *keys; /* by edge */
};

static size_t
census_slot(uint64_t bytes)
{
	return (bytes * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - CENSUS_BITS);
}

static uint64_t
tier_bytes(uint64_t window, uint32_t tier)
{
	return window >> (32 + tier_shift(tier));
}

Census *
census_create(const Arena *keep)
{
	return arena_zeroed(keep, 1, sizeof(Census));
}

static inline void
census_count(Census *census, uint64_t bytes)
{
	uint16_t *count = &census->counts[census_slot(bytes)];

	*count += *count < UINT16_MAX;
}

void
census_add(Census *census, Span row)
{
	size_t length = smaller(row.length, MAX_SAMPLED_BYTES);
	uint64_t window = 0;

	if (census->bytes > CENSUS_BYTES)
	{
		for (size_t slot = 0; slot < 1 << CENSUS_BITS; slot++)
			census->counts[slot] /= 2;
		census->rows /= 2;
		census->bytes /= 2;
	}
	for (size_t i = 0; i < length; i++)
	{
		window = window >> 8 | (uint64_t) fold_word(row.data[i]) << 56;
		census_count(census, window);
		for (uint32_t tier = 0; tier < TIERS; tier++)
			census_count(census, tier_bytes(window, tier));
	}
	census->rows++;
	census->bytes += length;
}

/* What is certain of a window that passes either test. */
static Key
common_part(Key a, Key b)
{
	uint64_t mask = a.mask & b.mask & ~(a.value ^ b.value);

	return (Key){a.value & mask, mask};
}

/* What an edge makes certain of the window's last byte. */
static Key
key_of_byte(const ByteEdge *edge)
{
	uint32_t in_all = UINT8_MAX;
	uint32_t in_any = 0;

	if (edge->ends_row)
		return (Key){0, 0};
	for (unsigned high = edge->bytes.high; high != 0; high &= high - 1)
		for (unsigned low = edge->bytes.low; low != 0; low &= low - 1)
		{
			uint32_t folded = fold_word(__builtin_ctz(high) << 4 | __builtin_ctz(low));

			in_all &= folded;
			in_any |= folded;
		}
	return (Key){(uint64_t) in_all << 56, (uint64_t) ~(in_all ^ in_any) << 56};
}

/* Each round makes the edges' keys one byte longer. */
static void
find_keys(const ByteGraph *graph, Key *keys, const Arena *scratch)
{
	Key *last_bytes = arena_allocate(scratch, graph->edge_count, sizeof(Key));
	Key *before = arena_allocate(scratch, graph->states, sizeof(Key));
	bool *known = arena_allocate(scratch, graph->states, sizeof(bool));

	for (int e = 0; e < graph->edge_count; e++)
		keys[e] = last_bytes[e] = key_of_byte(&graph->edges[e]);
	for (int round = 1; round < WINDOW_BYTES; round++)
	{
		memset(before, 0, graph->states * sizeof(Key));
		memcpy(known, graph->initial, graph->states * sizeof(bool));
		for (int e = 0; e < graph->edge_count; e++)
		{
			int to = graph->edges[e].to;

			before[to] = known[to] ? common_part(before[to], keys[e]) : keys[e];
			known[to] = true;
		}
		for (int e = 0; e < graph->edge_count; e++)
		{
			Key earlier = before[graph->edges[e].from];

			keys[e] = (Key){earlier.value >> 8 | last_bytes[e].value,
			                earlier.mask >> 8 | last_bytes[e].mask};
		}
	}
}

KeyGraph *
key_graph_of(const Automaton *automaton, const Arena *keep, const Arena *scratch)
{
	if (automaton->edge_count > MAX_EDGES)
		return NULL;

	ByteGraph graph = byte_graph_of(automaton, scratch);
	KeyGraph *kept = arena_allocate(keep, 1, sizeof(KeyGraph));

	graph.initial = arena_copy(keep, graph.initial, graph.states, sizeof(bool));
	graph.edges = arena_copy(keep, graph.edges, graph.edge_count, sizeof(ByteEdge));
	*kept = (KeyGraph){graph, arena_allocate(keep, graph.edge_count, sizeof(Key))};
	find_keys(&graph, kept->keys, scratch);
	return kept;
}

uint32_t
key_tier(Key key)
{
	uint32_t tier = 0;

	while (tier < TIERS && tier_bytes(~key.mask, tier) != 0)
		tier++;
	return tier;
}

/* A guess at how often a row has so many given bits. It only has to rank keys. */
static double
guessed_rate(int bits)
{
	double root = 8.0 / bits;
	double fourth = root * root * root * root;

	return 0.2 * fourth * fourth;
}

/* The work that a key causes for an average row, where running the rule's machine once is 1. */
static double
cost_of(Key key, const Census *census)
{
	uint32_t tier = key_tier(key);

	if (tier == TIERS)
		return 1;

	double hits = guessed_rate(32 >> tier);
	double candidates = guessed_rate(__builtin_popcountll(key.mask));

	if (census != NULL && census->rows > 0)
	{
		double seen = census->counts[census_slot(tier_bytes(key.value, tier))];
		double whole = key.mask == UINT64_MAX ? census->counts[census_slot(key.value)] : seen;

		hits += seen / (double) census->rows;
		candidates += (whole < seen ? whole : seen) / (double) census->rows;
	}

	/* A tier that is in use costs one more pass over the text, shared by its rules. */
	return candidates + hits / HITS_PER_CANDIDATE + 0.05 * tier;
}

int
keys_choose(const KeyGraph *graph, const Census *census, Key **keys, const Arena *scratch)
{
	int edges = graph->graph.edge_count;
	int64_t *costs = arena_allocate(scratch, edges, sizeof(int64_t));
	int *cut = arena_allocate(scratch, edges, sizeof(int));

	for (int e = 0; e < edges; e++)
		costs[e] = (int64_t) (cost_of(graph->keys[e], census) * COST_SCALE) + 1;

	int size = byte_graph_cut(&graph->graph, costs, (int64_t) COST_SCALE, cut, scratch);

	*keys = arena_allocate(scratch, size < 0 ? 0 : size, sizeof(Key));
	for (int i = 0; i < size; i++)
		(*keys)[i] = graph->keys[cut[i]];
	arena_release(scratch, costs);
	arena_release(scratch, cut);
	return size;
}

int
keys_choose_one(const Wildcards *wildcards, const Census *census, Key **keys, const Arena *scratch)
{
	Key *best = *keys = arena_allocate(scratch, 1, sizeof(Key));
	double least = 1;

	for (const Piece *piece = first_piece(wildcards); piece < end_of_pieces(wildcards);
	     piece = next_piece(piece))
	{
		Span bytes = piece_bytes(piece);
		Key key = {0, 0};

		for (size_t i = 0; i < smaller(bytes.length, MAX_SAMPLED_BYTES); i++)
		{
			key = (Key){key.value >> 8 | (uint64_t) fold_word(bytes.data[i]) << 56,
			            key.mask >> 8 | (uint64_t) UINT8_MAX << 56};

			double cost = cost_of(key, census);

			if (cost < least)
			{
				least = cost;
				*best = key;
			}
		}
	}
	return least < 1 ? 1 : -1;
}
