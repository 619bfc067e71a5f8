/* gpu_sw_score in its three shapes, and gpu_align_score. */
#include "compat.h"

#include "pipeline/call_site.h"
#include "align/sql/batch.h"
#include "align/sql/options.h"
#include "pipeline/array_shape.h"
#include "pipeline/table_shape.h"

PG_FUNCTION_INFO_V1(gpu_sw_score);
PG_FUNCTION_INFO_V1(gpu_sw_score_array);
PG_FUNCTION_INFO_V1(gpu_sw_score_table);
PG_FUNCTION_INFO_V1(gpu_align_score);

static void *
prepare_local(const NullableDatum *args, int count, Oid collation)
{
	return aligner_create(&sw_score_function, args);
}

static void *
prepare_mode(const NullableDatum *args, int count, Oid collation)
{
	return aligner_create(&mode_score_function, args);
}

static Datum
result(void *program, Batch *batch, int row)
{
	return Int32GetDatum(align_hit(program, batch, row).score);
}

/* A batch has enough rows to fill the CPU's lanes with like lengths, and every warp of a GPU. */
/* clang-format off */
#define SCORE_FUNCTION_MEMBERS \
	.yield = YIELD_NUMBER, \
	.single_cost = 200, \
	.batched_cost = 40, \
	.batch_bytes = {[DEVICE_CPU] = (size_t) 2 * 1024 * 1024, \
	                [DEVICE_GPU] = (size_t) 16 * 1024 * 1024}, \
	.result = result
/* clang-format on */

const BatchFunction sw_score_function = {
	.entry = gpu_sw_score,
	.prepare = prepare_local,
	ALIGN_FUNCTION_MEMBERS(false),
	SCORE_FUNCTION_MEMBERS,
};

const BatchFunction mode_score_function = {
	.entry = gpu_align_score,
	.prepare = prepare_mode,
	ALIGN_FUNCTION_MEMBERS(true),
	SCORE_FUNCTION_MEMBERS,
};

Datum
gpu_align_score(PG_FUNCTION_ARGS)
{
	return batch_function_call(&mode_score_function, fcinfo);
}

Datum
gpu_sw_score(PG_FUNCTION_ARGS)
{
	return batch_function_call(&sw_score_function, fcinfo);
}

static void
emit_score(ReturnSetInfo *set, int64 ordinal, Run *run, int row)
{
	tuplestore_putvalues(set->setResult, set->setDesc,
	                     (Datum[]){Int64GetDatum(ordinal), run_result(run, row, NULL)},
	                     (bool[]){false, false});
}

Datum
gpu_sw_score_array(PG_FUNCTION_ARGS)
{
	return array_shape_call(&sw_score_function, emit_score, fcinfo);
}

Datum
gpu_sw_score_table(PG_FUNCTION_ARGS)
{
	char *relation = table_shape_relation(fcinfo);

	/* After the source, the arguments line up with the function's. */
	InitMaterializedSRF(fcinfo, 0);
	if (call_gives_null(&sw_score_function, fcinfo->args + 1, 0, fcinfo->nargs - 1))
		return (Datum) 0;
	return table_shape_query(
		fcinfo,
		psprintf("SELECT t.*::%1$s, %2$s.gpu_sw_score(%3$s, $1, $2, $3, $4, $5, $6) FROM %1$s t",
	             relation, table_shape_schema(fcinfo), table_shape_column(fcinfo, 1)),
		2);
}
