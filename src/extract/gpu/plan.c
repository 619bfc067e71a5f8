/* Each step takes a slice of the column, and adds its rows' offsets to the output. */
#include "extract/gpu/plan.h"
#include "device/compact.h"
#include "extract/gpu/launch.h"
#include "regex/gpu/plan.h"

/* This bounds a step's time, and the marks' memory. Its answers also fit in 32 bits. */
#define SLICE_BYTES_PER_MULTIPROCESSOR ((size_t) 512 * 1024)
#define MAX_SLICE_BYTES ((size_t) 64 << 20)

typedef struct ExtractPlan
{
	const GpuColumn *column;
	ExtractLaunch launch;
	uint32_t next_part;
	void *filter_state; /* if the program is the regex family's */
} ExtractPlan;

static bool
is_state(const Extractor *extractor, uint32_t state)
{
	return state <= extractor->table_size - extractor->classes;
}

static bool
cuts_are_valid(const Extractor *extractor)
{
	for (uint32_t i = 0; i < extractor->cut_count; i++)
	{
		const Cut *cut = &extractor->cuts[i];

		if (cut->kind >= CUT_KINDS || larger(cut->begin, cut->end) >= FIRST_CUT_SLOT + i ||
		    !is_state(extractor, cut->forward) || !is_state(extractor, cut->backward) ||
		    !is_state(extractor, cut->rest))
			return false;
	}
	for (uint32_t group = 0; group <= extractor->groups; group++)
		if (larger(extractor->slots_of[group].begin, extractor->slots_of[group].end) >=
		    FIRST_CUT_SLOT + extractor->cut_count)
			return false;
	return true;
}

static bool
extractor_is_valid(const Extractor *extractor, size_t size)
{
	if (size < sizeof(Extractor) || extractor->cut_count > MAX_GPU_CUTS ||
	    extractor->groups > MAX_GROUPS || extractor->table_size <= extractor->classes ||
	    size != extractor_size(extractor->cut_count, extractor->table_size))
		return false;
	for (int symbol = 0; symbol < SYMBOLS; symbol++)
		if (extractor->class_of[symbol] >= extractor->classes)
			return false;
	for (uint32_t i = 0; i < extractor->table_size; i++)
		if (!is_state(extractor, extractor_table(extractor)[i]))
			return false;
	return is_state(extractor, extractor->starts) && is_state(extractor, extractor->ends) &&
	       cuts_are_valid(extractor);
}

/* The part after a slice's last. */
static uint32_t
end_of_slice(const GpuColumn *column, uint32_t first)
{
	size_t most =
		smaller(gpu_info()->multiprocessors * SLICE_BYTES_PER_MULTIPROCESSOR, MAX_SLICE_BYTES);
	uint32_t end = first + 1;

	while (end < column->device.part_count &&
	       column->parts[end].first_byte + column->parts[end].packed.size <=
	           column->parts[first].first_byte + most)
		end++;
	return end;
}

/* Sets the launch's slice to the one from that part on, and returns its bytes. */
static size_t
take_slice(const GpuColumn *column, uint32_t *part, ExtractLaunch *launch)
{
	const ColumnPart *first = &column->parts[*part];
	const ColumnPart *last = &column->parts[(*part = end_of_slice(column, *part)) - 1];

	launch->first_row = first->first_row;
	launch->rows = last->first_row + last->packed.rows - first->first_row;
	launch->first_byte = first->first_byte;
	return last->first_byte + last->packed.size - first->first_byte;
}

/* The slices share their memory. Marks are cleared, so that no program can read another job's. */
static void
allocate_for_slices(GpuJob *job, ExtractPlan *plan)
{
	ExtractLaunch *launch = &plan->launch;
	size_t bytes = 0;
	size_t rows = 0;

	for (uint32_t part = 0; part < plan->column->device.part_count;)
	{
		bytes = larger(bytes, take_slice(plan->column, &part, launch));
		rows = larger(rows, launch->rows);
	}
	launch->marks = gpu_allocate(job, bytes);
	gpu_fill(job, launch->marks, 0, bytes);
	launch->counts = gpu_allocate(job, rows * sizeof(uint32_t));
	launch->block_counts = gpu_allocate(job, divide_up(rows, EXTRACT_THREADS) * sizeof(uint32_t));
	launch->slice_answers = gpu_allocate(job, sizeof(uint32_t));
}

static bool
begin(GpuJob *job, ExtractPlan *plan)
{
	const ExtractOptions *options = (const ExtractOptions *) job->program.data;
	const Extractor *extractor = (const Extractor *) (options + 1);
	size_t size = job->program.length - sizeof(ExtractOptions);
	ExtractLaunch *launch = &plan->launch;

	plan->column = gpu_column(job, 0);
	if (plan->column->device.rows == 0 || !extractor_is_valid(extractor, size))
		return false;
	launch->options = *options;
	launch->extractor = gpu_upload(job, extractor, size);
	launch->slot_stride = (FIRST_CUT_SLOT + extractor->cut_count) | 1;
	launch->column = plan->column->device;
	allocate_for_slices(job, plan);

	SinkOutput head = {0, launch->column.rows, sink_of_all_rows().bounds};

	launch->room = (uint32_t) smaller(gpu_answer_room(job), INT32_MAX);
	launch->output = gpu_allocate(job, sink_output_size(launch->room));
	gpu_fill(job, launch->output, 0, sink_output_size(launch->room));
	gpu_copy_in(job, launch->output, arena_copy(&job->arena, &head, 1, sizeof(head)), sizeof(head));
	launch->earlier_answers = gpu_allocate(job, sizeof(uint32_t));
	gpu_fill(job, launch->earlier_answers, 0, sizeof(uint32_t));
	return true;
}

static void
search_slice(GpuJob *job, ExtractPlan *plan)
{
	ExtractLaunch *launch = &plan->launch;

	take_slice(plan->column, &plan->next_part, launch);

	GpuGrid grid = {divide_up(launch->rows, EXTRACT_THREADS), EXTRACT_THREADS,
	                (size_t) EXTRACT_THREADS * launch->slot_stride * sizeof(uint32_t)};
	Compaction sums = {.blocks = (uint32_t) grid.blocks,
	                   .block_counts = launch->block_counts,
	                   .count = (uint32_t *) launch->slice_answers};

	gpu_launch(job, "extract_count", grid, launch);
	gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &sums);
	gpu_launch(job, "extract_list", grid, launch);
	gpu_launch(job, "extract_end_slice", (GpuGrid){1, 1, 0}, launch);
}

static bool
step_as_filter(GpuJob *job, ExtractPlan *plan)
{
	if (plan->filter_state == NULL)
		plan->filter_state = arena_zeroed(&job->arena, 1, regex_family.state_size);
	job->state = plan->filter_state;

	bool is_last = regex_family.step(job);

	job->state = plan;
	return is_last;
}

static bool
step(GpuJob *job)
{
	ExtractPlan *plan = job->state;

	if (plan->filter_state != NULL ||
	    (job->steps == 0 &&
	     (job->program.length < sizeof(ExtractOptions) ||
	      ((const ExtractOptions *) job->program.data)->kind != PROGRAM_EXTRACTS)))
		return step_as_filter(job, plan);
	if (job->steps == 0 && !begin(job, plan))
		return gpu_reject(job, "malformed extraction request");
	if (job->error[0] != '\0')
		return true;
	search_slice(job, plan);
	if (plan->next_part < plan->column->device.part_count)
		return false;
	gpu_send_answers(job, plan->launch.output);
	return true;
}

const GpuFamily extract_family = {"extract", sizeof(ExtractPlan), step, extract_self_check};
