/* gpu_fuzzy_match and gpu_fuzzy_find. */
#include "compat.h"

#include "access/htup_details.h"

#include "pipeline/answers.h"
#include "pipeline/call_site.h"
#include "pipeline/row_type.h"
#include "pipeline/run.h"
#include "distance/engine/parts.h"
#include "distance/sql/measures.h"

PG_FUNCTION_INFO_V1(gpu_fuzzy_match);
PG_FUNCTION_INFO_V1(gpu_fuzzy_find);

enum
{
	HIT_DISTANCE,
	HIT_START,
	HIT_END,
	HIT_COLUMNS
};

typedef struct FindProgram
{
	DistanceProgram distance;
	TupleDesc hit;
} FindProgram;

static const BatchFunction fuzzy_distance_function;

/* For a row that its batch is unsure of: a finished batch of that row alone, or the error. */
static Batch
retry(DistanceProgram *program, const Batch *batch, int row)
{
	if (batch->is_reached)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("the text and the needle are too long for gpugrep.max_cells"),
		        errdetail("The product of their lengths is more than %g.", gpugrep_max_cells),
		        errhint("Raise gpugrep.max_cells, or search for a shorter needle."));
	return run_alone(program->diff.function, program, batch, row);
}

static void *
prepare_match(const NullableDatum *args, int count, Oid collation)
{
	return distance_program(&fuzzy_match_function, MEASURE_PART_MATCH,
	                        max_distance_option(args, count));
}

static void
match_on_cpu(void *program, Batch *batch)
{
	uint8 *verdicts = palloc(batch->rows);

	distance_run_on_cpu(program, batch);
	for (int row = 0; row < batch->rows; row++)
		verdicts[row] = batch->numbers[row] == NUMBER_UNSURE ? VERDICT_UNSURE : batch->numbers[row];
	batch->verdicts = verdicts;
}

static Datum
match_result(void *program, Batch *batch, int row)
{
	if (batch->verdicts[row] != VERDICT_UNSURE)
		return BoolGetDatum(batch->verdicts[row] == VERDICT_TRUE);

	Batch alone = retry(program, batch, row);

	return match_result(program, &alone, 0);
}

const BatchFunction fuzzy_match_function = {
	.entry = gpu_fuzzy_match,
	DISTANCE_FUNCTION_MEMBERS,
	.yield = YIELD_VERDICT,
	.prepare = prepare_match,
	.run_on_cpu = match_on_cpu,
	.load_for_gpu = distance_load_for_gpu,
	.result = match_result,
};

static void *
prepare_distance(const NullableDatum *args, int count, Oid collation)
{
	return distance_program(&fuzzy_distance_function, MEASURE_PART_DISTANCE, PG_INT32_MAX);
}

static Datum
number_result(void *program, Batch *batch, int row)
{
	if (batch->numbers[row] != NUMBER_UNSURE)
		return Int32GetDatum(batch->numbers[row]);

	Batch alone = retry(program, batch, row);

	return number_result(program, &alone, 0);
}

/* (gpu_fuzzy_find(...)).distance */
static const BatchFunction fuzzy_distance_function = {
	DISTANCE_NUMBER_MEMBERS,
	.prepare = prepare_distance,
	.result = number_result,
};

/* A batch finds only where each hit ends. The rest is quickly found for a row that is asked for. */
static void *
prepare_find(const NullableDatum *args, int count, Oid collation)
{
	FindProgram *program = palloc(sizeof(FindProgram));

	program->distance = *distance_program(&fuzzy_find_function, MEASURE_PART_END, PG_INT32_MAX);
	program->hit = extension_row_type("gpu_fuzzy_hit", HIT_COLUMNS);
	return program;
}

static bool
load_find(void *program, Batch *batch, JobInput *input)
{
	input->sink = sink_of_all_rows();
	input->output_capacity = sink_output_size(batch->rows);
	return distance_load_for_gpu(program, batch, input);
}

static void
unload_find(void *program, Batch *batch, Span output)
{
	const BatchFunction *numbers = &fuzzy_distance_function;

	answers_scatter(numbers, answers_check(numbers, output, batch->rows), batch);
	for (int row = 0; row < batch->rows; row++)
		if (batch->numbers[row] == NUMBER_SKIPPED)
		{
			Batch skipped = batch_subset(numbers, batch, &row, 1);

			distance_run_on_cpu(program, &skipped);
			batch->numbers[row] = skipped.numbers[0];
		}
}

static Datum
find_result(void *program, Batch *batch, int row)
{
	const FindProgram *find = program;
	Arena arena = arena_in(CurrentMemoryContext);
	int32 end = DatumGetInt32(number_result(program, batch, row));
	PartStart part = part_ending_at(&find->distance.diff.comparison, batch->texts[OLD][row],
	                                batch->texts[NEW][row], end, &arena);
	Datum values[HIT_COLUMNS] = {Int32GetDatum(part.distance), Int32GetDatum(part.start),
	                             Int32GetDatum(end)};
	bool nulls[HIT_COLUMNS] = {[HIT_START] = end == 0, [HIT_END] = end == 0};

	return HeapTupleGetDatum(heap_form_tuple(find->hit, values, nulls));
}

const BatchFunction fuzzy_find_function = {
	.entry = gpu_fuzzy_find,
	DISTANCE_FUNCTION_MEMBERS,
	.first_field = &fuzzy_distance_function,
	.prepare = prepare_find,
	.run_on_cpu = distance_run_on_cpu,
	.load_for_gpu = load_find,
	.unload_from_gpu = unload_find,
	.result = find_result,
};

Datum
gpu_fuzzy_match(PG_FUNCTION_ARGS)
{
	return batch_function_call(&fuzzy_match_function, fcinfo);
}

Datum
gpu_fuzzy_find(PG_FUNCTION_ARGS)
{
	return batch_function_call(&fuzzy_find_function, fcinfo);
}
