/* gpu_edit_distance. */
#include "compat.h"

#include "pipeline/call_site.h"
#include "diff/sql/batch.h"
#include "distance/gpu/request.h"

PG_FUNCTION_INFO_V1(gpu_edit_distance);

static const BatchFunction edit_distance_function;

typedef struct DistanceProgram
{
	DiffProgram diff;
	int32 max_distance;
} DistanceProgram;

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	DistanceProgram *program = palloc(sizeof(DistanceProgram));

	program->diff = (DiffProgram){&edit_distance_function, diff_comparison(UNIT_CHARACTER, NULL)};
	program->max_distance =
		count > SIDES ? diff_count_option(args[2].value, "max_distance") : PG_INT32_MAX;
	return program;
}

/* In words of the table. How far the band narrows it is not known beforehand. */
static double
work(void *program, const Batch *batch)
{
	size_t band = ((DistanceProgram *) program)->max_distance;
	double words = 0;

	for (int row = 0; row < batch->rows; row++)
	{
		size_t a = batch->texts[OLD][row].length;
		size_t b = batch->texts[NEW][row].length;
		size_t width = smaller(smaller(a, b), band) / WORD_COLUMNS + 1;

		words += (double) ((larger(a, b) + 1) * width);
	}
	return words;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	DistanceProgram *distance = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = diff_pairs(&distance->diff.comparison, batch);

	batch->numbers = palloc(batch->rows * sizeof(int32));
	distances_on_cpu(&pairs, distance->max_distance, batch->numbers, &arena);
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	DistanceProgram *distance = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = diff_pairs(&distance->diff.comparison, batch);

	input->program = distance_request(pairs.comparison, distance->max_distance, &arena);
	return true;
}

static Datum
result(void *program, Batch *batch, int row)
{
	int32 distance = batch->numbers[row];

	if (distance != NUMBER_UNSURE)
		return Int32GetDatum(distance);

	Batch alone = diff_retry(program, batch, row);

	return result(program, &alone, 0);
}

static const BatchFunction edit_distance_function = {
	.entry = gpu_edit_distance,
	.family = FAMILY_DISTANCE,
	.yield = YIELD_NUMBER,
	.text_count = SIDES,
	.single_cost = 20,
	.batched_cost = 5,
	.batch_bytes = {[DEVICE_CPU] = DIFF_CPU_BATCH_BYTES, [DEVICE_GPU] = DIFF_GPU_BATCH_BYTES},
	.prepare = prepare,
	.work = work,
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.result = result,
};

Datum
gpu_edit_distance(PG_FUNCTION_ARGS)
{
	return batch_function_call(&edit_distance_function, fcinfo);
}

void
distance_init(void)
{
	batch_function_register(&edit_distance_function);
}
