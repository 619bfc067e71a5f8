/*
 * The pairs are sorted, so that those of like shape go through the lanes together: in 8 bits and
 * then, if they overflow, in 16. Only local scores stay small enough for the first. What is left is
 * swept one pair at a time.
 *
 * The longest seqs differ too much in length for that. Where they share their query, a lane that
 * ends its seq takes the next one while the other lanes carry on.
 */
#include "align/engine/queue.h"
#include "align/engine/borders.h"
#include "align/engine/lanes.h"
#include "common/simd.h"

#ifdef WITH_AVX2

/* After a group's worth of pairs that mostly overflow, this many go straight to wider lanes. */
#define GROUPS_TO_SKIP 7

/* Stopping to refill costs about as much as a row, so it waits for long seqs and whole steps. */
#define MIN_REFILLED_ROWS 256

typedef struct Queue
{
	const Search *search;
	Hit *hits;
	const Arena *arena;
	Lanes *lanes;
	bool shares_query;

	uint32_t *numbers;
	size_t count;
	size_t next;
	size_t kept; /* for wider lanes, at the start of `numbers` */

	Group group;
	uint32_t in_lane[MAX_LANES];
	size_t finished; /* since overflows were last reviewed */
	size_t overflowed;
} Queue;

static void
sweep_one(const Queue *queue, uint32_t number)
{
	const Search *search = queue->search;

	queue->hits[number] = sweep_pair(search->scoring, &search->pairs[number], false, queue->arena);
}

/* Fills the free lanes. Returns false, and takes nothing, if a new group would be mostly padding.
 */
static bool
fill_group(Queue *queue)
{
	const Pair *pairs = queue->search->pairs;
	Group *group = &queue->group;
	size_t next = queue->next;
	size_t shortest = UINT32_MAX;
	uint64_t cells = 0;

	group->rows = group->columns = 0;
	for (int lane = 0; lane < group->width; lane++)
	{
		if (!(group->carried >> lane & 1))
		{
			Pair pair = {0};

			if (next < queue->count)
				pair = pairs[queue->in_lane[lane] = queue->numbers[next++]];
			group->seqs[lane] = pair.seq;
			group->queries[lane] = pair.query;
			cells += cells_of(&pair);
		}
		shortest = smaller(shortest, group->seqs[lane].length);
		group->rows = larger(group->rows, group->seqs[lane].length);
		group->columns = larger(group->columns, group->queries[lane].length);
	}
	if (group->carried == 0 && cells < (uint64_t) group->rows * group->columns * MIN_BUSY_LANES)
		return false;
	if (queue->shares_query && next < queue->count &&
	    pairs[queue->numbers[next]].seq.length >= MIN_REFILLED_ROWS)
		group->rows = smaller(group->rows, round_up(shortest, CARRY_STEP));
	queue->next = next;
	return true;
}

static void
finish_pair(const Queue *queue, uint32_t number, int32_t in_lane)
{
	const Scoring *scoring = queue->search->scoring;
	const Pair *pair = &queue->search->pairs[number];
	Hit hit = hit_of_no_match(scoring, pair);

	hit.score = better(hit.score, in_lane - (int32_t) lane_offset(scoring, pair));
	queue->hits[number] = hit;
}

static void
score_group(Queue *queue)
{
	Group *group = &queue->group;
	int32_t scores[MAX_LANES];

	queue->lanes->score(queue->lanes, group, scores);
	group->carried = 0;
	for (int lane = 0; lane < group->width; lane++)
	{
		Sequence *seq = &group->seqs[lane];

		if (seq->length == 0)
			continue;
		if (scores[lane] == OVERFLOWED)
		{
			queue->numbers[queue->kept++] = queue->in_lane[lane];
			queue->overflowed++;
		}
		else if (seq->length <= group->rows)
			finish_pair(queue, queue->in_lane[lane], scores[lane]);
		else
		{
			*seq = subsequence(*seq, group->rows, seq->length - group->rows);
			group->carried |= UINT64_C(1) << lane;
			continue;
		}
		queue->finished++;
	}
}

static void
review_overflows(Queue *queue)
{
	size_t width = queue->group.width;

	if (queue->finished < width)
		return;
	if (2 * queue->overflowed > queue->finished)
		for (size_t left = GROUPS_TO_SKIP * width; left > 0 && queue->next < queue->count; left--)
			queue->numbers[queue->kept++] = queue->numbers[queue->next++];
	queue->finished = queue->overflowed = 0;
}

/* Leaves in the queue the pairs that need more bits. */
static void
run_lanes(Queue *queue, int bits)
{
	pairs_sort(queue->search->pairs, queue->numbers, queue->count, queue->arena);
	queue->group = (Group){.bits = bits, .width = queue->lanes->vector_bits / bits};
	queue->next = queue->kept = queue->finished = queue->overflowed = 0;
	while (queue->next < queue->count || queue->group.carried != 0)
		if (fill_group(queue))
		{
			score_group(queue);
			review_overflows(queue);
		}
		else
			sweep_one(queue, queue->numbers[queue->next++]);
	queue->count = queue->kept;
}

void
queue_score(const Search *search, uint32_t *numbers, size_t count, Hit *hits, const Arena *arena)
{
	Queue queue = {search, hits, arena, .numbers = numbers, .count = count};

	if (count >= MIN_BUSY_LANES)
	{
		Sequence longest = {0};

		for (size_t i = 0; i < count; i++)
			if (search->pairs[numbers[i]].query.length > longest.length)
				longest = search->pairs[numbers[i]].query;
		queue.lanes = lanes_create(search->scoring, longest, count, arena);
		queue.shares_query =
			search->scoring->has_matrix || pairs_share_query(search->pairs, search->count);
		if (lanes_hold_scoring(search->scoring, 8))
			run_lanes(&queue, 8);
		run_lanes(&queue, 16);
		arena_release(arena, queue.lanes->memory);
	}
	for (size_t i = 0; i < queue.count; i++)
		sweep_one(&queue, numbers[i]);
}
#endif
