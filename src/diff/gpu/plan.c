/*
 * Runs the recursion of box.h breadth first, for all the pairs of a batch together. A box waits in
 * the queue for the kind of work that it needs. One queue at a time is run on the GPU, for as many
 * steps as it takes, and the halves that come back are queued in their turn.
 */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"
#include "diff/gpu/wavefront.h"

/* A step is about one trip to memory, so this is calculated to be 10 to 20 ms. */
int32_t search_steps_per_launch = 25000;

/* In the order in which they are run, which lets the later queues fill first. */
typedef enum Work
{
	WORK_MEASURE, /* a sweep, for the distance alone */
	WORK_CUT,     /* two sweeps, for a split */
	WORK_LARGE,   /* Myers' search by a block, for a split */
	WORK_SMALL,   /* Myers' search by a warp, to the end */
	WORKS
} Work;

typedef struct DiffPlan
{
	const PairsRequest *request;
	size_t count;
	Box *pairs;
	int32_t *distances;     /* in the job's output */
	const uint32_t *tokens; /* in host memory, where they lie as on the device */

	DynArray queues[WORKS];
	Work work;
	DynArray running;
	bool has_results;
	DynArray results; /* as bytes: for each running task, its rise or the task as the GPU left it */

	SearchLaunch launch;
	Wavefront wavefront;
	Scratch tasks;
	Scratch fronts;
} DiffPlan;

static void
enqueue(GpuJob *job, DiffPlan *plan, Work work, uint32_t pair, Box box, int32_t bound)
{
	Task task = {box, pair, bound, .split.whole_distance = NOT_KNOWN};

	dynarray_add(&plan->queues[work], &task, sizeof(task), &job->arena);
}

/* The first distance that is found for a pair is that of its outermost box. */
static void
note_distance(DiffPlan *plan, uint32_t pair, int32_t distance)
{
	if (plan->distances[pair] == NOT_KNOWN)
		plan->distances[pair] = distance;
}

static void
enqueue_measuring(GpuJob *job, DiffPlan *plan, uint32_t pair, Box box)
{
	enqueue(job, plan, WORK_MEASURE, pair, box,
	        first_bound(box, plan->request->caps[pair], STRIP_COLUMNS));
}

static void
place_box(GpuJob *job, DiffPlan *plan, uint32_t pair, Box box)
{
	box = box_trim(box, plan->tokens);

	int32_t limit = lesser(plan->request->caps[pair], myers_limit(box));
	Work search = box_size(box) <= SMALL_BOX_TOKENS ? WORK_SMALL : WORK_LARGE;

	if (box_excess(box) > plan->request->caps[pair])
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
take_measure(GpuJob *job, DiffPlan *plan, Task task, int32_t rise)
{
	int32_t cap = plan->request->caps[task.pair];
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

/* The halves are trimmed on the host, so a faulty split must not lead outside its box. */
static bool
is_inside(Box box, Split split)
{
	int32_t size = split.length[OLD] + split.length[NEW];

	return (uint32_t) split.length[OLD] <= (uint32_t) box.length[OLD] &&
	       (uint32_t) split.length[NEW] <= (uint32_t) box.length[NEW] && size > 0 &&
	       size < box_size(box);
}

static void
take_split(GpuJob *job, DiffPlan *plan, Task task)
{
	if (task.split.whole_distance == TOO_FAR)
	{
		if (task.box.distance != NOT_KNOWN)
			gpu_reject(job, "the GPU lost a script");
		else if (task.bound == plan->request->caps[task.pair])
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
	place_box(job, plan, task.pair, first_half(task.box, task.split));
	place_box(job, plan, task.pair, second_half(task.box, task.split));
}

/* Leaves running only the large searches that need another launch. */
static void
take_results(GpuJob *job, DiffPlan *plan)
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
start_round(GpuJob *job, DiffPlan *plan)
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
download_results(GpuJob *job, DiffPlan *plan, const void *device, size_t size)
{
	gpu_download(job, dynarray_reserve(&plan->results, size, 1, &job->arena), device, size);
	plan->has_results = true;
}

static void
advance_round(GpuJob *job, DiffPlan *plan)
{
	static const struct
	{
		const char *name;
		size_t threads;
	} kernels[WORKS] = {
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

static bool
read_request(GpuJob *job, DiffPlan *plan)
{
	if (job->program.length <= sizeof(PairsRequest))
		return false;
	plan->request = (const PairsRequest *) job->program.data;
	plan->count = (job->program.length - sizeof(PairsRequest)) / sizeof(int32_t);
	plan->distances = (int32_t *) job->output;
	for (int side = OLD; side < SIDES; side++)
		if (job->columns[side].rows != plan->count)
			return false;
	return plan->request->goal < GOALS && job->output_capacity >= plan->count * sizeof(int32_t);
}

/* The new column lies after the old in the job's buffer, so one copy makes them one array. */
static void
upload_tokens(GpuJob *job, DiffPlan *plan)
{
	const PackedColumn *columns = job->columns;
	size_t size = columns[NEW].text + columns[NEW].size - columns[OLD].text;

	plan->tokens = (const uint32_t *) columns[OLD].text;
	plan->launch.tokens = gpu_upload(job, plan->tokens, size);
	plan->launch.steps = search_steps_per_launch;
	if (plan->request->goal == GOAL_SCRIPT)
	{
		plan->launch.changed = gpu_allocate(job, size / sizeof(uint32_t));
		gpu_fill(job, plan->launch.changed, false, size / sizeof(uint32_t));
	}
	plan->wavefront.kernel = "diff_sweep_indel";
	wavefront_use_tokens(&plan->wavefront, plan->launch.tokens, plan->request->token_bits);
}

static void
place_pairs(GpuJob *job, DiffPlan *plan)
{
	plan->pairs = arena_allocate(&job->arena, plan->count, sizeof(Box));
	for (uint32_t pair = 0; pair < plan->count; pair++)
	{
		Box *box = &plan->pairs[pair];

		for (int side = OLD; side < SIDES; side++)
		{
			const PackedColumn *column = &job->columns[side];
			const uint8_t *text = column->text + packed_start(column->ends, pair);

			box->start[side] = (const uint32_t *) text - plan->tokens;
			box->length[side] = packed_length(column->ends, pair) / sizeof(uint32_t);
		}
		box->distance = plan->distances[pair] = NOT_KNOWN;
		place_box(job, plan, pair, *box);
	}
	job->output_size = plan->count * sizeof(int32_t);
}

/* Tokens are addressed across both columns, so neither may lie in a shared one. */
static bool
columns_adjoin(const PackedColumn *columns)
{
	const uint8_t *ends = (const uint8_t *) columns[NEW].ends;

	return ends == columns[OLD].text + columns[OLD].size &&
	       columns[NEW].text == ends + round_up(columns[NEW].rows * sizeof(uint32_t), PACKED_UNIT);
}

static bool
step(GpuJob *job)
{
	DiffPlan *plan = job->state;

	if (job->steps == 0)
	{
		if (!columns_adjoin(job->columns) || !read_request(job, plan))
			return gpu_reject(job, "malformed diff request");
		upload_tokens(job, plan);
		place_pairs(job, plan);
	}
	if (plan->has_results)
		take_results(job, plan);
	if (plan->running.count > 0 || start_round(job, plan))
	{
		advance_round(job, plan);
		return false;
	}
	if (plan->launch.changed != NULL)
		layout_scripts(job, plan->pairs, plan->count, plan->launch.changed);
	return true;
}

const GpuFamily diff_family = {"diff", sizeof(DiffPlan), step, diff_self_check};
