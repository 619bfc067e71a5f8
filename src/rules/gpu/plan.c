#include "rules/gpu/plan.h"
#include "device/compact.h"
#include "regex/gpu/machine.h"
#include "rules/gpu/store.h"
#include "rules/gpu/launch.h"

/* A slice's matrix takes at most 32 MB, and so do its candidates. */
#define MAX_MATRIX_WORDS ((size_t) 1 << 23)
#define MAX_CANDIDATES ((size_t) 1 << 22)
#define USUAL_CANDIDATES_PER_ROW 16

#define BLOCK_WORDS (RULES_THREADS * WORDS_PER_THREAD)

/* As many as have room for the filter in shared memory. */
#define SCAN_BLOCKS_PER_MULTIPROCESSOR 6

/* A block should scan far more text than the filter that it loads. */
#define MIN_SCAN_BYTES 32768

/* DFA steps in one launch, if every row were the longest. */
#define VERIFY_STEPS ((size_t) 1 << 32)

typedef enum Stage
{
	STAGE_NOMINATE,
	STAGE_VERIFY,
	STAGE_LIST,
	STAGE_CUT
} Stage;

typedef struct RulesPlan
{
	RulesLaunch launch;
	const RuleIndex *index; /* on the host */
	Stored own;             /* the job's machines, until the store takes them */
	Stage stage;
	size_t slice_rows;
	size_t longest_row;
	uint32_t *match_count; /* on the device */

	uint32_t candidates; /* in this slice */
	uint32_t matches;
	RulesReport *report;
	Pair *pairs;
	size_t pair_count;
	size_t pair_capacity;
} RulesPlan;

static bool
index_is_valid(Span program)
{
	const RuleIndex *index = (const RuleIndex *) program.data;

	if (program.length < sizeof(RuleIndex) || index->rules == 0 || index->bucket_bits == 0 ||
	    index->bucket_bits > 31 || index->tiers >= 1 << TIERS || index->keyless > index->rules ||
	    index->rules > MAX_CANDIDATES || program.length != index_size(index))
		return false;

	IndexView view = index_view(index, index);
	bool valid = true;

	for (uint32_t i = 0; i < index->entries; i++)
		valid &= view.entries[i].rule < index->rules;
	for (size_t i = 0; i <= (size_t) 1 << index->bucket_bits; i++)
		valid &= view.buckets[i] <= index->entries;
	for (uint32_t i = 0; i < index->keyless; i++)
		valid &= view.keyless[i] < index->rules;
	return valid;
}

static bool
upload_machines(GpuJob *job, RulesPlan *plan)
{
	const PackedColumn *machines = &job->columns[1];

	plan->own = (Stored){plan->index->set_id, .heaviest = 1};
	if (machines->rows != plan->index->rules)
		return false;
	for (uint32_t rule = 0; rule < machines->rows; rule++)
	{
		Span block = {machines->text + packed_start(machines->ends, rule),
		              packed_length(machines->ends, rule)};
		const Nfa *nfa = (const Nfa *) block.data;

		/* For a rule with no machine, the kernels find a kind of 0 in the padding. */
		if (nfa->machine.kind != 0 && !machine_is_valid(block))
			return false;
		if (nfa->machine.kind == MACHINE_NFA)
			plan->own.heaviest = larger(plan->own.heaviest, nfa->words * (1 + nfa->jumps));
	}

	/* Through a copy, so that no other program of this job is given what the store will own. */
	PackedColumn copy = *machines;

	plan->own.machines = gpu_upload_column(job, &copy);
	return true;
}

static bool
begin(GpuJob *job, RulesPlan *plan)
{
	const PackedColumn *column = &job->columns[0];
	RulesLaunch *launch = &plan->launch;

	plan->index = (const RuleIndex *) job->program.data;
	if (column->rows == 0 || job->output_capacity < sizeof(RulesReport) + sizeof(Pair) ||
	    !index_is_valid(job->program) || (job->columns[1].rows > 0 && !upload_machines(job, plan)))
		return false;

	plan->report = memset(job->output, 0, sizeof(RulesReport));
	plan->pairs = (Pair *) (plan->report + 1);
	plan->pair_capacity = (job->output_capacity - sizeof(RulesReport)) / sizeof(Pair);
	for (uint32_t row = 0; row < column->rows; row++)
		plan->longest_row = larger(plan->longest_row, packed_length(column->ends, row));
	launch->row_words = divide_up(plan->index->rules, 32);
	plan->slice_rows = smaller(column->rows, MAX_MATRIX_WORDS / launch->row_words);
	launch->capacity = smaller(
		plan->slice_rows * (plan->index->keyless + USUAL_CANDIDATES_PER_ROW) + plan->index->rules,
		MAX_CANDIDATES);

	size_t blocks = divide_up(plan->slice_rows * launch->row_words, BLOCK_WORDS);

	launch->column = gpu_upload_column(job, column);
	launch->index = gpu_upload(job, plan->index, job->program.length);
	if (launch->index != NULL)
		launch->view = index_view(plan->index, launch->index);
	launch->matrix = gpu_allocate(job, blocks * BLOCK_WORDS * sizeof(uint32_t));
	launch->candidates = gpu_allocate(job, launch->capacity * sizeof(Pair));
	launch->candidate_count = gpu_allocate(job, sizeof(uint32_t));
	launch->block_counts = gpu_allocate(job, blocks * sizeof(uint32_t));
	launch->matches = gpu_allocate(job, plan->pair_capacity * sizeof(Pair));
	plan->match_count = gpu_allocate(job, sizeof(uint32_t));
	return true;
}

static void
launch_blocks(GpuJob *job, const RulesPlan *plan, const char *kernel, size_t blocks)
{
	gpu_launch(job, kernel, (GpuGrid){blocks, RULES_THREADS, 0}, &plan->launch);
}

static size_t
matrix_blocks(const RulesPlan *plan)
{
	return divide_up((size_t) plan->launch.rows * plan->launch.row_words, BLOCK_WORDS);
}

static void
nominate(GpuJob *job, RulesPlan *plan)
{
	const uint32_t *ends = job->columns[0].ends;
	RulesLaunch *launch = &plan->launch;

	launch->first_row = plan->report->rows;
	launch->rows = smaller(plan->slice_rows, job->columns[0].rows - launch->first_row);
	launch->last_candidate = 0;

	size_t bytes = packed_start(ends, launch->first_row + launch->rows) -
	               packed_start(ends, launch->first_row);

	gpu_fill(job, launch->matrix, 0, matrix_blocks(plan) * BLOCK_WORDS * sizeof(uint32_t));
	gpu_fill(job, launch->candidate_count, 0, sizeof(uint32_t));
	launch_blocks(job, plan, "rules_keyless",
	              divide_up((size_t) launch->rows * plan->index->keyless, RULES_THREADS));
	launch_blocks(job, plan, "rules_scan",
	              smaller(divide_up(bytes, MIN_SCAN_BYTES),
	                      (size_t) gpu_info()->multiprocessors * SCAN_BLOCKS_PER_MULTIPROCESSOR));
	gpu_download(job, &plan->candidates, launch->candidate_count, sizeof(uint32_t));
	plan->stage = STAGE_VERIFY;
}

/* Verifies some more candidates, and after the last counts those that are left. */
static void
verify(GpuJob *job, RulesPlan *plan, const Stored *stored)
{
	RulesLaunch *launch = &plan->launch;
	size_t longest = smaller(plan->longest_row, longest_for_thread(&(Machine){MACHINE_DFA}));
	size_t most = larger(VERIFY_STEPS / (longest + 1) / stored->heaviest, RULES_THREADS);

	launch->machines = stored->machines;
	launch->first_candidate = launch->last_candidate;
	launch->last_candidate = smaller(launch->first_candidate + most, plan->candidates);

	size_t blocks = divide_up(launch->last_candidate - launch->first_candidate, RULES_THREADS);

	if (plan->index->traits & RULE_DFA)
		launch_blocks(job, plan, "rules_verify_dfa", blocks);
	if (plan->index->traits & RULE_NFA)
		launch_blocks(job, plan, "rules_verify_nfa", blocks);
	if (launch->last_candidate < plan->candidates)
		return;

	Compaction counts = {.blocks = matrix_blocks(plan),
	                     .block_counts = launch->block_counts,
	                     .count = plan->match_count};

	launch->room = plan->pair_capacity - plan->pair_count;
	launch_blocks(job, plan, "rules_count", counts.blocks);
	gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &counts);
	launch_blocks(job, plan, "rules_list", counts.blocks);
	gpu_download(job, &plan->matches, plan->match_count, sizeof(uint32_t));
	plan->stage = STAGE_LIST;
}

/* Returns true if that was the last slice. */
static bool
fetch_matches(GpuJob *job, RulesPlan *plan)
{
	size_t count = smaller(plan->matches, plan->launch.room);

	gpu_download(job, plan->pairs + plan->pair_count, plan->launch.matches, count * sizeof(Pair));
	plan->pair_count += count;
	plan->report->candidates += plan->candidates;
	plan->stage = count < plan->matches ? STAGE_CUT : STAGE_NOMINATE;
	if (plan->stage == STAGE_NOMINATE)
		plan->report->rows += plan->launch.rows;
	return plan->report->rows == job->columns[0].rows;
}

/* The output is full, and its last row may be incomplete. */
static void
cut_last_row(RulesPlan *plan)
{
	plan->report->rows = plan->pairs[plan->pair_count - 1].row;
	while (plan->pair_count > 0 && plan->pairs[plan->pair_count - 1].row == plan->report->rows)
		plan->pair_count--;
}

/* Returns NULL if the machines are neither the job's nor in the store. */
static const Stored *
find_machines(GpuJob *job, RulesPlan *plan)
{
	if (plan->own.machines.rows > 0 && (job->steps == 0 || plan->own.set_id == 0))
		return &plan->own;
	if (plan->own.machines.rows > 0 && job->steps == 1)
		store_add(job, plan->own);

	const Stored *stored = store_find(plan->index->set_id);

	return stored != NULL && stored->machines.rows == plan->index->rules ? stored : NULL;
}

static bool
step(GpuJob *job)
{
	RulesPlan *plan = job->state;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed rule set request");

	const Stored *stored = find_machines(job, plan);
	bool last = stored == NULL || plan->stage == STAGE_CUT;

	if (plan->stage == STAGE_VERIFY && plan->candidates > plan->launch.capacity)
	{
		if (plan->launch.rows == 1)
			return gpu_reject(job, "the GPU found more candidates than rules");
		plan->slice_rows = plan->launch.rows / 2;
		plan->stage = STAGE_NOMINATE;
	}
	if (stored == NULL)
		plan->report->lacks_machines = true;
	else if (plan->stage == STAGE_NOMINATE)
		nominate(job, plan);
	else if (plan->stage == STAGE_VERIFY)
		verify(job, plan, stored);
	else if (plan->stage == STAGE_LIST)
		last = fetch_matches(job, plan);
	else
		cut_last_row(plan);
	job->output_size = sizeof(RulesReport) + plan->pair_count * sizeof(Pair);
	return last;
}

const GpuFamily rules_family = {"rules", sizeof(RulesPlan), step, rules_self_check};
