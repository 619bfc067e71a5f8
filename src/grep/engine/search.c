#include "grep/engine/search.h"
#include "grep/engine/lines.h"

/* So many lines stay in the cache from being found to being matched. */
#define SLICE_LINES 512

void
hits_make_room(Hits *hits, size_t more, const Arena *arena)
{
	if (hits->count + more <= hits->capacity)
		return;
	hits->capacity = 2 * hits->count + more;

	Hit *items = arena_allocate(arena, hits->capacity, sizeof(Hit));

	if (hits->items != NULL)
	{
		memcpy(items, hits->items, hits->count * sizeof(Hit));
		arena_release(arena, hits->items);
	}
	hits->items = items;
}

Hits
grep_search(Matcher *matcher, Span piece, const Arena *scratch)
{
	Hits hits = {0};

	for (Span rest = piece; rest.length > 0;)
	{
		Span lines[SLICE_LINES];
		uint8_t matched[SLICE_LINES];
		size_t count = lines_take(&rest, lines, SLICE_LINES);

		scratch->check_cancel();
		if (matcher != NULL)
			matcher_search(matcher, lines, count, matched, scratch);
		else
			memset(matched, true, count);
		hits_make_room(&hits, count, scratch);
		for (size_t i = 0; i < count; i++)
		{
			hits.items[hits.count] = (Hit){hits.lines + i, lines[i].data - piece.data};
			hits.count += matched[i];
		}
		hits.lines += count;
	}
	return hits;
}
