/*
 * Most of the work is to find where matches start, which reads every symbol, each with a load that
 * waits for the last. So the rows are copied end to end into their marks, with an EDGE before each,
 * and several stretches of whole rows are turned into marks side by side.
 */
#include "extract/engine/search.h"
#include "common/simd.h"
#include "extract/engine/scan.h"

/* As many as x86-64 has registers for. */
#define LANES 6

typedef struct Lane
{
	uint8_t *first;
	uint8_t *end; /* of the symbols that are not marks yet */
	uint32_t state;
} Lane;

SPECIALISED void
mark_side_by_side(const Extractor *extractor, Lane *lanes, int width, size_t steps)
{
	const uint32_t *table = extractor_table(extractor);
	uint8_t *symbols[LANES];
	size_t states[LANES];

	for (int i = 0; i < width; i++)
	{
		symbols[i] = lanes[i].end -= steps;
		states[i] = lanes[i].state;
	}
	while (steps-- > 0)
#pragma GCC unroll 8
		for (int i = 0; i < width; i++)
		{
			states[i] = table[states[i] + extractor->class_of[symbols[i][steps]]];
			symbols[i][steps] = (uint8_t) states[i];
		}
	for (int i = 0; i < width; i++)
		lanes[i].state = (uint32_t) states[i];
}

/* Goes on until one of the lanes is done. */
SPECIALISED void
mark_lanes(const Extractor *extractor, Lane *lanes, int width, const Arena *arena)
{
	for (size_t steps = SYMBOLS_PER_CANCEL_CHECK; steps == SYMBOLS_PER_CANCEL_CHECK;)
	{
		for (int i = 0; i < width; i++)
			steps = smaller(steps, lanes[i].end - lanes[i].first);
		arena->check_cancel();
		mark_side_by_side(extractor, lanes, width, steps);
	}
}

/* Returns the rows' marks, one row's after another's. */
static uint8_t *
mark_starts(const Extractor *extractor, const Span *rows, size_t count, const Arena *arena)
{
	size_t size = total_length(rows, count) + count;
	uint8_t *marks = arena_allocate(arena, size + MARK_PADDING, 1);
	uint8_t *next = marks;
	Lane lanes[LANES];
	size_t row = 0;

	memset(marks + size, 0, MARK_PADDING);
	for (int i = 0; i < LANES; i++)
	{
		lanes[i] = (Lane){next, .state = extractor_table(extractor)[extractor->starts + EDGE]};
		for (; next < marks + size * (i + 1) / LANES; next += rows[row++].length)
		{
			*next++ = END_OF_ROW;
			memcpy(next, rows[row].data, rows[row].length);
		}
		lanes[i].end = next;
	}
	mark_lanes(extractor, lanes, LANES, arena);
	for (int i = 0; i < LANES; i++)
		if (lanes[i].end > lanes[i].first)
			mark_lanes(extractor, &lanes[i], 1, arena);
	return marks;
}

/* For an extractor that marks no starts: marks that each row can use in turn. */
static uint8_t *
spare_marks(const Span *rows, size_t count, const Arena *arena)
{
	size_t longest = 0;

	for (size_t row = 0; row < count; row++)
		longest = larger(longest, rows[row].length);
	return arena_zeroed(arena, longest + 1, 1);
}

/* Adds the row's offsets. Returns false if it gives up. */
static inline bool
list_offsets(Scan *scan, DynArray *offsets, const Arena *arena)
{
	uint32_t groups = scan->extractor->groups;
	uint32_t width = offsets_per_match(groups);

	while (scan_next(scan))
	{
		if (offsets->count + width > MAX_OFFSETS)
			return false;

		uint32_t *next = dynarray_reserve(offsets, width, sizeof(uint32_t), arena);

		offsets->count += width;
		*next++ = scan->slots[SLOT_BEGIN];
		*next++ = scan->slots[SLOT_END];
		if (groups > 0)
			scan_groups(scan);
		for (uint32_t group = 1; group <= groups; group++)
		{
			*next++ = scan_offset(scan, group, false);
			*next++ = scan_offset(scan, group, true);
		}
	}
	return !scan_has_given_up(scan);
}

void
extractor_search(const Extractor *extractor, Recoder *recoder, Wanted wanted, const Span *rows,
                 size_t count, Found *found, const Arena *arena)
{
	Span *symbols = arena_allocate(arena, count, sizeof(Span));
	uint32_t slots[FIRST_CUT_SLOT + MAX_CUTS];
	Scan scan = {extractor, extractor_table(extractor), arena->check_cancel, slots};
	DynArray *offsets = &found->offsets;
	size_t chosen = 0;

	for (size_t row = 0; row < count; row++)
		if (found->rows[row].count == NOT_FOUND_YET)
			symbols[chosen++] = recoder != NULL ? recode(recoder, rows[row], arena) : rows[row];

	uint8_t *marks = extractor->starts != NO_DFA ? mark_starts(extractor, symbols, chosen, arena)
	                                             : spare_marks(symbols, chosen, arena);

	for (size_t row = 0; row < count; row++)
	{
		if (found->rows[row].count != NOT_FOUND_YET)
			continue;

		Span text = *symbols++;
		size_t first = offsets->count;

		scan_begin(&scan, text.data, (uint32_t) text.length, marks, wanted);
		marks += extractor->starts != NO_DFA ? text.length + 1 : 0;
		if (!list_offsets(&scan, offsets, arena))
		{
			offsets->count = first;
			arena->check_cancel();
			continue;
		}
		found->rows[row] = (RowOffsets){(uint32_t) first, (uint32_t) (offsets->count - first)};
		if (text.length != rows[row].length && offsets->count > first)
			offsets_to_bytes(recoder->length_of, rows[row], (uint32_t *) offsets->items + first,
			                 offsets->count - first, arena);
	}
}

void
offsets_to_bytes(const uint8_t *length_of, Span text, uint32_t *offsets, size_t count,
                 const Arena *arena)
{
	uint32_t last = 0;

	for (size_t i = 0; i < count; i++)
		last = offsets[i] != UNSET && offsets[i] > last ? offsets[i] : last;

	uint32_t *bytes = arena_allocate(arena, last + (size_t) 1, sizeof(uint32_t));
	size_t at = 0;

	for (uint32_t character = 0; character <= last; character++)
	{
		if (character % SYMBOLS_PER_CANCEL_CHECK == 0)
			arena->check_cancel();
		bytes[character] = (uint32_t) smaller(at, text.length);
		at += at < text.length ? length_of[text.data[at]] : 0;
	}
	for (size_t i = 0; i < count; i++)
		offsets[i] = offsets[i] != UNSET ? bytes[offsets[i]] : UNSET;
	arena_release(arena, bytes);
}
