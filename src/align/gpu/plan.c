/* Checks a request, and takes it through the 16-bit stage and then the 32-bit one. */
#include "align/gpu/plan.h"

typedef struct AlignPlan
{
	GpuSearch search;
	RowsStage *rows;
	TilesStage *tiles;
} AlignPlan;

/* A stray symbol would make a kernel read outside the matrix. */
static bool
has_only_letters(const PackedColumn *column)
{
	const uint64_t *words = (const uint64_t *) column->text;
	uint64_t bits = 0;

	for (size_t i = 0; i < column->size / sizeof(uint64_t); i++)
		bits |= words[i];
	return (bits & ~(UINT64_C(0x0101010101010101) * (MATRIX_SYMBOLS - 1))) == 0;
}

static bool
is_valid(const GpuJob *job)
{
	const SearchProgram *program = (const SearchProgram *) job->program.data;
	size_t count = job->columns[0].rows;

	if (count == 0 || job->program.length != sizeof(SearchProgram) + count ||
	    (job->columns[1].rows != 1 && job->columns[1].rows != count) ||
	    job->output_capacity < count * sizeof(Hit) || !scoring_is_valid(&program->scoring))
		return false;
	for (size_t i = 0; i < count; i++)
		if (program->widths[i] != 1 && (program->widths[i] != 4 || program->scoring.has_matrix))
			return false;
	return !program->scoring.has_matrix ||
	       (has_only_letters(&job->columns[0]) && has_only_letters(&job->columns[1]));
}

static inline Sequence
sequence_on_device(const PackedColumn *column, const uint8_t *text, uint32_t row, uint32_t width)
{
	uint32_t bytes = packed_length(column->ends, row);

	return (Sequence){text + packed_start(column->ends, row), width == 1 ? bytes : bytes / 4,
	                  width};
}

static void
begin(GpuJob *job, AlignPlan *plan)
{
	const SearchProgram *program = (const SearchProgram *) job->program.data;
	const PackedColumn *columns = job->columns;
	uint32_t count = columns[0].rows;
	GpuSearch *search = &plan->search;

	*search = (GpuSearch){
		.job = job,
		.scoring = &program->scoring,
		.seqs = gpu_upload_column(job, &columns[0]),
		.queries = gpu_upload_column(job, &columns[1]),
		.pairs = arena_allocate(&job->arena, count, sizeof(Pair)),
		.hits = memset(job->output, 0, count * sizeof(Hit)),
		.hard = arena_allocate(&job->arena, count, sizeof(uint32_t)),
	};
	for (uint32_t i = 0; i < count; i++)
		search->pairs[i] = (Pair){
			sequence_on_device(&columns[0], search->seqs.text, i, program->widths[i]),
			sequence_on_device(&columns[1], search->queries.text, smaller(i, columns[1].rows - 1),
		                       program->widths[i]),
		};
	job->output_size = count * sizeof(Hit);
	plan->rows = rows_begin(search, program->wants_ends);
}

static bool
step(GpuJob *job)
{
	AlignPlan *plan = job->state;

	if (job->steps == 0)
	{
		if (!is_valid(job))
			return gpu_reject(job, "malformed alignment request");
		begin(job, plan);
	}
	if (plan->tiles == NULL)
	{
		if (!rows_step(&plan->search, plan->rows))
			return false;
		if (plan->search.hard_count == 0)
			return true;
		plan->tiles = tiles_begin(&plan->search);
	}
	return tiles_step(&plan->search, plan->tiles);
}

const GpuFamily align_family = {"align", sizeof(AlignPlan), step, align_self_check};
