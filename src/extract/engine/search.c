/*
 * Most of the work is to find where matches start, which reads every symbol, each with a load that
 * waits for the last. So the rows are copied end to end into their marks, with an EDGE before each,
 * and several stretches are turned into marks side by side. Each starts in the state that a short
 * run-up gives, which is checked afterwards, and can be wrong only within a long row.
 */
#include "extract/engine/search.h"
#include "common/lookahead.h"
#include "common/simd.h"
#include "extract/engine/scan.h"

/* As many as x86-64 has registers for. */
#define LANES 5
#define MIN_LANE_SYMBOLS 256

/* How far a lane looks for the end of a row, from which its first state is known. */
#define MAX_RUN_UP 2048

typedef struct Marker
{
	const uint32_t *table;
	const uint8_t *class_of;
	uint32_t first_state;
	void (*check_cancel)(void);
} Marker;

SPECIALISED void
mark_lanes(const Marker *marker, uint8_t *first, size_t stride, int width, size_t steps,
           uint32_t *lane_states)
{
	const uint32_t *table = marker->table;
	const uint8_t *class_of = marker->class_of;
	uint8_t *symbols[LANES];
	uint32_t states[LANES];

#pragma GCC unroll 8
	for (int i = 0; i < width; i++)
	{
		symbols[i] = first + i * stride;
		states[i] = lane_states[i];
	}
	for (ptrdiff_t at = (ptrdiff_t) steps - 1; at >= 0; at--)
	{
#pragma GCC unroll 8
		for (int i = 0; i < width; i++)
		{
			states[i] = table[states[i] + class_of[symbols[i][at]]];
			symbols[i][at] = (uint8_t) states[i];
		}
	}
#pragma GCC unroll 8
	for (int i = 0; i < width; i++)
		lane_states[i] = states[i];
}

/* One lane, or LANES of them, each of that length. Inlined, it would lack registers. */
static __attribute__((noinline)) void
run_lanes(const Marker *marker, uint8_t *first, size_t length, int width, uint32_t *states)
{
	for (size_t left = length, steps; left > 0; left -= steps)
	{
		steps = smaller(left, SYMBOLS_PER_CANCEL_CHECK);
		marker->check_cancel();
		if (width == LANES)
			mark_lanes(marker, first + left - steps, length, LANES, steps, states);
		else
			mark_lanes(marker, first + left - steps, length, 1, steps, states);
	}
}

/* The state on coming to a place from behind, unless it depends on what lies beyond the reach. */
static uint32_t
guess_state(const Marker *marker, const uint8_t *place, size_t reach)
{
	const uint8_t *edge = memchr(place + 1, END_OF_ROW, reach - 1);
	uint32_t state = marker->first_state;

	for (const uint8_t *at = edge != NULL ? edge + 1 : place + reach; at > place; at--)
		state = marker->table[state + marker->class_of[at[-1]]];
	return state;
}

/* Returns false if a guess was wrong, and so the marks may be. */
static bool
mark_side_by_side(const Marker *marker, uint8_t *symbols, size_t size)
{
	size_t length = size / LANES;
	uint32_t guesses[LANES];
	uint32_t states[LANES];

	for (int i = 0; i < LANES - 1; i++)
		states[i] = guesses[i] =
			guess_state(marker, symbols + (i + 1) * length, smaller(length, MAX_RUN_UP));
	states[LANES - 1] = marker->first_state;
	run_lanes(marker, symbols + LANES * length, size % LANES, 1, &states[LANES - 1]);
	run_lanes(marker, symbols, length, LANES, states);
	return memcmp(guesses, states + 1, (LANES - 1) * sizeof(uint32_t)) == 0;
}

static void
lay_end_to_end(const Span *rows, size_t count, uint8_t *next)
{
	for (size_t row = 0; row < count; next += rows[row++].length)
	{
		*next++ = END_OF_ROW;
		memcpy(next, rows[row].data, rows[row].length);
	}
	memset(next, 0, MARK_PADDING);
}

/* Returns the rows' marks, one row's after another's. */
static uint8_t *
mark_starts(const Extractor *extractor, const Span *rows, size_t count, const Arena *arena)
{
	const uint32_t *table = extractor_table(extractor);
	Marker marker = {table, extractor->class_of, table[extractor->starts + EDGE],
	                 arena->check_cancel};
	size_t size = total_length(rows, count) + count;
	uint8_t *marks = arena_allocate(arena, size + MARK_PADDING, 1);

	if (size >= (size_t) LANES * MIN_LANE_SYMBOLS)
	{
		lay_end_to_end(rows, count, marks);
		if (mark_side_by_side(&marker, marks, size))
			return marks;
	}
	lay_end_to_end(rows, count, marks);
	run_lanes(&marker, marks, size, 1, &(uint32_t){marker.first_state});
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

		lookahead_fetch(&lookahead, ROW_LOOKAHEAD);
		scan_begin(&scan, text.data, (uint32_t) text.length, marks, wanted);
		marks += extractor->starts != NO_DFA ? text.length + 1 : 0;
		if (!list_offsets(&scan, offsets, arena))
		{
			offsets->count = first;
			arena->check_cancel();
			continue;
		}
		found->rows[row] = (RowOffsets){(uint32_t) first, (uint32_t) (offsets->count - first)};
		if (recoder != NULL && text.length != rows[row].length && offsets->count > first)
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
