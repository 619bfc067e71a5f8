/*
 * A job goes over its column twice, a slice at a time, and usually ends after the first pass.
 *
 * That pass needs nothing back from the card. It encodes the texts, sorts the pairs, scores them in
 * 16 bits, and queues the sink. Unless the longest rows rule it out, it also counts the hard pairs:
 * those that overflowed, or were too long.
 *
 * The second pass visits the slices that have some. It encodes each again, fetches the lengths of
 * its hard pairs, plans for them, and puts their scores in place. Then the sink runs once more. A
 * job whose pairs are all hard, as when it wants the ends, has only this pass.
 */
#include "align/gpu/plan.h"

typedef enum Phase
{
	PHASE_ENCODING, /* the first pass */
	PHASE_IN_ROWS,
	PHASE_LISTING, /* the second */
	PHASE_SOLVING
} Phase;

typedef struct AlignPlan
{
	GpuSearch search;
	Texts texts;
	RowsStage *rows;
	int32_t *numbers; /* on the device, for every row */

	Phase phase;
	uint32_t slice;
	DevicePairs pairs; /* its own */

	bool all_are_hard;
	uint32_t *hard_counts;      /* for each slice */
	uint32_t *counts_on_device; /* NULL if no pair can be hard */
	HardStage *hard;            /* NULL until one is found */
	Scratch list;
	Scratch hits;
} AlignPlan;

static bool
read_program(const GpuJob *job, AlignProgram *program)
{
	if (job->program.length != sizeof(AlignProgram))
		return false;
	memcpy(program, job->program.data, sizeof(AlignProgram));
	for (size_t i = 0; i < sizeof(program->character_lengths); i++)
		if (program->character_lengths[i] - 1U >= MAX_CHARACTER_BYTES)
			return false;
	return scoring_is_valid(&program->scoring);
}

static uint32_t
rows_of(const AlignPlan *plan)
{
	return plan->texts.other->device.rows;
}

static void
plan_passes(GpuJob *job, AlignPlan *plan)
{
	const AlignProgram *program = &plan->search.program;
	const Texts *texts = &plan->texts;
	uint64_t most_exact = rows_most_exact(program);
	size_t size = texts->slice_count * sizeof(uint32_t);

	/* A lone pair would have one warp in 16 bits, and a lead is the seq only if it is long. */
	plan->all_are_hard = most_exact == 0 || rows_of(plan) == 1 || texts->launch.is_lead_seq;
	plan->phase = plan->all_are_hard ? PHASE_LISTING : PHASE_ENCODING;
	if (!plan->all_are_hard &&
	    larger(texts->lead->longest, texts->other->longest) <= MAX_ROWS_SIDE &&
	    score_ceiling(&program->scoring, texts->other->longest, texts->lead->longest) +
	            score_bias(&program->scoring, texts->other->longest, texts->lead->longest) <=
	        most_exact)
		return;
	plan->hard_counts = arena_allocate(&job->arena, size, 1);
	for (uint32_t i = 0; i < texts->slice_count; i++)
		plan->hard_counts[i] = texts->slices[i].rows;
	plan->counts_on_device = gpu_allocate(job, size);
	gpu_fill(job, plan->counts_on_device, 0, size);
}

static bool
begin(GpuJob *job, AlignPlan *plan)
{
	GpuSearch *search = &plan->search;
	AlignProgram *program = &search->program;

	if (!read_program(job, program) || !texts_open(job, program->wants_ends, &plan->texts) ||
	    (program->wants_ends && job->output_capacity < rows_of(plan) * sizeof(Hit)))
		return false;
	if (plan->texts.is_transposed)
		scoring_transpose(&program->scoring);
	search->job = job;
	search->on_device = gpu_upload(job, program, sizeof(AlignProgram));
	plan->rows = rows_create(search);
	plan->numbers = gpu_allocate(job, rows_of(plan) * sizeof(int32_t));
	plan_passes(job, plan);
	texts_begin(search, &plan->texts);
	return true;
}

/* Returns false if it must wait for the next step. */
static bool
encode_slice(AlignPlan *plan)
{
	const Slice *slice = &plan->texts.slices[plan->slice];
	int32_t *numbers = plan->numbers + slice->first_row;
	bool is_first_time = plan->phase == PHASE_ENCODING || plan->all_are_hard;

	if (!step_has_time(&plan->search, texts_cost(&plan->texts, slice)))
		return false;
	plan->pairs =
		texts_encode(plan->search.job, &plan->texts, slice, is_first_time ? numbers : NULL);
	plan->pairs.scores = numbers;
	return true;
}

static void
launch_for_hard(const AlignPlan *plan, const char *kernel, uint32_t threads, HardPair *list)
{
	HardLaunch launch = {
		.pairs = plan->pairs.pairs,
		.numbers = plan->pairs.scores,
		.threads = threads,
		.least = plan->all_are_hard ? INT32_MIN : rows_most_exact(&plan->search.program) + 1,
		.count = plan->counts_on_device + plan->slice,
		.list = list,
	};

	gpu_launch(plan->search.job, kernel,
	           (GpuGrid){divide_up(threads, ALIGN_THREADS), ALIGN_THREADS}, &launch);
}

static bool
first_pass(GpuJob *job, AlignPlan *plan)
{
	for (; plan->slice < plan->texts.slice_count; plan->slice++)
	{
		if (plan->phase == PHASE_ENCODING)
		{
			if (!encode_slice(plan))
				return false;
			rows_begin(&plan->search, plan->rows, plan->pairs);
			plan->phase = PHASE_IN_ROWS;
		}
		if (!rows_step(&plan->search, plan->rows))
			return false;
		if (plan->counts_on_device != NULL)
			launch_for_hard(plan, "align_list_hard", plan->pairs.count, NULL);
		plan->phase = PHASE_ENCODING;
	}
	gpu_sink(job, plan->numbers, rows_of(plan));
	if (plan->counts_on_device == NULL)
		return true;
	gpu_download(job, plan->hard_counts, plan->counts_on_device, plan->slice * sizeof(uint32_t));
	plan->phase = PHASE_LISTING;
	plan->slice = 0;
	return false;
}

static void
list_hard(GpuJob *job, AlignPlan *plan, size_t count)
{
	HardPair *list = scratch_on_device(job, &plan->list, count * sizeof(HardPair));

	gpu_fill(job, plan->counts_on_device + plan->slice, 0, sizeof(uint32_t));
	launch_for_hard(plan, "align_list_hard", plan->pairs.count, list);
	list = scratch_download(job, &plan->list, count * sizeof(HardPair));
	if (plan->hard == NULL)
		plan->hard = hard_create(&plan->search, plan->rows);
	hard_begin(plan->hard, list, count, scratch_on_host(job, &plan->hits, count * sizeof(Hit)));
}

static void
settle_hard(GpuJob *job, AlignPlan *plan, uint32_t count)
{
	const Slice *slice = &plan->texts.slices[plan->slice];
	HardPair *list = plan->list.host;
	const Hit *hits = plan->hits.host;

	if (!plan->search.program.wants_ends)
	{
		for (uint32_t i = 0; i < count; i++)
			list[i].answer.number = hits[i].score;
		launch_for_hard(plan, "align_settle_hard", count,
		                scratch_upload(job, &plan->list, count * sizeof(HardPair)));
		return;
	}
	for (uint32_t i = 0; i < count; i++)
		if (list[i].answer.row < slice->rows)
			((Hit *) job->output)[slice->first_row + list[i].answer.row] = hits[i];
		else
			gpu_reject(job, "the GPU listed a pair that does not exist");
}

static bool
second_pass(GpuJob *job, AlignPlan *plan)
{
	for (; plan->slice < plan->texts.slice_count; plan->slice++)
	{
		uint32_t count = plan->hard_counts[plan->slice];

		if (count == 0)
			continue;
		if (plan->phase == PHASE_LISTING)
		{
			if (!encode_slice(plan))
				return false;
			list_hard(job, plan, count);
			plan->phase = PHASE_SOLVING;
			return false;
		}
		if (!hard_step(&plan->search, plan->hard))
			return false;
		settle_hard(job, plan, count);
		plan->phase = PHASE_LISTING;
	}
	if (plan->search.program.wants_ends)
		job->output_size = rows_of(plan) * sizeof(Hit);
	else if (plan->hard != NULL)
		gpu_sink(job, plan->numbers, rows_of(plan));
	return true;
}

static bool
step(GpuJob *job)
{
	AlignPlan *plan = job->state;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed alignment request");
	plan->search.spent = 0;
	return plan->phase < PHASE_LISTING ? first_pass(job, plan) : second_pass(job, plan);
}

const GpuFamily align_family = {"align", sizeof(AlignPlan), step, align_self_check};
