#include "grep/engine/search.h"
#include "grep/gpu/launch.h"
#include "grep/engine/lines.h"

/* So many lines stay in the cache from being found to being matched. */
#define SLICE_LINES 512

static void
make_room(Hits *hits, size_t more, const Arena *arena)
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
		make_room(&hits, count, scratch);
		for (size_t i = 0; i < count; i++)
		{
			hits.items[hits.count] = (Hit){hits.lines + i, lines[i].data - piece.data};
			hits.count += matched[i];
		}
		hits.lines += count;
	}
	return hits;
}

/* Recoding leaves line ends as they are, so the lines keep their numbers. */
JobInput
grep_load(Matcher *matcher, const Span *piece, const Arena *scratch)
{
	return (JobInput){{(const uint8_t *) matcher->machine, matcher->machine->size},
	                  {{matcher_symbols(matcher, piece, 1, scratch), 1}},
	                  grep_output_size(piece->length)};
}

bool
grep_unload(Matcher *matcher, Span piece, Span output, Hits *hits, const Arena *scratch)
{
	const GrepReport *report = (const GrepReport *) output.data;
	Span rest = piece;
	size_t next = 0; /* the line that `rest` starts with */

	if (output.length < sizeof(GrepReport) || output.length != grep_output_size(report->lines))
		return false;
	*hits = (Hits){report->lines};
	for (size_t word = 0; word < divide_up(report->lines, 32); word++)
		for (uint32_t bits = report->bitmap[word]; bits != 0; bits &= bits - 1)
		{
			size_t number = word * 32 + __builtin_ctz(bits);
			uint8_t matched = true;

			next += lines_skip(&rest, number - next) + 1;
			if (number >= report->lines || rest.length == 0)
				return false;

			Span line = line_take(&rest);

			if (line.length > longest_for_thread(matcher->machine))
				matcher_search(matcher, &line, 1, &matched, scratch);
			make_room(hits, 1, scratch);
			hits->items[hits->count] = (Hit){number, line.data - piece.data};
			hits->count += matched;
		}
	return true;
}
