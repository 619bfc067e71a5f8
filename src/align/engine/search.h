/* Finds the best cell of each pair in a batch. Every score_ceiling() must fit in 32 bits. */
#ifndef GPUGREP_ALIGN_SEARCH_H
#define GPUGREP_ALIGN_SEARCH_H

#include "align/engine/pair.h"
#include "device/input.h"

typedef struct Search
{
	const Scoring *scoring;
	const Pair *pairs;
	size_t count;
	bool wants_ends;
} Search;

extern void search_on_cpu(const Search *search, Hit *hits, const Arena *arena);

/* The same search as a job for the GPU, whose output is the hits. */
extern JobInput search_input(const Search *search, const Arena *arena);

/* That job's program. Its columns are the seqs, and the queries or the one that all share. */
typedef struct SearchProgram
{
	Scoring scoring;
	uint32_t wants_ends;
	uint8_t widths[]; /* of each pair's symbols */
} SearchProgram;

#endif
