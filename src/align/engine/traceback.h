/* From the best cell, which either device may have found, to the alignment that ends there. */
#ifndef GPUGREP_ALIGN_TRACEBACK_H
#define GPUGREP_ALIGN_TRACEBACK_H

#include "align/engine/symbols.h"

typedef enum Move
{
	MOVE_BOTH,
	MOVE_SEQ,  /* a character only in seq */
	MOVE_QUERY /* only in the query */
} Move;

typedef struct Path
{
	uint32_t seq_start; /* 1-based */
	uint32_t query_start;
	const uint8_t *moves;
	size_t length;
} Path;

/* The hit must have its place, and that must not be the table's first corner. */
extern Path trace_back(const Scoring *scoring, const Pair *pair, Hit hit, const Arena *arena);

typedef struct Display
{
	Span cigar;
	Span seq;
	Span midline;
	Span query;
} Display;

/* Spells a path out in the characters of the texts that its pair was made from. */
extern Display display_path(const Encoder *encoder, const Path *path, const Pair *pair, Span seq,
                            Span query);

#endif
