/*
 * An automaton spelled out in the bytes of the text, for finding its literals. It accepts every
 * row that the automaton does, and maybe more.
 */
#ifndef GPUGREP_REGEX_BYTE_GRAPH_H
#define GPUGREP_REGEX_BYTE_GRAPH_H

#include "regex/engine/automaton.h"

#define NOT_LITERAL (-1)

/* The bytes whose low and high four bits are both in these sets. */
typedef struct Nibbles
{
	uint16_t low;
	uint16_t high;
} Nibbles;

typedef struct ByteEdge
{
	int from;
	int to;
	Nibbles bytes;
	bool ends_row; /* it can be taken without a byte */
	int letter;    /* its byte, if it is part of one character in either case, or NOT_LITERAL */
} ByteEdge;

typedef struct ByteGraph
{
	int states;
	int final;
	bool *initial;
	int edge_count;
	ByteEdge *edges;
} ByteGraph;

extern ByteGraph byte_graph_of(const Automaton *automaton, const Arena *arena);

/* The longest string that every path through this literal edge spells around it. */
extern Span byte_graph_literal(const ByteGraph *graph, int edge, const Arena *keep);

/*
 * Finds the cheapest set of edges that every path to the final state crosses. Lists them in `cut`
 * and returns their number, or -1 if they would cost `limit` or more.
 */
extern int byte_graph_cut(const ByteGraph *graph, const int64_t *costs, int64_t limit, int *cut,
                          const Arena *arena);

#endif
