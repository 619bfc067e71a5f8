/* The DFA on the CPU: two loads for each byte, or three if the table is large. */
#include "common/simd.h"
#include "regex/engine/lanes.h"

/* Up to here a state has an entry for each symbol. Larger DFAs have one for each class. */
#define MAX_WIDE_STATES 128

/* The spare entries keep the states' hot lines in different cache sets. */
#define WIDE_STRIDE (SYMBOLS + 8)

/* As many as x86-64 has registers for. */
#define DFA_LANES 10

typedef struct Link
{
	const struct Link *next;
} Link;

struct LinkedDfa
{
	const uint8_t *class_of; /* NULL if the table is wide */
	const Link *start;
	const Link *accept; /* DFA_REJECT lies before it, and every unsettled state after */
	Link table[];
};

LinkedDfa *
dfa_link(const Dfa *dfa, const Arena *keep)
{
	size_t states = dfa->machine.states;
	bool wide = states <= MAX_WIDE_STATES;
	size_t stride = wide ? WIDE_STRIDE : dfa->classes;
	LinkedDfa *linked = arena_allocate(keep, 1, sizeof(LinkedDfa) + states * stride * sizeof(Link));

	linked->class_of = wide ? NULL : dfa->class_of;
	linked->start = &linked->table[dfa->start * stride];
	linked->accept = &linked->table[DFA_ACCEPT * stride];
	for (size_t state = 0; state < states; state++)
		for (size_t column = 0; column < (wide ? SYMBOLS : dfa->classes); column++)
		{
			size_t next = dfa->next[state * dfa->classes + (wide ? dfa->class_of[column] : column)];

			linked->table[state * stride + column].next = &linked->table[next * stride];
		}
	return linked;
}

SPECIALISED void
read_window(const Link **states, const uint8_t *text, size_t length, const uint8_t *class_of,
            int width)
{
	for (const uint8_t *end = text + length; text < end; text++)
#pragma GCC unroll 16
		for (int lane = 0; lane < width; lane++)
		{
			uint8_t symbol = text[(size_t) lane * LANE_STRIDE];

			states[lane] = states[lane][class_of != NULL ? class_of[symbol] : symbol].next;
		}
}

SPECIALISED void
search_in_lanes(const LinkedDfa *dfa, const Search *search, int width)
{
	Lanes lanes;

	lanes_begin(&lanes, search, width);
	while (lanes_next_group(&lanes))
	{
		const Link *states[DFA_LANES];
		bool settled = false;
		size_t length;

		for (int lane = 0; lane < width; lane++)
			states[lane] = lane < lanes.count ? dfa->start : dfa->accept;
		while (!settled && (length = lanes_next_window(&lanes)) > 0)
		{
			if (dfa->class_of == NULL)
				read_window(states, lanes.text, length, NULL, width);
			else
				read_window(states, lanes.text, length, dfa->class_of, width);

			settled = true;
			for (int lane = 0; lane < width; lane++)
				settled &= states[lane] <= dfa->accept;
		}
		for (int lane = 0; lane < width && lane < lanes.count; lane++)
			search->matched[lanes.rows[lane]] = states[lane] == dfa->accept;
	}
}

void
dfa_search(const LinkedDfa *dfa, const Search *search)
{
	if (search->count == 1)
		search_in_lanes(dfa, search, 1);
	else
		search_in_lanes(dfa, search, DFA_LANES);
}
