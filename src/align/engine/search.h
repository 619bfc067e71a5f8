/* Finds the best cell of each pair in a batch. Every score_range() must fit in 32 bits. */
#ifndef GPUGREP_ALIGN_SEARCH_H
#define GPUGREP_ALIGN_SEARCH_H

#include "align/engine/pair.h"

typedef struct Search
{
	const Scoring *scoring;
	const Pair *pairs;
	size_t count;
	bool wants_ends;
} Search;

extern void search_on_cpu(const Search *search, Hit *hits, const Arena *arena);

#endif
