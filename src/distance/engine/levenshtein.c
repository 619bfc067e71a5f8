/*
 * The Levenshtein or OSA distance of one pair, on the CPU. A sweep's band is never narrower than a
 * strip, which is wasteful for long texts that hardly differ. So a single front, as in box.h but
 * able to replace tokens too, is tried first (Ukkonen, "Algorithms for approximate string
 * matching", 1985).
 */
#include "common/simd.h"
#include "distance/engine/distances.h"

/* The front takes the square of the distance. At this many steps a token, a sweep is as fast. */
#define STEPS_PER_TOKEN 4

/* So many edits may stand close together before their density says anything about the rest. */
#define GRACE_EDITS 16

/* A shorter pair is swept in less time than a failed search would waste. */
#define MIN_FRONT_COLUMNS 256

#define UNREACHED (INT32_MIN / 2)

static inline int32_t
greater(int32_t a, int32_t b)
{
	return a > b ? a : b;
}

/* How far a swap gets on a diagonal that has read so much and has that end, if one can be made. */
static inline int32_t
after_swap(const uint32_t *old, const uint32_t *new, int32_t diagonal, int32_t read, int32_t end)
{
	bool swaps = read >= 0 && read + 2 <= end && old[read] == new[read - diagonal + 1] &&
	             old[read + 1] == new[read - diagonal];

	return swaps ? read + 2 : UNREACHED;
}

/* Spends one more edit on the diagonals from `low` to `high`. Returns the most that any has read.
 */
SPECIALISED int32_t
spend_edit(Metric metric, const uint32_t *tokens, Box box, int32_t *front, int32_t low,
           int32_t high, const Arena *arena)
{
	const uint32_t *old = tokens + box.start[OLD];
	const uint32_t *new = tokens + box.start[NEW];
	int32_t furthest = 0;

	for (int32_t diagonal = low, below = front[low - 1]; diagonal <= high; diagonal++)
	{
		int32_t end = room_ahead(box, diagonal, 0);
		int32_t read =
			lesser(end, greater(greater(below, front[diagonal]) + 1, front[diagonal + 1]));

		if (metric == METRIC_OSA)
			read = greater(read, after_swap(old, new, diagonal, front[diagonal], end));

		const uint32_t *a = old + read;
		const uint32_t *b = new + (read - diagonal);

		/* A lone match is common and cannot be predicted, so it takes no branch. */
		if (end - read < 2 || ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0)
			read += count_matches(a, b, end - read, arena);
		else
			read += a[0] == b[0];
		below = front[diagonal];
		front[diagonal] = read;
		furthest = greater(furthest, read);
	}
	return furthest;
}

/* Returns TOO_FAR past the limit, or NOT_KNOWN as soon as it looks like passing `budget`. */
static int32_t
search_front(Metric metric, const uint32_t *tokens, Box box, int32_t limit, int32_t budget,
             const Arena *arena)
{
	int32_t goal = box.length[OLD] - box.length[NEW];
	int32_t *memory = arena_allocate(arena, 2 * (size_t) limit + 3, sizeof(int32_t));
	int32_t *front = memory + limit + 1;
	int32_t distance = TOO_FAR;

	for (int32_t diagonal = -limit - 1; diagonal <= limit + 1; diagonal++)
		front[diagonal] = diagonal == 0 ? 0 : UNREACHED;
	for (int32_t edits = 1; edits <= limit && distance == TOO_FAR; edits++)
	{
		/* Only the diagonals in the box, from which the goal can still be reached. */
		int32_t low = greater(-lesser(edits, box.length[NEW]), goal - (limit - edits));
		int32_t high = lesser(lesser(edits, box.length[OLD]), goal + (limit - edits));
		int64_t furthest =
			metric == METRIC_OSA
				? spend_edit(METRIC_OSA, tokens, box, front, low, high, arena)
				: spend_edit(METRIC_LEVENSHTEIN, tokens, box, front, low, high, arena);

		arena->check_cancel();
		if (front[goal] == box.length[OLD])
			distance = edits;
		else if ((int64_t) (edits - GRACE_EDITS) * box.length[OLD] > furthest * budget)
			distance = NOT_KNOWN;
	}
	arena_release(arena, memory);
	return distance;
}

/* The largest distance at which the front is worth its steps. */
static int32_t
front_budget(Box box)
{
	int64_t budget = 1;

	while (budget * budget < (int64_t) STEPS_PER_TOKEN * box_size(box))
		budget += 1 + budget / 8;
	return (int32_t) budget;
}

int32_t
search_levenshtein(const Numbered *pair, Metric metric, int32_t cap, const Arena *arena)
{
	Box box = box_trim(pair->box, pair->tokens);
	int32_t budget = front_budget(box);
	int32_t limit = lesser(cap, budget);

	if (is_one_sided(box))
		return box_size(box) <= cap ? box_size(box) : TOO_FAR;
	if (box_excess(box) <= limit && (limit == cap || box_columns(box) >= MIN_FRONT_COLUMNS))
	{
		int32_t found = search_front(metric, pair->tokens, box, limit, budget, arena);

		if (found >= 0 || (found == TOO_FAR && limit == cap))
			return found;
	}

	Sweeper sweeper = {pair, arena};
	int32_t distance = sweep_distance(&sweeper, metric, box, cap);

	sweeper_release(&sweeper);
	return distance;
}
