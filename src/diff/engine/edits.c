#include "diff/engine/edits.h"
#include "common/dynarray.h"

/* What is left to search once the common ends and the tokens without a match are set aside. */
typedef struct Reduced
{
	Numbered pair;
	int32_t cap; /* on the distance of `pair`, and negative if that is already too far */

	size_t skipped_bytes;
	Box middle;         /* between the common ends */
	uint8_t *set_aside; /* for each token there */
} Reduced;

/* Every script changes a token that the other side lacks, so leaving it out loses nothing. */
static void
set_aside_unmatched(Reduced *reduced, const Arena *arena)
{
	Numbered *pair = &reduced->pair;
	Box middle = pair->box;
	uint32_t *tokens = pair->tokens;
	bool(*is_on)[SIDES] = arena_zeroed(arena, pair->alphabet, sizeof(*is_on));
	uint8_t *set_aside = arena_allocate(arena, box_size(middle), 1);
	int32_t kept = 0;

	for (int32_t place = 0; place < box_size(middle); place++)
	{
		check_cancel_at(place, arena);
		is_on[tokens[place]][place >= middle.start[NEW]] = true;
	}
	for (int side = OLD; side < SIDES; side++)
	{
		pair->box.start[side] = kept;
		for (int32_t i = 0, place = middle.start[side]; i < middle.length[side]; i++, place++)
		{
			uint32_t token = tokens[place];
			bool is_shared = is_on[token][!side];

			check_cancel_at(place, arena);
			set_aside[place] = !is_shared;
			tokens[kept] = token;
			kept += is_shared;
		}
		pair->box.length[side] = kept - pair->box.start[side];
	}
	reduced->middle = middle;
	reduced->set_aside = set_aside;
	reduced->cap -= box_size(middle) - kept;
	arena_release(arena, is_on);
}

static Reduced
reduce(const Comparison *comparison, Span old, Span new, const Arena *arena)
{
	Span texts[SIDES] = {old, new};
	Reduced reduced = {.cap = allowed_distance(comparison, texts, INT32_MAX, arena)};

	reduced.skipped_bytes = trim_texts(comparison, texts);
	reduced.pair = number_tokens(comparison, texts, arena);
	set_aside_unmatched(&reduced, arena);
	reduced.cap = spare_distance(comparison->spare_cells, reduced.pair.box.length[OLD],
	                             reduced.pair.box.length[NEW], reduced.cap);
	return reduced;
}

static DynArray
list_stretches(const uint8_t *set_aside, int32_t tokens, const uint8_t *changed, const Arena *arena)
{
	DynArray stretches = {0};
	int32_t count = 0;

	for (int32_t i = 0; i <= tokens; i++)
	{
		check_cancel_at(i, arena);
		if (i < tokens && (set_aside[i] || *changed++))
			count++;
		else if (count > 0)
		{
			dynarray_add(&stretches, &(Stretch){i - count, count}, sizeof(Stretch), arena);
			count = 0;
		}
	}
	return stretches;
}

/* `changed` has a flag for each token of reduced->pair, or is NULL if no script is wanted. */
static Edits
edits_of(const Reduced *reduced, int32_t distance, const uint8_t *changed, const Arena *arena)
{
	if (distance == TOO_FAR || distance > reduced->cap)
		return (Edits){TOO_FAR};

	int32_t kept = (box_size(reduced->pair.box) - distance) / 2;
	Edits edits = {box_size(reduced->middle) - 2 * kept, reduced->middle.length[NEW] - kept,
	               reduced->skipped_bytes};

	for (int side = OLD; side < SIDES && changed != NULL; side++)
	{
		DynArray stretches = list_stretches(reduced->set_aside + reduced->middle.start[side],
		                                    reduced->middle.length[side],
		                                    changed + reduced->pair.box.start[side], arena);

		edits.stretches[side] = stretches.items;
		edits.stretch_count[side] = stretches.count;
	}
	return edits;
}

Edits
diff_on_cpu(const Comparison *comparison, Span old, Span new, bool with_script, const Arena *arena)
{
	Reduced reduced = reduce(comparison, old, new, arena);
	uint8_t *changed = with_script ? arena_zeroed(arena, box_size(reduced.pair.box), 1) : NULL;
	int32_t distance = with_script ? search_script(&reduced.pair, reduced.cap, changed, arena)
	                               : search_distance(&reduced.pair, reduced.cap, arena);
	Edits edits = edits_of(&reduced, distance, changed, arena);

	if (with_script)
		arena_release(arena, changed);
	arena_release(arena, reduced.pair.tokens);
	arena_release(arena, reduced.set_aside);
	return edits;
}

bool
edits_are_same(const Edits *a, const Edits *b)
{
	for (int side = OLD; side < SIDES; side++)
	{
		size_t size = a->stretch_count[side] * sizeof(Stretch);

		if (a->stretch_count[side] != b->stretch_count[side] ||
		    (size > 0 && memcmp(a->stretches[side], b->stretches[side], size) != 0))
			return false;
	}
	return a->distance == b->distance && a->added == b->added &&
	       a->skipped_bytes == b->skipped_bytes;
}
