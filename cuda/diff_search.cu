/*
 * Myers' search, as diff/engine/box.h describes it. The diagonals of one turn are independent, so
 * each has a thread. Most stop within a few tokens; a long run of matches is handed to the whole
 * warp, which follows it 128 tokens at a time.
 */
#include "diff/gpu/launch.h"
#include "diff_trim.cuh"
#include "scan.cuh"

static_assert(DIFF_WARP == WARP);

constexpr int32_t LONE_TOKENS = 4;
constexpr int32_t TOKENS_PER_LANE = 4;
constexpr int32_t NO_MEETING = INT32_MIN;

/* The warp counts the matches from two tokens on. It stops short if it runs out of steps. */
__device__ __forceinline__ int32_t
follow(const uint32_t *tokens, int32_t a, int32_t b, int32_t step, int32_t room, int32_t &steps)
{
	int32_t run = 0;

	for (; run < room && steps > 0; run += TOKENS_PER_LANE * WARP, steps--)
	{
		bool ends[TOKENS_PER_LANE];

		/* All the loads come before the first vote, so that they are in flight together. */
#pragma unroll
		for (int32_t i = 0; i < TOKENS_PER_LANE; i++)
		{
			int32_t offset =
				min(run + i * (int32_t) WARP + (int32_t) (threadIdx.x % WARP), room - 1);

			ends[i] = __ldg(tokens + (a + offset * step)) != __ldg(tokens + (b + offset * step));
		}
#pragma unroll
		for (int32_t i = 0; i < TOKENS_PER_LANE; i++)
			if (uint32_t ballot = __ballot_sync(WHOLE_WARP, ends[i]))
				return run + i * WARP + __ffs((int) ballot) - 1;
	}
	return min(run, room);
}

/* The warp moves 32 diagonals on. A thread whose diagonal is past the last only helps. */
__device__ __forceinline__ int32_t
advance(const uint32_t *tokens, Box box, Turn turn, int32_t diagonal, bool resumed, int32_t &steps)
{
	bool active = diagonal >= -turn.edits;
	int32_t read = !active ? 0 : resumed ? turn.own[diagonal] : after_edit(turn, diagonal);
	int32_t room = active ? room_ahead(box, diagonal, read) : 0;
	int32_t a = turn.corner[OLD] + read * turn.step;
	int32_t b = turn.corner[NEW] + (read - diagonal) * turn.step;
	int32_t run = 0;

	while (run < min(room, LONE_TOKENS) &&
	       __ldg(tokens + (a + run * turn.step)) == __ldg(tokens + (b + run * turn.step)))
		run++;
	for (uint32_t waiting = __ballot_sync(WHOLE_WARP, run == LONE_TOKENS); waiting != 0;
	     waiting &= waiting - 1)
	{
		int lane = __ffs((int) waiting) - 1;
		int32_t lane_a = __shfl_sync(WHOLE_WARP, a, lane);
		int32_t lane_b = __shfl_sync(WHOLE_WARP, b, lane);
		int32_t lane_room = __shfl_sync(WHOLE_WARP, room, lane);

		steps--;

		int32_t whole_run = follow(tokens, lane_a, lane_b, turn.step, lane_room, steps);

		if (threadIdx.x % WARP == (uint32_t) lane)
			run = whole_run;
	}
	return read + run;
}

/*
 * The block takes turns until the fronts meet, the bound is passed, or a warp has used its steps.
 * Then every diagonal still holds a place that it can reach, and the turn can go on from there.
 */
template <unsigned THREADS>
__device__ __forceinline__ void
search(const uint32_t *tokens, Task &task, int32_t *fronts, int32_t steps)
{
	__shared__ int32_t meeting; /* the best diagonal, negated in a backward turn */

	__syncthreads(); /* the last search has been read */
	if (threadIdx.x == 0)
	{
		meeting = NO_MEETING;
		if (task.turns == 0 && !task.interrupted)
			start_fronts(fronts, task.bound);
	}
	__syncthreads();
	for (; task.turns < task.bound; task.turns++)
	{
		Turn turn = turn_of(task.box, task.turns + 1, fronts, task.bound);

		for (int32_t first = threadIdx.x / WARP * WARP; first <= turn.edits; first += THREADS)
		{
			int32_t diagonal = turn.edits - 2 * (first + (int32_t) (threadIdx.x % WARP));
			int32_t read = advance(tokens, task.box, turn, diagonal, task.interrupted, steps);

			if (diagonal < -turn.edits)
				continue;
			turn.own[diagonal] = read;
			if (fronts_meet(task.box, turn, diagonal, read))
				atomicMax(&meeting, diagonal * turn.step);
		}
		task.interrupted = __syncthreads_or(steps <= 0);
		if (task.interrupted)
			return;

		/* Fronts can meet only in every other turn, so the next one does not write this. */
		if (turn.may_meet && meeting != NO_MEETING)
		{
			task.split = split_at_meeting(task.box, turn, meeting * turn.step);
			return;
		}
		steps -= 1 + turn.edits / THREADS;
	}
	task.split.whole_distance = TOO_FAR;
}

/* A block looks for one box's split, over as many launches as it takes. */
extern "C" __global__ void
__launch_bounds__(SEARCH_THREADS) diff_search_large(SearchLaunch launch)
{
	Task task = launch.tasks[blockIdx.x];

	search<SEARCH_THREADS>(launch.tokens, task, launch.fronts + task.scratch, launch.steps);
	if (threadIdx.x == 0)
		launch.tasks[blockIdx.x] = task;
}

extern "C" __global__ void
__launch_bounds__(TRIM_THREADS) diff_trim(SearchLaunch launch)
{
	Box box = block_trim<TRIM_THREADS>(launch.tokens, launch.tasks[blockIdx.x].box);

	if (threadIdx.x == 0)
		launch.tasks[blockIdx.x].box = box;
}

__device__ __forceinline__ Box
trim(const uint32_t *tokens, Box box)
{
	int32_t steps = INT32_MAX;
	int32_t head = follow(tokens, box.start[OLD], box.start[NEW], 1, box_columns(box), steps);
	int32_t tail = follow(tokens, box.start[OLD] + box.length[OLD] - 1,
	                      box.start[NEW] + box.length[NEW] - 1, -1, box_columns(box) - head, steps);

	return box_without_ends(box, head, tail);
}

__device__ __forceinline__ void
mark_changed(uint8_t *changed, Box box)
{
	int32_t start = box.length[OLD] > 0 ? box.start[OLD] : box.start[NEW];

	for (int32_t i = threadIdx.x; changed != nullptr && i < box_size(box); i += WARP)
		changed[start + i] = true;
}

/*
 * A warp solves one small box depth first, with its fronts in shared memory. Each split halves the
 * distance, so the stack of second halves is shallow.
 */
extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_search_small(SearchLaunch launch)
{
	__shared__ int32_t fronts[2 * (MIN_MYERS_LIMIT + FRONT_MARGIN)];
	__shared__ Box stack[WARP];
	Task &outermost = launch.tasks[blockIdx.x];
	Box box = outermost.box;
	int32_t bound = outermost.bound;
	int32_t distance = is_one_sided(box) ? box_size(box) : NOT_KNOWN;

	if (bound == NOT_KNOWN)
		return;
	for (uint32_t depth = 0;; box = trim(launch.tokens, box))
	{
		if (is_one_sided(box))
		{
			mark_changed(launch.changed, box);
			if (depth == 0)
				break;
			__syncwarp();
			box = stack[--depth];
			continue;
		}

		Task task = {};

		task.box = box;
		task.bound = bound;
		search<WARP>(launch.tokens, task, fronts, INT32_MAX);
		if (distance == NOT_KNOWN)
			distance = task.split.whole_distance;
		if (task.split.whole_distance == TOO_FAR || launch.changed == nullptr)
			break;
		if (threadIdx.x == 0)
			stack[depth] = second_half(box, task.split);
		depth++;
		box = first_half(box, task.split);
	}
	if (threadIdx.x == 0)
		outermost.split.whole_distance = distance;
}
