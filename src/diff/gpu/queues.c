/*
 * Runs the recursion of box.h breadth first, for all the pairs of a batch together. A box waits in
 * the queue for the kind of work that it needs. One queue at a time is run on the GPU, for as many
 * steps as it takes, and the halves that come back are queued in their turn.
 */
#include "diff/gpu/plan.h"
#include "diff/gpu/wavefront.h"

/* In the order in which they are run, which lets the later queues fill first. */
typedef enum Work
{
	WORK_TRIM,    /* for any box, before it is known what else it needs */
	WORK_MEASURE, /* a sweep, for the distance alone */
	WORK_CUT,     /* two sweeps, for a split */
	WORK_LARGE,   /* Myers' search by a block, for a split */
	WORK_SMALL,   /* Myers' search by a warp, to the end */
	WORKS
} Work;

struct Queues
{
	const Reduction *reductions;
	int32_t *distances;

	DynArray queues[WORKS];
	Work work;
	DynArray running;
	bool has_results;
	DynArray results; /* as bytes: for each running task, its rise or the task as the GPU left it */

	SearchLaunch launch;
	Wavefront wavefront;
	Scratch tasks;
	Scratch fronts;
};

static int32_t
cap_of(const Queues *plan, uint32_t pair)
{
	return plan->reductions[pair].cap;
}

static void
enqueue(GpuJob *job, Queues *plan, Work work, uint32_t pair, Box box, int32_t bound)
{
	Task task = {box, pair, bound, .split.whole_distance = NOT_KNOWN};

	dynarray_add(&plan->queues[work], &task, sizeof(task), &job->arena);
}

/* The first distance that is found for a pair is that of its outermost box. */
static void
note_distance(Queues *plan, uint32_t pair, int32_t distance)
{
	if (plan->distances[pair] == NOT_KNOWN)
		plan->distances[pair] = distance;
}

static void
enqueue_measuring(GpuJob *job, Queues *plan, uint32_t pair, Box box)
{
	enqueue(job, plan, WORK_MEASURE, pair, box,
	        first_bound(box, cap_of(plan, pair), STRIP_COLUMNS));
}

/* The box is trimmed. */
static void
place_box(GpuJob *job, Queues *plan, uint32_t pair, Box box)
{
	int32_t limit = lesser(cap_of(plan, pair), myers_limit(box));
	Work search = box_size(box) <= SMALL_BOX_TOKENS ? WORK_SMALL : WORK_LARGE;

	if (box_excess(box) > cap_of(plan, pair))
		note_distance(plan, pair, TOO_FAR);
	else if (is_one_sided(box))
	{
		int side = box.length[OLD] > 0 ? OLD : NEW;

		note_distance(plan, pair, box_size(box));
		if (plan->launch.changed != NULL && search == WORK_LARGE)
			gpu_fill(job, plan->launch.changed + box.start[side], true, box.length[side]);
		else if (plan->launch.changed != NULL && box_size(box) > 0)
			enqueue(job, plan, WORK_SMALL, pair, box, limit);
	}
	else if (box.distance > limit)
		enqueue(job, plan, WORK_CUT, pair, box, box.distance);
	else if (box_excess(box) > limit)
		enqueue_measuring(job, plan, pair, box);
	else
		enqueue(job, plan, search, pair, box, box.distance == NOT_KNOWN ? limit : box.distance);
}

static void
take_measure(GpuJob *job, Queues *plan, Task task, int32_t rise)
{
	int32_t cap = cap_of(plan, task.pair);
	int32_t found = swept_distance(task.box, rise);

	if (found < box_excess(task.box))
		gpu_reject(job, "the GPU found an impossible distance");
	else if (found > task.bound && task.bound < cap)
		enqueue(job, plan, WORK_MEASURE, task.pair, task.box,
		        wider_bound(task.box, task.bound, found, cap));
	else if (found > task.bound)
		note_distance(plan, task.pair, TOO_FAR);
	else
	{
		note_distance(plan, task.pair, task.box.distance = found);
		if (plan->launch.changed != NULL)
			enqueue(job, plan, WORK_CUT, task.pair, task.box, found);
	}
}

/* A faulty split must not lead outside its box, or back to it. */
static bool
is_inside(Box box, Split split)
{
	int32_t size = split.length[OLD] + split.length[NEW];

	return (uint32_t) split.length[OLD] <= (uint32_t) box.length[OLD] &&
	       (uint32_t) split.length[NEW] <= (uint32_t) box.length[NEW] && size > 0 &&
	       size < box_size(box);
}

static void
take_split(GpuJob *job, Queues *plan, Task task)
{
	if (task.split.whole_distance == TOO_FAR)
	{
		if (task.box.distance != NOT_KNOWN)
			gpu_reject(job, "the GPU lost a script");
		else if (task.bound == cap_of(plan, task.pair))
			note_distance(plan, task.pair, TOO_FAR);
		else
			enqueue_measuring(job, plan, task.pair, task.box);
		return;
	}
	note_distance(plan, task.pair, task.split.whole_distance);
	if (plan->launch.changed == NULL || plan->work == WORK_SMALL)
		return;
	if (!is_inside(task.box, task.split))
	{
		gpu_reject(job, "the GPU found an impossible split");
		return;
	}
	enqueue(job, plan, WORK_TRIM, task.pair, first_half(task.box, task.split), 0);
	enqueue(job, plan, WORK_TRIM, task.pair, second_half(task.box, task.split), 0);
}

static bool
lies_within(Box inner, Box outer)
{
	for (int side = OLD; side < SIDES; side++)
		if (inner.start[side] < outer.start[side] || inner.length[side] < 0 ||
		    (int64_t) inner.start[side] - outer.start[side] + inner.length[side] >
		        outer.length[side])
			return false;
	return inner.distance == outer.distance;
}

/* Leaves running only the large searches that need another launch. */
static void
take_results(GpuJob *job, Queues *plan)
{
	Task *tasks = plan->running.items;
	size_t left = 0;

	for (size_t i = 0; i < plan->running.count; i++)
	{
		if (plan->work == WORK_MEASURE)
		{
			take_measure(job, plan, tasks[i], ((const int32_t *) plan->results.items)[i]);
			continue;
		}

		const Task *result = (const Task *) plan->results.items + i;

		if (plan->work == WORK_TRIM)
		{
			if (lies_within(result->box, tasks[i].box))
				place_box(job, plan, tasks[i].pair, result->box);
			else
				gpu_reject(job, "the GPU found an impossible box");
			continue;
		}
		tasks[i].split = result->split;
		tasks[i].turns = result->turns;
		tasks[i].interrupted = result->interrupted;
		if (result->split.whole_distance != NOT_KNOWN)
			take_split(job, plan, tasks[i]);
		else if (result->interrupted)
			tasks[left++] = tasks[i];
		else
			gpu_reject(job, "the GPU left a search undone");
	}
	plan->running.count = left;
	plan->has_results = false;
}

/* Moves tasks from the first queue that has any to `running`. Returns false if none has. */
static bool
start_round(GpuJob *job, Queues *plan)
{
	Wavefront *wavefront = &plan->wavefront;
	size_t fronts = 0;

	for (plan->work = 0; plan->queues[plan->work].count == 0;)
		if (++plan->work == WORKS)
			return false;

	DynArray *queue = &plan->queues[plan->work];

	wavefront_clear(wavefront);
	while (queue->count > 0)
	{
		Task task = ((const Task *) queue->items)[--queue->count];

		if (plan->work == WORK_MEASURE)
			wavefront_add(job, wavefront, sweep_of(task.box, WHOLE_BOX, task.bound));
		else if (plan->work == WORK_CUT)
		{
			task.scratch =
				wavefront_add(job, wavefront, sweep_of(task.box, BEFORE_CUT, task.bound));
			wavefront_add(job, wavefront, sweep_of(task.box, AFTER_CUT, task.bound));
		}
		else if (plan->work == WORK_LARGE)
		{
			task.scratch = (uint32_t) fronts;
			fronts += fronts_size(task.bound);
		}
		dynarray_add(&plan->running, &task, sizeof(task), &job->arena);
	}
	if (fronts > 0)
		plan->launch.fronts = scratch_reserve(job, &plan->fronts, fronts * sizeof(int32_t));
	return true;
}

static void
download_results(GpuJob *job, Queues *plan, const void *device, size_t size)
{
	gpu_download(job, dynarray_reserve(&plan->results, size, 1, &job->arena), device, size);
	plan->has_results = true;
}

static void
advance_round(GpuJob *job, Queues *plan)
{
	static const struct
	{
		const char *name;
		size_t threads;
	} kernels[WORKS] = {
		[WORK_TRIM] = {"diff_trim", TRIM_THREADS},
		[WORK_CUT] = {"diff_cut", CUT_THREADS},
		[WORK_LARGE] = {"diff_search_large", SEARCH_THREADS},
		[WORK_SMALL] = {"diff_search_small", DIFF_WARP},
	};
	size_t count = plan->running.count;

	if (plan->wavefront.running.count > 0 && !wavefront_advance(job, &plan->wavefront))
		return;
	if (plan->work == WORK_MEASURE)
	{
		download_results(job, plan, plan->wavefront.launch.rises, count * sizeof(int32_t));
		return;
	}
	plan->launch.slopes = plan->wavefront.launch.slopes;
	plan->launch.tasks =
		scratch_upload(job, &plan->tasks, plan->running.items, count * sizeof(Task));
	gpu_launch(job, kernels[plan->work].name, (GpuGrid){count, kernels[plan->work].threads, 0},
	           &plan->launch);
	download_results(job, plan, plan->launch.tasks, count * sizeof(Task));
}

Queues *
queues_begin(GpuJob *job, const Reducer *reducer, SearchLaunch launch, int32_t *distances)
{
	Queues *plan = arena_allocate(&job->arena, 1, sizeof(Queues));
	Box all = {{0, 0}, {(int32_t) reducer->room, (int32_t) reducer->room}, NOT_KNOWN};
	uint32_t token_bits = 0;

	*plan = (Queues){reducer->reductions, distances, .work = WORK_SMALL, .launch = launch};
	for (uint32_t pair = 0; pair < reducer->launch.pairs.count; pair++)
	{
		Task task = reducer->tasks[pair];

		task.pair = pair;
		distances[pair] = NOT_KNOWN;
		token_bits |= reducer->reductions[pair].alphabet;
		if (!lies_within(task.box, all))
			gpu_reject(job, "the GPU found an impossible box");
		else if (task.bound != NOT_KNOWN)
			take_split(job, plan, task);
		else if (!reducer->reductions[pair].is_skipped)
			enqueue(job, plan, WORK_TRIM, pair, task.box, 0);
	}
	plan->wavefront.kernel = "diff_sweep_indel";
	wavefront_use_tokens(&plan->wavefront, launch.tokens, token_bits);
	return plan;
}

bool
queues_advance(GpuJob *job, Queues *plan)
{
	if (plan->has_results)
		take_results(job, plan);
	if (plan->running.count == 0 && !start_round(job, plan))
		return true;
	advance_round(job, plan);
	return false;
}
