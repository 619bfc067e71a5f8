/*
 * A read against a genome makes a table that is too thin for a wavefront, and fills only one lane.
 * But the read can pay for only so many gaps, which limits the span of its alignment. So windows
 * that overlap by that span hold every alignment:
 *
 *     genome    ==================================
 *     windows   ==========      ==========
 *                       ==========      ==========
 *
 * That holds for a local alignment, and for the read as an infix. In the other modes a window's
 * ends would pass for the genome's.
 */
#include "align/engine/windows.h"

#define MIN_WINDOWS 8
#define SPANS_IN_STRIDE 4 /* so the overlaps add a quarter to the work, at most */

static bool
may_cut(const Scoring *scoring, const Pair *pair)
{
	return scoring->mode == ALIGN_LOCAL ||
	       scoring->mode == (pair->seq.length > pair->query.length ? ALIGN_INFIX : ALIGN_SEQ_INFIX);
}

inline Cut
cut_of(const Scoring *scoring, const Pair *pair)
{
	size_t longer = larger(pair->seq.length, pair->query.length);
	size_t shorter = smaller(pair->seq.length, pair->query.length);

	if (longer < LONG_TEXT || shorter == 0 || scoring->gap_extend == 0 || !may_cut(scoring, pair))
		return (Cut){1};

	/* An infix may lose as much as it would with the whole read in a gap. */
	size_t span = shorter * (scoring->mode == ALIGN_LOCAL ? 1 : 2) +
	              shorter * scoring->highest / scoring->gap_extend;
	size_t stride = larger(SPANS_IN_STRIDE * span, LONG_TEXT / MIN_WINDOWS);

	return (Cut){longer < MIN_WINDOWS * stride ? 1 : divide_up(longer, stride), stride, span};
}

Pair
window_of(Pair pair, Cut cut, size_t number)
{
	Sequence *longer = pair.seq.length > pair.query.length ? &pair.seq : &pair.query;
	size_t start = number * cut.stride;

	if (cut.count > 1)
		*longer =
			subsequence(*longer, start, smaller(cut.stride + cut.span, longer->length - start));
	return pair;
}

Windows
windows_cut(const Search *search, const Arena *arena)
{
	Windows windows = {*search, *search};
	size_t count = 0;

	for (size_t i = 0; i < search->count; i++)
		count += cut_of(search->scoring, &search->pairs[i]).count;
	if (count == search->count)
		return windows;

	Pair *pairs = arena_allocate(arena, count, sizeof(Pair));

	windows.owners = arena_allocate(arena, count, sizeof(uint32_t));
	windows.search.pairs = pairs;
	windows.search.count = count;
	for (size_t i = 0, next = 0; i < search->count; i++)
	{
		Cut cut = cut_of(search->scoring, &search->pairs[i]);

		for (size_t number = 0; number < cut.count; number++, next++)
		{
			pairs[next] = window_of(search->pairs[i], cut, number);
			windows.owners[next] = i;
		}
	}
	return windows;
}

static uint32_t
offset_in(Sequence whole, Sequence part)
{
	return (uint32_t) ((part.symbols - whole.symbols) / whole.width);
}

void
window_offer(const Pair *whole, const Pair *window, Hit hit, Hit *best)
{
	hit.seq_end += offset_in(whole->seq, window->seq);
	hit.query_end += offset_in(whole->query, window->query);
	if (hit_beats(hit, *best))
		*best = hit;
}

void
windows_join(const Windows *windows, const Hit *window_hits, Hit *hits)
{
	for (size_t i = 0; i < windows->whole.count; i++)
		hits[i] = hit_of_no_match(windows->whole.scoring, &windows->whole.pairs[i]);
	for (size_t i = 0; i < windows->search.count; i++)
	{
		uint32_t owner = windows->owners[i];

		window_offer(&windows->whole.pairs[owner], &windows->search.pairs[i], window_hits[i],
		             &hits[owner]);
	}
}
