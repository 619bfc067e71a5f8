/* gpu_regex_match: its function and its three shapes. */
#include "compat.h"

#include "utils/builtins.h"

#include "pipeline/call_site.h"
#include "pipeline/array_shape.h"
#include "regex/sql/operators.h"
#include "pipeline/table_shape.h"
#include "regex/gpu/request.h"
#include "regex/sql/cache.h"
#include "rules/sql/words.h"

PG_FUNCTION_INFO_V1(gpu_regex_match);
PG_FUNCTION_INFO_V1(gpu_regex_match_array);
PG_FUNCTION_INFO_V1(gpu_regex_match_table);

StaticAssertDecl(MATCHED_NON_ASCII == VERDICT_UNSURE, "the matcher must give verdicts");

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	return regex_acquire(DatumGetTextPP(args[1].value), DatumGetTextPP(args[2].value), collation);
}

static void
run_on_cpu(void *program, Batch *batch)
{
	const Regex *regex = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (regex->words != NULL)
	{
		words_run_on_cpu(regex->words, batch);
		return;
	}
	batch->verdicts = palloc(batch->rows);
	if (regex->matcher != NULL)
		matcher_search(regex->matcher, batch->texts[0], batch->rows, batch->verdicts, &arena);
	if (!regex->exact)
		for (int row = 0; row < batch->rows; row++)
			if (regex->matcher == NULL || batch->verdicts[row] == VERDICT_TRUE)
				batch->verdicts[row] = VERDICT_UNSURE;
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	const Regex *regex = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (regex->words != NULL)
		return words_load_for_gpu(regex->words, batch, input);
	if (regex->matcher == NULL || regex->matcher->machine == NULL)
		return false;
	input->program =
		regex_program(regex->matcher, regex->exact, batch->texts[0], batch->rows, &arena);
	return true;
}

static bool
wants_sample(void *program)
{
	const Matcher *matcher = ((const Regex *) program)->matcher;

	return matcher != NULL && matcher->recoder != NULL;
}

static bool
may_match(void *program, Summary *summary)
{
	Regex *regex = program;

	if (regex->words != NULL)
		return words_may_match(regex->words, summary);
	return regex_may_match(&regex->source, &regex->needles, regex->memory, summary);
}

static void
review(void *program, const SinkOutput *output)
{
	const Regex *regex = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (regex->words != NULL)
		words_review(regex->words, output);
	else
		regex_review(regex->matcher, output->note, &arena);
}

static Datum
result(void *program, Batch *batch, int row)
{
	if (batch->verdicts[row] == VERDICT_UNSURE)
		batch->verdicts[row] = regex_confirms(program, batch->texts[0][row]);
	return BoolGetDatum(batch->verdicts[row] == VERDICT_TRUE);
}

const BatchFunction regex_match_function = {
	.entry = gpu_regex_match,
	.family = FAMILY_REGEX,
	.yield = YIELD_VERDICT,
	.text_count = 1,
	.single_cost = 3,
	.batched_cost = 0.5,

	/* The CPU's rows stay in its cache. The GPU's take far longer to read than to send. */
	.batch_bytes = {[DEVICE_CPU] = (size_t) 96 * 1024, [DEVICE_GPU] = (size_t) 8 * 1024 * 1024},
	.prepare = prepare,
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.wants_sample = wants_sample,
	.may_match = may_match,
	.review = review,
	.result = result,
	.support = regex_match_support,
};

Datum
gpu_regex_match(PG_FUNCTION_ARGS)
{
	return batch_function_call(&regex_match_function, fcinfo);
}

static void
emit_if_matching(ReturnSetInfo *set, int64 ordinal, Run *run, int row)
{
	if (!DatumGetBool(run_result(run, row, NULL)))
		return;

	Span value = run->batch.texts[0][row];
	text *copy = cstring_to_text_with_len((const char *) value.data, (int) value.length);

	tuplestore_putvalues(set->setResult, set->setDesc,
	                     (Datum[]){Int64GetDatum(ordinal), PointerGetDatum(copy)},
	                     (bool[]){false, false});
}

Datum
gpu_regex_match_array(PG_FUNCTION_ARGS)
{
	return array_shape_call(&regex_match_function, emit_if_matching, fcinfo);
}

Datum
gpu_regex_match_table(PG_FUNCTION_ARGS)
{
	char *relation = table_shape_relation(fcinfo);

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(1))
		return (Datum) 0;
	return table_shape_query(fcinfo,
	                         psprintf("SELECT t.* FROM %s t WHERE %s.gpu_regex_match(%s, $1, $2)",
	                                  relation, table_shape_schema(fcinfo),
	                                  table_shape_column(fcinfo, 1)),
	                         2);
}
