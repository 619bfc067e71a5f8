/*
 * A pattern as the server's compiler leaves it: a tree of pieces, each with an NFA of its own. An
 * extractor is built from this, and extract/sql/import.c fills it in.
 *
 * A piece's NFA reads the character before its match, then the match, then the character after it,
 * which is how it tests anchors and word boundaries. At either end of the text it reads EDGE.
 */
#ifndef GPUGREP_EXTRACT_TREE_H
#define GPUGREP_EXTRACT_TREE_H

#include "extract/engine/extractor.h"

/* On an arc: every class but EDGE. */
#define ANY_CLASS (-1)

typedef struct Arc
{
	int from;
	int to;
	int symbol_class;
} Arc;

typedef enum PieceKind
{
	PIECE_PLAIN,       /* with no group inside it, and so no child */
	PIECE_WRAPPER,     /* the same text as its one child */
	PIECE_SEQUENCE,    /* of two children */
	PIECE_ALTERNATION, /* of any number */
	PIECE_REPEAT       /* of its one child, from 0 times up */
} PieceKind;

typedef struct Piece
{
	PieceKind kind;
	bool prefers_shorter;
	int group;             /* that captures it, from 1; or 0 */
	uint32_t most_repeats; /* or UINT32_MAX */

	int states;
	int start; /* no arc leads here */
	int goal;  /* or away from here. Only arcs that touch one of these two have EDGE */
	int arc_count;
	Arc *arcs;

	struct Piece *child;
	struct Piece *sibling;
} Piece;

typedef struct Tree
{
	Piece *root;
	int groups;
	int classes; /* of symbols that the pattern does not tell apart, EDGE included */
	uint8_t class_of[SYMBOLS];
} Tree;

/* Returns NULL if the tree is too large, or its DFAs would be. */
extern const Extractor *extractor_build(const Tree *tree, const Arena *keep, const Arena *scratch);

#endif
