/* A minimum cut, by Edmonds and Karp's maximum flow. Arc 2e is edge e, and 2e + 1 its reverse. */
#include "regex/engine/byte_graph.h"

#define NO_ARC (-1)
#define UNREACHED (-2)

typedef struct Network
{
	const ByteGraph *graph;
	int64_t *room;   /* for each arc */
	int *first_arc;  /* for each state */
	int *next_arc;   /* for each arc, the next from the same state */
	int *reached_by; /* for each state */
	int *queue;
} Network;

static int
head_of(const Network *network, int arc)
{
	const ByteEdge *edge = &network->graph->edges[arc / 2];

	return arc % 2 == 0 ? edge->to : edge->from;
}

static int
tail_of(const Network *network, int arc)
{
	return head_of(network, arc ^ 1);
}

/* Searches breadth first, through arcs with room, from the initial states to the final one. */
static bool
find_path(Network *network)
{
	const ByteGraph *graph = network->graph;
	int queued = 0;

	for (int state = 0; state < graph->states; state++)
	{
		network->reached_by[state] = graph->initial[state] ? NO_ARC : UNREACHED;
		if (graph->initial[state])
			network->queue[queued++] = state;
	}
	for (int i = 0; i < queued; i++)
		for (int arc = network->first_arc[network->queue[i]]; arc != NO_ARC;
		     arc = network->next_arc[arc])
			if (network->room[arc] > 0 && network->reached_by[head_of(network, arc)] == UNREACHED)
			{
				network->reached_by[head_of(network, arc)] = arc;
				network->queue[queued++] = head_of(network, arc);
			}
	return network->reached_by[graph->final] != UNREACHED;
}

/* Sends what the path has room for, up to `most`, and returns the amount. */
static int64_t
fill_path(Network *network, int64_t most)
{
	int last = network->reached_by[network->graph->final];

	for (int arc = last; arc != NO_ARC; arc = network->reached_by[tail_of(network, arc)])
		if (network->room[arc] < most)
			most = network->room[arc];
	for (int arc = last; arc != NO_ARC; arc = network->reached_by[tail_of(network, arc)])
	{
		network->room[arc] -= most;
		network->room[arc ^ 1] += most;
	}
	return most;
}

int
byte_graph_cut(const ByteGraph *graph, const int64_t *costs, int64_t limit, int *cut,
               const Arena *arena)
{
	int arcs = 2 * graph->edge_count;
	Network network = {
		.graph = graph,
		.room = arena_allocate(arena, arcs, sizeof(int64_t)),
		.first_arc = arena_allocate(arena, graph->states, sizeof(int)),
		.next_arc = arena_allocate(arena, arcs, sizeof(int)),
		.reached_by = arena_allocate(arena, graph->states, sizeof(int)),
		.queue = arena_allocate(arena, graph->states, sizeof(int)),
	};
	int count = 0;

	for (int state = 0; state < graph->states; state++)
		network.first_arc[state] = NO_ARC;
	for (int arc = 0; arc < arcs; arc++)
	{
		network.room[arc] = arc % 2 == 0 ? costs[arc / 2] : 0;
		network.next_arc[arc] = network.first_arc[tail_of(&network, arc)];
		network.first_arc[tail_of(&network, arc)] = arc;
	}

	while (limit > 0 && find_path(&network))
	{
		limit -= fill_path(&network, limit);
		arena->check_cancel();
	}

	for (int e = 0; e < graph->edge_count; e++)
		if (network.reached_by[graph->edges[e].from] != UNREACHED &&
		    network.reached_by[graph->edges[e].to] == UNREACHED)
			cut[count++] = e;
	arena_release(arena, network.room);
	arena_release(arena, network.first_arc);
	arena_release(arena, network.next_arc);
	arena_release(arena, network.reached_by);
	arena_release(arena, network.queue);
	return limit > 0 ? count : -1;
}
