/* A step takes as many probes as it would have time for even if the filter passed every row. */
#include "similarity/gpu/plan.h"
#include "similarity/engine/lists.h"
#include "similarity/gpu/launch.h"

/* So that few probes still fill the card, each is shared among blocks. */
#define BLOCKS_PER_MULTIPROCESSOR 24
#define MIN_SHARE_ROWS (SIMILARITY_THREADS * PLANE_WORD_ROWS)

/* Calculated to take 50 ms. With a filter that passes few rows, it is less than one. */
uint64_t similarity_step_words = UINT64_C(1) << 28;

typedef struct SimilarityPlan
{
	SimilarityLaunch launch;
	const ProbeTask *tasks; /* on the host */
} SimilarityPlan;

static bool
tasks_are_valid(const SimilarityRequest *request, size_t size, uint32_t count, uint32_t places)
{
	size_t head = sizeof(SimilarityRequest) + count * sizeof(ProbeTask);

	if (size < head || request->wanted_kind >= WANTED_KINDS || request->max_distance < 0 ||
	    (uint64_t) request->plane_words * PLANE_WORD_ROWS < places)
		return false;

	const ProbeTask *tasks = (const ProbeTask *) (request + 1);
	const uint16_t *features = (const uint16_t *) (tasks + count);
	size_t feature_count = (size - head) / sizeof(uint16_t);
	bool are_valid = true;

	for (const ProbeTask *task = tasks; task < tasks + count; task++)
		are_valid &= task->first <= task->end && task->end <= places &&
		             task->feature_count <= MAX_FEATURES &&
		             task->feature_count % FEATURE_STEP == 0 &&
		             (size_t) task->first_feature + task->feature_count <= feature_count;
	for (size_t i = 0; i < feature_count; i++)
		are_valid &= features[i] < request->plane_count;
	return are_valid;
}

/* Only the kernel can see whether a cached table's planes are as large as the request says. */
static bool
begin(GpuJob *job, SimilarityPlan *plan)
{
	const SimilarityRequest *request = (const SimilarityRequest *) job->program.data;
	SimilarityLaunch *launch = &plan->launch;
	const GpuColumn *table = gpu_column(job, 1);
	uint32_t count = job->columns[0].rows;

	if (count == 0 || count > MAX_GPU_PROBES || table->device.part_count != 1 ||
	    !tasks_are_valid(request, job->program.length, count, table->device.rows - 1))
		return false;
	plan->tasks = (const ProbeTask *) (request + 1);
	launch->request = *request;
	launch->probes = gpu_column(job, 0)->parts[0].packed;
	launch->table = table->parts[0].packed;
	launch->tasks = gpu_upload(job, plan->tasks, job->program.length - sizeof(SimilarityRequest));
	if (launch->tasks != NULL)
		launch->features = (const uint16_t *) (launch->tasks + count);
	launch->room = smaller(gpu_answer_room(job), INT32_MAX);
	launch->output = gpu_allocate(job, sink_output_size(launch->room));
	gpu_fill(job, launch->output, 0, sizeof(SinkOutput));
	if (wants_best((Wanted){request->wanted_kind}))
	{
		launch->rank_counts = gpu_allocate(job, count * sizeof(uint32_t[RANKS]));
		gpu_fill(job, launch->rank_counts, 0, count * sizeof(uint32_t[RANKS]));
	}
	return true;
}

/* Returns how many probes it has queued. */
static size_t
launch_probes(GpuJob *job, SimilarityPlan *plan)
{
	SimilarityLaunch *launch = &plan->launch;
	size_t multiprocessors = gpu_info()->multiprocessors;
	uint32_t probe = launch->first_probe;
	size_t widest = 1;
	size_t features = 0;

	for (uint64_t words = 0;
	     probe < job->columns[0].rows && words < similarity_step_words * multiprocessors; probe++)
	{
		size_t rows = plan->tasks[probe].end - plan->tasks[probe].first;
		size_t length = smaller(packed_length(job->columns[0].ends, probe), MAX_SHORT_PROBE);

		words += rows * (length + 1) * (length / WORD_COLUMNS + 1);
		widest = larger(widest, rows);
		features = larger(features, plan->tasks[probe].feature_count);
	}

	size_t count = probe - launch->first_probe;

	launch->shares =
		smaller(divide_up(multiprocessors * BLOCKS_PER_MULTIPROCESSOR, larger(count, 1)),
	            divide_up(widest, MIN_SHARE_ROWS));

	GpuGrid grid = {count * launch->shares, SIMILARITY_THREADS,
	                sizeof(SimilarityShared) + features * sizeof(uint32_t)};

	if ((launch->only_counts = launch->rank_counts != NULL))
		gpu_launch(job, "similarity_search", grid, launch);
	launch->only_counts = false;
	gpu_launch(job, "similarity_search", grid, launch);
	return count;
}

static bool
step(GpuJob *job)
{
	SimilarityPlan *plan = job->state;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed similarity request");
	plan->launch.first_probe += launch_probes(job, plan);
	if (plan->launch.first_probe < job->columns[0].rows)
		return false;
	gpu_send_answers(job, plan->launch.output);
	return true;
}

const GpuFamily similarity_family = {"similarity", sizeof(SimilarityPlan), step,
                                     similarity_self_check};
