/*
 * The first round needs no word from the host: the card reduces each pair to a box, and searches
 * the small ones. If that leaves none for queues.c, the job has waited only once.
 */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"

/* A step is about one trip to memory, so this is calculated to be 10 to 20 ms. */
int32_t search_steps_per_launch = 25000;

typedef struct DiffPlan
{
	bool with_scripts;
	Reducer reducer;
	SearchLaunch launch; /* set by the first round */
	Queues *queues;      /* and these once its results are in */
	int32_t *distances;
	bool has_more_rounds;
} DiffPlan;

static bool
read_request(GpuJob *job, DiffPlan *plan)
{
	const DiffRequest *request = (const DiffRequest *) job->program.data;
	Reducer *reducer = &plan->reducer;

	if (job->program.length != sizeof(DiffRequest) ||
	    !reducer_begin(job, reducer, request->options, &request->encoding))
		return false;
	plan->with_scripts = request->with_scripts != 0;
	return job->output_capacity >=
	       diff_output_size(reducer->launch.pairs.count, plan->with_scripts, reducer->bytes);
}

static void
send_changes(GpuJob *job, DiffPlan *plan)
{
	if (plan->with_scripts)
		reducer_send_changes(job, &plan->reducer, plan->launch.changed,
		                     (DiffReply *) job->output + plan->reducer.launch.pairs.count);
}

static void
start_first_round(GpuJob *job, DiffPlan *plan)
{
	Reducer *reducer = &plan->reducer;

	reducer_number(job, reducer);
	plan->launch = (SearchLaunch){.tokens = reducer->launch.tokens,
	                              .tasks = reducer->launch.tasks,
	                              .steps = search_steps_per_launch};
	if (plan->with_scripts)
	{
		plan->launch.changed = gpu_allocate(job, reducer->room);
		gpu_fill(job, plan->launch.changed, false, reducer->room);
	}
	gpu_launch(job, "diff_search_small", (GpuGrid){reducer->launch.pairs.count, DIFF_WARP, 0},
	           &plan->launch);
	send_changes(job, plan);
	reducer_download(job, reducer);
}

static void
reply(GpuJob *job, DiffPlan *plan)
{
	const Reducer *reducer = &plan->reducer;
	uint32_t count = reducer->launch.pairs.count;

	for (uint32_t pair = 0; pair < count; pair++)
	{
		const Reduction *reduction = &reducer->reductions[pair];
		DiffReply *own = (DiffReply *) job->output + pair;

		*own = (DiffReply){reduction->middle, reduction->cut_bytes[HEAD]};
		own->middle.distance =
			plan->distances[pair] + (plan->distances[pair] >= 0 ? reduction->set_aside : 0);
	}
	if (plan->has_more_rounds)
		send_changes(job, plan);
	job->output_size = diff_output_size(count, plan->with_scripts, reducer->room);
}

static bool
step(GpuJob *job)
{
	DiffPlan *plan = job->state;

	if (job->steps == 0)
	{
		if (!read_request(job, plan))
			return gpu_reject(job, "malformed diff request");
		if (!reducer_split(job, &plan->reducer))
			return false;
	}
	if (plan->launch.tokens == NULL)
	{
		start_first_round(job, plan);
		return false;
	}
	if (plan->queues == NULL)
	{
		plan->distances =
			arena_allocate(&job->arena, plan->reducer.launch.pairs.count, sizeof(int32_t));
		plan->queues = queues_begin(job, &plan->reducer, plan->launch, plan->distances);
	}
	if (!queues_advance(job, plan->queues))
	{
		plan->has_more_rounds = true;
		return false;
	}
	reply(job, plan);
	return true;
}

const GpuFamily diff_family = {"diff", sizeof(DiffPlan), step, diff_self_check};
