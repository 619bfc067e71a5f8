/*
 * How both devices find the same shortest script in linear memory.
 *
 * A box is a stretch of the old tokens against a stretch of the new. Its common ends are trimmed.
 * If a side is then empty, all of the other is changed. If not, the box is split at a point that
 * lies on a shortest script, and the halves are solved in the same way.
 *
 * Where the distance is small, Myers' search finds that point. Diagonal k holds the places where
 * k more old tokens have been read than new ones. Two fronts take turns, one from each corner, to
 * spend one more edit, and note how far that gets them on each diagonal. They first meet in the
 * turn whose number is the distance. With abcd against bxd:
 *
 *     trimmed   abc against bx
 *     turn 1    forward, drop a and follow b: 2 old tokens read on diagonal 1
 *     turn 2    backward, drop c or x
 *     turn 3    forward, drop c: 3 read on diagonal 2, where the other front is
 *
 * The fronts need no guard against leaving the box, since one that has left cannot meet the other
 * before a shorter script has been found.
 *
 * Myers' search takes the square of the distance. Past myers_limit(), the longer side is cut in
 * the middle instead, and two sweeps (sweep.h) tell where a shortest script crosses that cut.
 *
 * The functions are immutable, so the script must not depend on the device. It does not, because
 * the method depends on the box alone, and each breaks its ties by a rule: the meeting with most
 * removals before it, or the first place on the cut. A change to any of this changes users'
 * results, and fails the golden tests.
 */
#ifndef GPUGREP_DIFF_BOX_H
#define GPUGREP_DIFF_BOX_H

#include "common/packed.h"

enum
{
	OLD,
	NEW,
	SIDES
};

/* In place of a distance. */
#define NOT_KNOWN (-1)
#define TOO_FAR (-2)

/* Both sides' tokens lie in one array. */
typedef struct Box
{
	int32_t start[SIDES];
	int32_t length[SIDES];
	int32_t distance;
} Box;

typedef struct Split
{
	int32_t length[SIDES]; /* of the first half */
	int32_t distance;      /* of the first half */
	int32_t whole_distance;
} Split;

ANY_DEVICE Box
first_half(Box box, Split split)
{
	Box half = {
		{box.start[OLD], box.start[NEW]}, {split.length[OLD], split.length[NEW]}, split.distance};

	return half;
}

ANY_DEVICE Box
second_half(Box box, Split split)
{
	Box half = {{box.start[OLD] + split.length[OLD], box.start[NEW] + split.length[NEW]},
	            {box.length[OLD] - split.length[OLD], box.length[NEW] - split.length[NEW]},
	            split.whole_distance - split.distance};

	return half;
}

ANY_DEVICE Box
box_without_ends(Box box, int32_t head, int32_t tail)
{
	Box middle = {{box.start[OLD] + head, box.start[NEW] + head},
	              {box.length[OLD] - head - tail, box.length[NEW] - head - tail},
	              box.distance};

	return middle;
}

ANY_DEVICE int32_t
lesser(int32_t a, int32_t b)
{
	return a < b ? a : b;
}

ANY_DEVICE int32_t
box_size(Box box)
{
	return box.length[OLD] + box.length[NEW];
}

ANY_DEVICE bool
is_one_sided(Box box)
{
	return box.length[OLD] == 0 || box.length[NEW] == 0;
}

/* The difference in length, which no distance is below. */
ANY_DEVICE int32_t
box_excess(Box box)
{
	return box_size(box) - 2 * lesser(box.length[OLD], box.length[NEW]);
}

#define MIN_MYERS_LIMIT 256
#define TOKENS_PER_MYERS_EDIT 64

/* The largest distance at which a trimmed box is split by Myers' search. */
ANY_DEVICE int32_t
myers_limit(Box box)
{
	int32_t share = box_size(box) / TOKENS_PER_MYERS_EDIT;

	return share > MIN_MYERS_LIMIT ? share : MIN_MYERS_LIMIT;
}

/* One front's move. Its diagonals, and how far it has read, count from its own corner. */
typedef struct Turn
{
	int32_t number;
	int32_t edits; /* that the front has spent after this turn */
	int32_t step;  /* 1 forward, -1 backward */
	int32_t corner[SIDES];
	bool may_meet;
	int32_t *own; /* for each diagonal, the old tokens read */
	const int32_t *other;
} Turn;

/* A front has at most this many more diagonals than the search has turns. */
#define FRONT_MARGIN 3

/* How many numbers a search of at most `limit` turns keeps. */
ANY_DEVICE int32_t
fronts_size(int32_t limit)
{
	return 2 * (limit + FRONT_MARGIN);
}

ANY_DEVICE int32_t *
front_of(int32_t *fronts, int32_t limit, bool backward)
{
	return fronts + (backward ? limit + FRONT_MARGIN : 0) + limit / 2 + 1;
}

ANY_DEVICE void
start_fronts(int32_t *fronts, int32_t limit)
{
	*front_of(fronts, limit, false) = *front_of(fronts, limit, true) = 0;
}

ANY_DEVICE Turn
turn_of(Box box, int32_t number, int32_t *fronts, int32_t limit)
{
	bool backward = number % 2 == 0;
	Turn turn = {number,
	             (number + 1) / 2,
	             backward ? -1 : 1,
	             {box.start[OLD] + (backward ? box.length[OLD] - 1 : 0),
	              box.start[NEW] + (backward ? box.length[NEW] - 1 : 0)},
	             (number ^ box_size(box)) % 2 == 0,
	             front_of(fronts, limit, backward),
	             front_of(fronts, limit, !backward)};

	return turn;
}

/* How far one more edit gets on a diagonal, before the matches that follow it. */
ANY_DEVICE int32_t
after_edit(Turn turn, int32_t diagonal)
{
	int32_t by_removing = diagonal > -turn.edits ? turn.own[diagonal - 1] + 1 : 0;
	int32_t by_adding = diagonal < turn.edits ? turn.own[diagonal + 1] : 0;

	return by_removing > by_adding ? by_removing : by_adding;
}

/* How many pairs of tokens lie ahead on a diagonal. Negative outside the box. */
ANY_DEVICE int32_t
room_ahead(Box box, int32_t diagonal, int32_t read)
{
	return lesser(box.length[OLD], box.length[NEW] + diagonal) - read;
}

ANY_DEVICE bool
fronts_meet(Box box, Turn turn, int32_t diagonal, int32_t read)
{
	int32_t mirrored = box.length[OLD] - box.length[NEW] - diagonal;

	return turn.may_meet && mirrored >= -(turn.number / 2) && mirrored <= turn.number / 2 &&
	       read >= box.length[OLD] - turn.other[mirrored];
}

ANY_DEVICE Split
split_at_meeting(Box box, Turn turn, int32_t diagonal)
{
	int32_t read = turn.own[diagonal];
	Split split = {{read, read - diagonal}, turn.edits, turn.number};

	if (turn.step < 0)
	{
		split.length[OLD] = box.length[OLD] - split.length[OLD];
		split.length[NEW] = box.length[NEW] - split.length[NEW];
	}
	return split;
}

#endif
