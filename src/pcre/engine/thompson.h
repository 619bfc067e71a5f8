/* A parsed pattern as an NFA that still has empty moves and assertions. */
#ifndef GPUGREP_PCRE_THOMPSON_H
#define GPUGREP_PCRE_THOMPSON_H

#include "pcre/engine/alphabet.h"

#define START_NODE 0
#define NO_MOVE (-1)

typedef enum MoveKind
{
	MOVE_EMPTY,
	MOVE_ASSERTING,
	MOVE_READING
} MoveKind;

typedef struct Move
{
	MoveKind kind;
	Assertion assertion;
	SymbolSet symbols;
	int to;
	int sibling; /* the next move from the same node */
} Move;

typedef struct Thompson
{
	int nodes; /* 0 if it would be too large */
	int accepting;
	const int *first_move; /* of each node */
	const Move *moves;
	bool exact; /* otherwise a long counted repeat was widened */
} Thompson;

/* It finds a match in the same rows as the tree does, though maybe not the same match. */
extern Thompson thompson_build(const Term *root, const CodeAlphabet *alphabet, const Arena *arena);

/* The search automaton, or NULL if it would be too large. In search_nfa.c. */
extern Automaton *thompson_search_nfa(const Thompson *thompson, const Syntax *syntax,
                                      const CodeAlphabet *alphabet, const Arena *arena);

#endif
