#include "common/lookahead.h"
#include "common/text.h"
#include "regex/engine/lanes.h"

/* Most rows leave an anchored pattern within this many bytes. */
#define ANCHORED_WINDOW 32

#define LENGTH_STEP 8
#define LENGTH_BINS 128
#define CANCEL_BYTES (64 * 1024)

static size_t
length_bin(Span row)
{
	return smaller(row.length / LENGTH_STEP, LENGTH_BINS - 1);
}

void
lanes_order(const Span *rows, const uint32_t *chosen, size_t count, uint32_t *ordered)
{
	uint32_t starts[LENGTH_BINS + 1] = {0};

	for (size_t i = 0; i < count; i++)
		starts[length_bin(rows[chosen[i]]) + 1]++;
	for (int bin = 1; bin < LENGTH_BINS; bin++)
		starts[bin] += starts[bin - 1];
	for (size_t i = 0; i < count; i++)
		ordered[starts[length_bin(rows[chosen[i]])]++] = chosen[i];
}

void
lanes_begin(Lanes *lanes, const Search *search, int width)
{
	lanes->search = search;
	lanes->next = 0;
	lanes->width = width;
	memset(lanes->text, END_OF_ROW, (size_t) width * LANE_STRIDE);
}

bool
lanes_next_group(Lanes *lanes)
{
	const Search *search = lanes->search;

	lanes->count = (int) smaller(lanes->width, search->count - lanes->next);
	lanes->rows = search->chosen + lanes->next;
	lanes->next += lanes->count;
	lanes->offset = 0;
	lanes->longest = 0;
	for (int lane = 0; lane < lanes->count; lane++)
		lanes->longest = larger(lanes->longest, search->rows[lanes->rows[lane]].length);
	search->arena->check_cancel();
	return lanes->count > 0;
}

/*
 * Returns whether a byte had its high bit set. Inlined moves beat a call to memcpy at these
 * lengths, and the rows of a group branch alike.
 */
static inline bool
copy_window(uint8_t *target, const uint8_t *source, size_t length)
{
	typedef uint64_t Piece __attribute__((vector_size(16), aligned(1), may_alias));
	Piece seen = {0};

	if (length < sizeof(Piece))
		for (size_t i = 0; i < length; i++)
			seen[0] |= target[i] = source[i];
	else
	{
		size_t last = length - sizeof(Piece);

		seen = *(Piece *) (target + last) = *(const Piece *) (source + last);
		for (size_t i = 0; i < last; i += sizeof(Piece))
			seen |= *(Piece *) (target + i) = *(const Piece *) (source + i);
	}
	return ((seen[0] | seen[1]) & TOP_BITS) != 0;
}

size_t
lanes_next_window(Lanes *lanes)
{
	const Search *search = lanes->search;
	size_t offset = lanes->offset;
	size_t window = search->anchored && offset == 0 ? ANCHORED_WINDOW : LANE_WINDOW;

	window = smaller(window, lanes->longest + 1 - offset);
	if (window == 0)
		return 0;
	for (int lane = 0; lane < lanes->count; lane++)
	{
		Span row = search->rows[lanes->rows[lane]];
		uint8_t *text = &lanes->text[(size_t) lane * LANE_STRIDE];

		lookahead_fetch(&lookahead, ROW_LOOKAHEAD);
		if (offset > row.length)
			continue;

		size_t length = smaller(window, row.length - offset);

		if (copy_window(text, row.data + offset, length) && search->non_ascii != NULL)
			search->non_ascii[lanes->rows[lane]] = true;
		text[length] = END_OF_ROW;
	}
	lanes->offset += window;
	if (lanes->offset / CANCEL_BYTES != offset / CANCEL_BYTES)
		search->arena->check_cancel();
	return window;
}
