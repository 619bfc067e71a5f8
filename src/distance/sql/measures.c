#include "compat.h"

#include <math.h>

#include "distance/gpu/request.h"
#include "distance/sql/measures.h"

static const BatchFunction *const whole_text_functions[] = {
	[MEASURE_LEVENSHTEIN] = &edit_distance_function,
	[MEASURE_OSA] = &osa_distance_function,
	[MEASURE_SIMILARITY] = &similarity_function,
	[MEASURE_FUZZYSTRMATCH] = &fuzzystrmatch_function,
};

bool
function_measure(const BatchFunction *function, Measure *measure)
{
	for (*measure = 0; *measure < lengthof(whole_text_functions); ++*measure)
		if (whole_text_functions[*measure] == function)
			return true;
	return false;
}

DistanceProgram *
distance_program(const BatchFunction *function, Measure measure, int32 max_distance)
{
	DistanceProgram *program = palloc(sizeof(DistanceProgram));

	*program =
		(DistanceProgram){{function, diff_comparison(UNIT_CHARACTER, NULL)}, measure, max_distance};
	return program;
}

int32
max_distance_option(const NullableDatum *args, int count)
{
	return count > SIDES ? diff_count_option(args[SIDES].value, "max_distance") : PG_INT32_MAX;
}

/* In words of the table. How far the band narrows it is not known beforehand. */
double
distance_work(void *program, const Batch *batch)
{
	size_t band = ((DistanceProgram *) program)->max_distance;
	bool has_band = !finds_part(((DistanceProgram *) program)->measure);
	double words = 0;

	for (int row = 0; row < batch->rows; row++)
	{
		size_t a = batch->texts[OLD][row].length;
		size_t b = batch->texts[NEW][row].length;
		size_t columns = has_band ? smaller(smaller(a, b), band) : b;
		size_t width = columns / WORD_COLUMNS + 1;

		words += (double) (((has_band ? larger(a, b) : a) + 1) * width);
	}
	return words;
}

/* No setting of ours may refuse another extension's call. */
static Pairs
pairs_of(DistanceProgram *program, const Batch *batch)
{
	Pairs pairs = diff_pairs(&program->diff.comparison, batch);

	if (program->measure == MEASURE_FUZZYSTRMATCH)
		program->diff.comparison.max_cells = INFINITY;
	return pairs;
}

void
distance_run_on_cpu(void *program, Batch *batch)
{
	DistanceProgram *distance = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = pairs_of(distance, batch);

	batch->numbers = palloc(batch->rows * sizeof(int32));
	distances_on_cpu(&pairs, distance->measure, distance->max_distance, batch->numbers, &arena);
}

bool
distance_load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	DistanceProgram *distance = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = pairs_of(distance, batch);

	input->program =
		distance_request(pairs.comparison, distance->measure, distance->max_distance, &arena);
	return true;
}

Datum
distance_result(void *program, Batch *batch, int row)
{
	if (batch->numbers[row] != NUMBER_UNSURE)
		return Int32GetDatum(batch->numbers[row]);

	Batch alone = diff_retry(program, batch, row);

	return distance_result(program, &alone, 0);
}

void
distance_init(void)
{
	batch_function_register(&edit_distance_function);
	batch_function_register(&osa_distance_function);
	batch_function_register(&similarity_function);
	batch_function_register(&fuzzy_match_function);
	batch_function_register(&fuzzy_find_function);
}
