/*
 * Runs a machine over several rows in step.
 *
 * One row alone is a chain of dependent loads, which leaves most of a core idle. So rows of about
 * the same length are grouped, and a window of each is copied to its lane of a small buffer. The
 * inner loop then needs one register for each lane's state and a single index, and has no branch
 * but its own. A row that ends early is followed by END_OF_ROW, which settles its lane.
 */
#ifndef GPUGREP_REGEX_LANES_H
#define GPUGREP_REGEX_LANES_H

#include "regex/engine/engines.h"

#define MAX_LANES 10
#define LANE_WINDOW 256

/* One more cache line keeps the lanes in different cache sets. */
#define LANE_STRIDE (LANE_WINDOW + 64)

typedef struct Lanes
{
	const Search *search;
	size_t next; /* among its chosen rows */
	int width;

	int count; /* lanes that hold a row; the rest read leftovers */
	const uint32_t *rows;
	size_t longest;
	size_t offset; /* of the next window */
	_Alignas(64) uint8_t text[MAX_LANES * LANE_STRIDE];
} Lanes;

/* Roughly sorts the chosen rows by length. A search is right in any order, but fastest in this. */
extern void lanes_order(const Span *rows, const uint32_t *chosen, size_t count, uint32_t *ordered);

extern void lanes_begin(Lanes *lanes, const Search *search, int width);

/* Moves to the next group of rows. Returns false if there is none. */
extern bool lanes_next_group(Lanes *lanes);

/* Loads the group's next window and returns its length, or 0 once every row has ended. */
extern size_t lanes_next_window(Lanes *lanes);

#endif
