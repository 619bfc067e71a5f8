/* Myers' search and the splitting of boxes, on the CPU. */
#include "diff/engine/search.h"
#include "common/simd.h"

#define TOKENS_PER_COMPARISON 8
#define RUN_PER_CANCEL_CHECK 4096
#define TURNS_PER_PROGRESS_CHECK 256

/* With no script to keep the same, sweeps can take over as soon as they are faster. */
#define MIN_MEASURING_LIMIT 24

/* How many tokens match, from these two on. */
SPECIALISED int32_t
follow(const uint32_t *a, const uint32_t *b, ptrdiff_t step, int32_t room)
{
	ptrdiff_t lowest = step < 0 ? 1 - TOKENS_PER_COMPARISON : 0;
	int32_t run = 0;

	while (run + TOKENS_PER_COMPARISON <= room &&
	       memcmp(a + run * step + lowest, b + run * step + lowest,
	              TOKENS_PER_COMPARISON * sizeof(uint32_t)) == 0)
		run += TOKENS_PER_COMPARISON;
	while (run < room && a[run * step] == b[run * step])
		run++;
	return run;
}

SPECIALISED int32_t
follow_cancellably(const uint32_t *a, const uint32_t *b, ptrdiff_t step, int32_t room,
                   const Arena *arena)
{
	int32_t run = follow(a, b, step, room);

	if (run >= RUN_PER_CANCEL_CHECK)
		arena->check_cancel();
	return run;
}

int32_t
count_matches(const uint32_t *a, const uint32_t *b, int32_t room, const Arena *arena)
{
	return follow_cancellably(a, b, 1, room, arena);
}

Box
box_trim(Box box, const uint32_t *tokens)
{
	int32_t room = box_columns(box);
	int32_t head = follow(tokens + box.start[OLD], tokens + box.start[NEW], 1, room);
	int32_t tail = head == room
	                   ? 0
	                   : follow(tokens + box.start[OLD] + box.length[OLD] - 1,
	                            tokens + box.start[NEW] + box.length[NEW] - 1, -1, room - head);

	return box_without_ends(box, head, tail);
}

SPECIALISED bool
take_turn(const Sweeper *search, Box box, Turn turn, ptrdiff_t step, Split *split)
{
	const uint32_t *old = search->pair->tokens + turn.corner[OLD];
	const uint32_t *new = search->pair->tokens + turn.corner[NEW];

	for (int32_t rank = turn.edits; rank >= -turn.edits; rank -= 2)
	{
		int32_t diagonal = rank * (int32_t) step;
		int32_t read = after_edit(turn, diagonal);
		int32_t room = room_ahead(box, diagonal, read);

		if (room > 0 && old[read * step] == new[(read - diagonal) * step])
			read += follow_cancellably(old + read * step, new + (read - diagonal) * step, step,
			                           room, search->arena);
		turn.own[diagonal] = read;
		if (fronts_meet(box, turn, diagonal, read))
		{
			*split = split_at_meeting(box, turn, diagonal);
			return true;
		}
	}
	return false;
}

/*
 * Whether the search has already cost a narrow sweep, and at its rate will pass myers_limit(). The
 * fronts together read about four tokens for each old one that either does.
 */
static bool
is_losing(Box box, Turn turn)
{
	int32_t furthest = 0;

	if (turn.number % TURNS_PER_PROGRESS_CHECK != 0 ||
	    (int64_t) turn.number * turn.number < box_size(box))
		return false;
	for (int32_t diagonal = -turn.edits; diagonal <= turn.edits; diagonal += 2)
		furthest = turn.own[diagonal] > furthest ? turn.own[diagonal] : furthest;
	return furthest / turn.number < TOKENS_PER_MYERS_EDIT / 4;
}

/* Returns false if the distance is past the limit, or is unknown and looks as if it will be. */
static bool
myers_split(const Sweeper *search, Box box, int32_t limit, Split *split)
{
	if (box_excess(box) > limit || box.distance > limit)
		return false;
	if (box.distance != NOT_KNOWN)
		limit = box.distance;

	int32_t *fronts = arena_allocate(search->arena, fronts_size(limit), sizeof(int32_t));
	bool met = false;

	start_fronts(fronts, limit);
	for (int32_t number = 1; number <= limit && !met; number++)
	{
		Turn turn = turn_of(box, number, fronts, limit);

		search->arena->check_cancel();
		met = turn.step > 0 ? take_turn(search, box, turn, 1, split)
		                    : take_turn(search, box, turn, -1, split);
		if (!met && box.distance == NOT_KNOWN && is_losing(box, turn))
			break;
	}
	arena_release(search->arena, fronts);
	return met;
}

int32_t
search_distance(const Numbered *pair, int32_t cap, const Arena *arena)
{
	Sweeper search = {pair, arena};
	Box box = box_trim(pair->box, pair->tokens);
	int32_t limit = lesser(cap, MIN_MEASURING_LIMIT + box_size(box) / TOKENS_PER_MYERS_EDIT);
	Split split;

	if (is_one_sided(box))
		return box_size(box) <= cap ? box_size(box) : TOO_FAR;
	if (myers_split(&search, box, limit, &split))
		return split.whole_distance;

	int32_t distance = sweep_distance(&search, METRIC_INDEL, box, cap);

	sweeper_release(&search);
	return distance;
}

/* Each level halves the distance or the longer side, so the recursion is shallow. */
static int32_t
solve(Sweeper *search, Box box, int32_t cap, uint8_t *changed)
{
	Split split;

	box = box_trim(box, search->pair->tokens);
	if (is_one_sided(box))
	{
		for (int side = OLD; side < SIDES; side++)
			memset(changed + box.start[side], true, box.length[side]);
		return box_size(box) <= cap ? box_size(box) : TOO_FAR;
	}
	if (!myers_split(search, box, lesser(cap, myers_limit(box)), &split))
	{
		if (box.distance == NOT_KNOWN)
		{
			box.distance = sweep_distance(search, METRIC_INDEL, box, cap);
			return box.distance == TOO_FAR ? TOO_FAR : solve(search, box, cap, changed);
		}
		split = sweep_split(search, box);
	}
	solve(search, first_half(box, split), cap, changed);
	solve(search, second_half(box, split), cap, changed);
	return split.whole_distance;
}

int32_t
search_script(const Numbered *pair, int32_t cap, uint8_t *changed, const Arena *arena)
{
	Sweeper search = {pair, arena};
	int32_t distance = solve(&search, pair->box, cap, changed);

	sweeper_release(&search);
	return distance;
}
