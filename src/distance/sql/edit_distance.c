/* gpu_edit_distance and gpu_osa_distance. */
#include "compat.h"

#include "pipeline/call_site.h"
#include "distance/sql/measures.h"

PG_FUNCTION_INFO_V1(gpu_edit_distance);
PG_FUNCTION_INFO_V1(gpu_osa_distance);

static void *
prepare_levenshtein(const NullableDatum *args, int count, Oid collation)
{
	return distance_program(&edit_distance_function, MEASURE_LEVENSHTEIN,
	                        max_distance_option(args, count));
}

static void *
prepare_osa(const NullableDatum *args, int count, Oid collation)
{
	return distance_program(&osa_distance_function, MEASURE_OSA, max_distance_option(args, count));
}

const BatchFunction edit_distance_function = {
	.entry = gpu_edit_distance,
	DISTANCE_NUMBER_MEMBERS,
	.prepare = prepare_levenshtein,
	.result = distance_result,
};

const BatchFunction osa_distance_function = {
	.entry = gpu_osa_distance,
	DISTANCE_NUMBER_MEMBERS,
	.prepare = prepare_osa,
	.result = distance_result,
};

Datum
gpu_edit_distance(PG_FUNCTION_ARGS)
{
	return batch_function_call(&edit_distance_function, fcinfo);
}

Datum
gpu_osa_distance(PG_FUNCTION_ARGS)
{
	return batch_function_call(&osa_distance_function, fcinfo);
}
