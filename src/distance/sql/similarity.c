/* gpu_edit_similarity. distance/engine/limits.h tells how a number stands for a similarity. */
#include "compat.h"

#include <math.h>

#include "pipeline/call_site.h"
#include "pipeline/run.h"
#include "distance/engine/distances.h"
#include "distance/sql/measures.h"

PG_FUNCTION_INFO_V1(gpu_edit_similarity);

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	return distance_program(&similarity_function, MEASURE_SIMILARITY, PG_INT32_MAX);
}

/*
 * The fraction that was rounded is so close to the number that it is a convergent of the number's
 * continued fraction: the last whose denominator can be a length.
 */
static double
real_of_number(int32 number)
{
	uint32 dividend = SIMILARITY_UNITS;
	uint32 divisor = number;
	uint64 kept[2] = {1, 0}; /* the last two numerators */
	uint64 length[2] = {0, 1};

	while (divisor != 0)
	{
		uint32 term = dividend / divisor;
		uint32 rest = dividend % divisor;
		uint64 next_kept = kept[0] + term * kept[1];
		uint64 next_length = length[0] + term * length[1];

		if (next_length > MAX_SIMILARITY_LENGTH)
			break;
		kept[0] = kept[1];
		kept[1] = next_kept;
		length[0] = length[1];
		length[1] = next_length;
		dividend = divisor;
		divisor = rest;
	}
	return similarity_of((int32) (length[1] - kept[1]), (int32) length[1]);
}

/* To the server, NaN is greater than any number. */
static int32
number_of_real(double value)
{
	if (isnan(value) || value > 1)
		return SIMILARITY_UNITS + 1;
	return value < 0 ? -1 : (int32) (value * SIMILARITY_UNITS);
}

/* A pair that no number stands for has its distance found alone. */
static Datum
result(void *program, Batch *batch, int row)
{
	if (batch->numbers[row] != NUMBER_UNSURE)
		return Float8GetDatum(real_of_number(batch->numbers[row]));

	DistanceProgram plain = *(DistanceProgram *) program;
	Arena arena = arena_in(CurrentMemoryContext);

	plain.diff.function = &edit_distance_function;
	plain.measure = MEASURE_LEVENSHTEIN;

	Batch alone = run_alone(plain.diff.function, &plain, batch, row);
	int32 distance = DatumGetInt32(distance_result(&plain, &alone, 0));
	int32 a = characters_in(&plain.diff.comparison, batch->texts[OLD][row], &arena);
	int32 b = characters_in(&plain.diff.comparison, batch->texts[NEW][row], &arena);

	return Float8GetDatum(similarity_of(distance, Max(a, b)));
}

const BatchFunction similarity_function = {
	.entry = gpu_edit_similarity,
	DISTANCE_NUMBER_MEMBERS,
	.prepare = prepare,
	.real_of_number = real_of_number,
	.number_of_real = number_of_real,
	.result = result,
};

Datum
gpu_edit_similarity(PG_FUNCTION_ARGS)
{
	return batch_function_call(&similarity_function, fcinfo);
}
