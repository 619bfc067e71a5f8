/* gpu_diff_stats. It needs only the script's length, so no script is made. */
#include "compat.h"

#include "access/htup_details.h"

#include "pipeline/call_site.h"
#include "diff/sql/batch.h"
#include "pipeline/row_type.h"

PG_FUNCTION_INFO_V1(gpu_diff_stats);

typedef struct StatsProgram
{
	DiffProgram diff;
	TupleDesc counts;
} StatsProgram;

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	StatsProgram *program = palloc0(sizeof(StatsProgram));
	Unit unit = diff_unit(DatumGetTextPP(args[2].value));

	program->diff.function = &diff_stats_function;
	program->diff.comparison = diff_comparison(unit, DatumGetTextPP(args[3].value));
	program->counts = extension_row_type("gpu_diff_counts", 2);
	return program;
}

static Datum
result(void *program, Batch *batch, int row)
{
	const Edits *edits = diff_edits(program, batch, row);
	Datum counts[] = {Int32GetDatum(edits->added), Int32GetDatum(edits->distance - edits->added)};

	return HeapTupleGetDatum(
		heap_form_tuple(((StatsProgram *) program)->counts, counts, (bool[]){false, false}));
}

const BatchFunction diff_stats_function = {
	.entry = gpu_diff_stats,
	DIFF_FUNCTION_MEMBERS,
	.single_cost = 100,
	.batched_cost = 50,
	.prepare = prepare,
	.result = result,
};

Datum
gpu_diff_stats(PG_FUNCTION_ARGS)
{
	return batch_function_call(&diff_stats_function, fcinfo);
}
