/* Packs a search for the GPU. */
#include "align/engine/search.h"

static Span
bytes_of(Sequence sequence)
{
	return (Span){sequence.symbols, (size_t) sequence.length * sequence.width};
}

JobInput
search_input(const Search *search, const Arena *arena)
{
	size_t count = search->count;
	size_t query_count = pairs_share_query(search->pairs, count) ? 1 : count;
	size_t size = sizeof(SearchProgram) + count;
	SearchProgram *program = arena_allocate(arena, 1, size);
	Span *seqs = arena_allocate(arena, count, sizeof(Span));
	Span *queries = arena_allocate(arena, query_count, sizeof(Span));

	program->scoring = *search->scoring;
	program->wants_ends = search->wants_ends;
	for (size_t i = 0; i < count; i++)
	{
		program->widths[i] = search->pairs[i].seq.width;
		seqs[i] = bytes_of(search->pairs[i].seq);
		if (i < query_count)
			queries[i] = bytes_of(search->pairs[i].query);
	}
	return (JobInput){{(const uint8_t *) program, size},
	                  {{seqs, count}, {queries, query_count}},
	                  count * sizeof(Hit)};
}
