/* Turns pieces' NFAs into DFAs, in the table that an extractor's share. */
#ifndef GPUGREP_EXTRACT_TABLE_H
#define GPUGREP_EXTRACT_TABLE_H

#include "common/dynarray.h"
#include "extract/engine/tree.h"

typedef struct Table
{
	DynArray entries; /* of uint32_t */
	int classes;
	uint32_t stride; /* even, with room to start a row one entry late */
	uint32_t first_moving;
	size_t work_left;
	const Arena *arena;
} Table;

typedef enum Reading
{
	READ_FORWARD,
	READ_BACKWARD,

	/* For matches that end anywhere. It starts afresh at an EDGE, so it can run on over rows. */
	READ_BACKWARD_FROM_ANYWHERE
} Reading;

extern Table table_create(int classes, const Arena *arena);

/*
 * Returns NO_DFA if it would be too large. If `may_follow` is not NULL, it tells for each class
 * whether the piece may end before it.
 */
extern uint32_t table_add_dfa(Table *table, const Piece *piece, Reading reading,
                              const bool *may_follow);

#endif
