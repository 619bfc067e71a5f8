/* A step queues slice after slice. The host reads nothing between them, and none of the rows. */
#include "rules/gpu/plan.h"
#include "device/compact.h"
#include "regex/gpu/machine.h"
#include "rules/engine/wildcards_build.h"
#include "rules/gpu/launch.h"

/* A slice's matrix takes at most 64 MB, and its candidates 32 MB. */
#define MAX_MATRIX_WORDS ((size_t) 1 << 24)
#define MAX_CANDIDATES ((size_t) 1 << 22)

/* A matrix is sparse if that is smaller and most rows will fit, or if it would be this wide. */
#define MAX_DENSE_WORDS 4096
#define MAX_SPARSE_LOAD (SPARSE_SLOTS / 4)

/* In DFA steps, of which a multiprocessor is calculated to take half a billion a second. */
#define STEP_WORK ((size_t) 1 << 31)
#define MATRIX_WORD_WORK 2

/* As many as have room for the filter in shared memory, and as many as can be resident at all. */
#define SCAN_BLOCKS_PER_MULTIPROCESSOR 6
#define BLOCKS_PER_MULTIPROCESSOR 8

/* In the note of a column of machines. */
#define MACHINES_ARE_VALID 1

typedef struct RulesPlan
{
	RulesLaunch launch;
	const RuleIndex *index; /* on the host */
	const GpuColumn *column;
	size_t load;
	size_t slice_rows;      /* at most */
	const ColumnPart *part; /* that the next slice starts in */
	PassCounts counts;      /* as of the last step */
} RulesPlan;

static bool
index_is_valid(const RuleIndex *index, size_t size)
{
	if (size < sizeof(RuleIndex) || index->rules == 0 || index->bucket_bits == 0 ||
	    index->bucket_bits > 31 || index->tiers >= 1 << TIERS || index->keyless > index->rules ||
	    index->rules >= ITEM_UNSURE || index->described > index->rules || size != index_size(index))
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
literal_table_is_valid(Span block, uint32_t rules)
{
	const LiteralTable *table = (const LiteralTable *) block.data;

	if (block.length < sizeof(LiteralTable) || table->tiers >= 2 << WIDE_TIER ||
	    table->gate_bits < MIN_GATE_BITS || table->gate_bits > MAX_GATE_BITS ||
	    table->bucket_bits == 0 || table->bucket_bits > MAX_LITERAL_BUCKET_BITS ||
	    block.length != literal_table_size(table))
		return false;

	LiteralView view = literal_view(table);
	bool valid = true;

	for (uint32_t i = 0; i < table->entries; i++)
		valid &= view.entries[i].rule < rules;
	for (size_t i = 0; i <= (size_t) 1 << table->bucket_bits; i++)
		valid &= view.buckets[i] <= table->entries;
	return valid;
}

static bool
machines_are_valid(const PackedColumn *machines)
{
	for (uint32_t row = 0; row < machines->rows; row++)
	{
		Span block = {machines->text + packed_start(machines->ends, row),
		              packed_length(machines->ends, row)};
		uint32_t kind = ((const Machine *) block.data)->kind;

		/* In the padding of an empty row, the kernels find a kind of 0, or a table with no tiers.
		 */
		if (kind != 0 && !(row == machines->rows - 1   ? literal_table_is_valid(block, row)
		                   : kind == MACHINE_WILDCARDS ? wildcards_are_valid(block)
		                                               : machine_is_valid(block)))
			return false;
	}
	return machines->rows > 0;
}

/* Machines are checked when they are sent, and the cache remembers that they passed. */
static bool
find_machines(GpuJob *job, PackedColumn *found)
{
	const GpuColumn *machines = gpu_column(job, 1);

	if (machines->device.part_count != 1)
		return false;
	if (*machines->note != MACHINES_ARE_VALID && !machines_are_valid(&job->columns[1]))
		return false;
	*machines->note = MACHINES_ARE_VALID;
	*found = machines->parts[0].packed;
	return true;
}

static size_t
cleared_size(const RulesLaunch *launch, size_t rows)
{
	return sizeof(SliceCounts) + rows * (sizeof(RowTally) + launch->row_words * sizeof(uint32_t));
}

static void
allocate(GpuJob *job, RulesPlan *plan)
{
	RulesLaunch *launch = &plan->launch;

	launch->pass = gpu_allocate(job, sizeof(PassCounts));
	gpu_fill(job, launch->pass, 0, sizeof(PassCounts));
	launch->counts = gpu_allocate(job, cleared_size(launch, plan->slice_rows));
	launch->capacity = smaller(
		plan->slice_rows * (launch->is_sparse ? SPARSE_SLOTS : plan->index->rules), MAX_CANDIDATES);
	launch->candidates = gpu_allocate(job, launch->capacity * sizeof(Pair));
	if (!launch->question.wants_list)
	{
		launch->numbers = gpu_allocate(job, launch->column.rows * sizeof(int32_t));
		return;
	}
	launch->room = smaller(gpu_answer_room(job), INT32_MAX);
	launch->output = gpu_allocate(job, sink_output_size(launch->room));
	launch->block_counts =
		gpu_allocate(job, divide_up(plan->slice_rows, RULES_THREADS) * sizeof(uint32_t));
}

static bool
begin(GpuJob *job, RulesPlan *plan)
{
	const RulesRequest *request = (const RulesRequest *) job->program.data;
	RulesLaunch *launch = &plan->launch;

	if (!find_machines(job, &launch->machines) || job->program.length < sizeof(RulesRequest))
		return false;

	const RuleIndex *index = plan->index = (const RuleIndex *) (request + 1);
	size_t size = job->program.length - sizeof(RulesRequest);

	plan->column = gpu_column(job, 0);
	if (plan->column->device.rows == 0 || !index_is_valid(index, size) ||
	    launch->machines.rows != index->rules + 1)
		return false;

	launch->question = request->question;
	launch->column = plan->column->device;
	launch->described = index->described;
	plan->part = plan->column->parts;
	plan->load = larger(request->expected_load, index->keyless + 1);
	launch->row_words = divide_up(index->rules, 32);
	launch->is_sparse =
		launch->row_words > (plan->load <= MAX_SPARSE_LOAD ? SPARSE_SLOTS : MAX_DENSE_WORDS);
	launch->row_words = launch->is_sparse ? SPARSE_SLOTS : launch->row_words;
	plan->slice_rows = smaller(smaller(launch->column.rows, MAX_MATRIX_WORDS / launch->row_words),
	                           larger(MAX_CANDIDATES / plan->load, 1));
	allocate(job, plan);
	launch->index = gpu_upload(job, index, size);
	if (launch->index != NULL)
		launch->view = index_view(index, launch->index);
	return job->error[0] == '\0';
}

/* Takes at least a row. The host knows only the mean length of each part's rows. */
static void
next_slice(RulesPlan *plan, size_t max_bytes)
{
	RulesLaunch *launch = &plan->launch;
	uint32_t row = launch->first_row += launch->rows;
	uint32_t stop = smaller(row + plan->slice_rows, launch->column.rows);
	size_t bytes = 0;

	while (row < stop && bytes < max_bytes)
	{
		const ColumnPart *part = plan->part;
		uint32_t part_stop = part->first_row + part->packed.rows;
		size_t row_bytes = divide_up(part->packed.size, part->packed.rows);
		size_t rows =
			smaller(smaller(stop, part_stop) - row, divide_up(max_bytes - bytes, row_bytes));

		row += rows;
		bytes += rows * row_bytes;
		plan->part += row == part_stop;
	}
	launch->rows = row - launch->first_row;
	launch->units = bytes / PACKED_UNIT;

	/* A small job can spend all of its step, whatever was expected. */
	launch->max_work = launch->units * larger(plan->load, STEP_WORK / plan->column->bytes);
	launch->tallies = (RowTally *) (launch->counts + 1);
	launch->matrix = (uint32_t *) (launch->tallies + launch->rows);
}

static void
launch_blocks(GpuJob *job, const RulesPlan *plan, const char *kernel, size_t blocks)
{
	gpu_launch(job, kernel, (GpuGrid){blocks, RULES_THREADS, 0}, &plan->launch);
}

static void
search_slice(GpuJob *job, RulesPlan *plan)
{
	RulesLaunch *launch = &plan->launch;
	size_t multiprocessors = gpu_info()->multiprocessors;
	size_t row_blocks = divide_up(launch->rows, RULES_THREADS);
	size_t stretches = divide_up(launch->units * PACKED_UNIT, SCAN_BYTES);
	size_t verify_blocks = smaller(divide_up(launch->rows * plan->load, RULES_THREADS),
	                               multiprocessors * BLOCKS_PER_MULTIPROCESSOR);

	gpu_fill(job, launch->counts, 0, cleared_size(launch, launch->rows));
	if (plan->index->keyless > 0)
		launch_blocks(job, plan, "rules_keyless",
		              divide_up((size_t) launch->rows * plan->index->keyless, RULES_THREADS));
	if (plan->index->tiers != 0)
		launch_blocks(job, plan, "rules_scan",
		              smaller(stretches, multiprocessors * SCAN_BLOCKS_PER_MULTIPROCESSOR));
	if (plan->index->traits & RULE_IN_TABLE)
		launch_blocks(job, plan, "rules_scan_literals",
		              smaller(stretches, multiprocessors * BLOCKS_PER_MULTIPROCESSOR));
	if (plan->index->traits & RULE_WILDCARDS)
		launch_blocks(job, plan, "rules_verify_wildcards", verify_blocks);
	if (plan->index->described > 0)
		launch_blocks(job, plan, "rules_verify_dfa", verify_blocks);
	if (plan->index->traits & RULE_NFA)
		launch_blocks(job, plan, "rules_verify_nfa", verify_blocks);
	if (launch->question.wants_list)
	{
		Compaction counts = {.blocks = row_blocks,
		                     .block_counts = launch->block_counts,
		                     .count = &launch->counts->answers};

		launch_blocks(job, plan, "rules_count", row_blocks);
		gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &counts);
		launch_blocks(job, plan, "rules_list", row_blocks);
	}
	else
		launch_blocks(job, plan, "rules_conclude", row_blocks);
	launch->slice++;
}

static bool
has_more(const RulesPlan *plan)
{
	const RulesLaunch *launch = &plan->launch;

	return launch->first_row + launch->rows < launch->column.rows &&
	       larger(plan->counts.answers[0], plan->counts.answers[1]) <= launch->room;
}

static bool
step(GpuJob *job)
{
	RulesPlan *plan = job->state;
	const RulesLaunch *launch = &plan->launch;

	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed rule set request");
	for (size_t work = 0; work < STEP_WORK && has_more(plan);)
	{
		next_slice(plan, divide_up(STEP_WORK - work, plan->load));
		search_slice(job, plan);
		work += launch->units * PACKED_UNIT * plan->load +
		        (size_t) launch->rows * launch->row_words * MATRIX_WORD_WORK;
	}
	if (has_more(plan))
	{
		gpu_download(job, &plan->counts, launch->pass, sizeof(PassCounts));
		return false;
	}
	if (launch->question.wants_list)
		gpu_send_answers(job, launch->output);
	else
		gpu_sink_with_note(job, launch->numbers, launch->column.rows, &launch->pass->note.word);
	return true;
}

const GpuFamily rules_family = {"rules", sizeof(RulesPlan), step, rules_self_check};
