/* gpu_regex_which and its function. */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pipeline/call_site.h"
#include "rules/sql/which.h"
#include "rules/gpu/request.h"

#define SPLITTING_HINT "Split the patterns over several calls."

PG_FUNCTION_INFO_V1(gpu_regex_which);

/* If a batch's matches are too many to hold at once, later rows are searched as they are due. */
typedef struct Results
{
	MemoryContext memory; /* of the batch */
	MemoryContext later;  /* or NULL */
	int first_row;
	Matches matches;
} Results;

typedef struct Patterns
{
	text **texts;
	int flags;
	Oid collation;
} Patterns;

text **
texts_of_array(ArrayType *array, int *count)
{
	Datum *elements;
	bool *nulls;

	deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT, &elements, &nulls,
	                  count);

	text **texts = palloc(*count * sizeof(text *));

	for (int i = 0; i < *count; i++)
		texts[i] = nulls[i] ? NULL : (text *) DatumGetPointer(elements[i]);
	pfree(elements);
	pfree(nulls);
	return texts;
}

static void
report_declined(const Rules *rules)
{
	const RegexSource *source = &rules->sources[rules->first_declined];

	/* The server's compiler words what is wrong with a collation. */
	if (rules->error_code == ERRCODE_FEATURE_NOT_SUPPORTED)
		recheck_create(source, CurrentMemoryContext);

	const char *hint = rules->error_code == ERRCODE_PROGRAM_LIMIT_EXCEEDED ? SPLITTING_HINT
	                   : regex_suits_pcre(source)
	                       ? PCRE_HINT
	                       : "gpu_regex_explain() finds every bad pattern of a table in one query.";

	ereport(ERROR, errcode(rules->error_code),
	        errmsg("%s: %s", describe_rule(rules->first_declined, source->pattern), rules->error),
	        errhint("%s", hint));
}

static RegexSource
make_source(void *context, int rule)
{
	const Patterns *patterns = context;

	return (RegexSource){patterns->texts[rule], patterns->flags, patterns->collation};
}

static void *
prepare(const NullableDatum *args, int argument_count, Oid collation)
{
	ArrayType *array = DatumGetArrayTypeP(args[1].value);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the array must have one dimension, not %d", ARR_NDIM(array)));
	if (count > MAX_RULES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%d patterns are more than the limit of %d", count, MAX_RULES),
		        errhint(SPLITTING_HINT));

	int flags = regex_parse_gpu_flags(DatumGetTextPP(args[2].value));
	Patterns patterns = {texts_of_array(array, &count), flags, collation};
	Rules *rules =
		rules_acquire(&(RuleList){PATTERN_REGEX, collation, count, make_source, &patterns, true});

	if (rules->first_declined >= 0)
		report_declined(rules);
	pfree(patterns.texts);
	return rules;
}

void
batch_set_matches(Batch *batch, Matches matches)
{
	Results *results = palloc(sizeof(Results));

	*results = (Results){CurrentMemoryContext, .matches = matches};
	batch->results = results;
	batch->verdicts = memset(palloc(batch->rows), VERDICT_UNSURE, batch->rows);
	for (size_t row = 0; row < matches.rows; row++)
	{
		uint32 all = 0;

		for (uint32 i = matches.starts[row]; i < matches.starts[row + 1]; i++)
			all |= matches.rules[i];
		if (!(all & ITEM_UNSURE))
			batch->verdicts[row] = matches.starts[row + 1] > matches.starts[row];
	}
}

static void
run_on_cpu(void *program, Batch *batch)
{
	Rules *rules = program;
	Arena arena = arena_in(CurrentMemoryContext);

	batch_set_matches(batch, rule_set_search(rules->set, batch->texts[0], batch->rows, &arena));
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	Rules *rules = program;
	Arena arena = arena_in(CurrentMemoryContext);
	RulesQuestion question = {.wants_list = true};

	return rules->count > 0 &&
	       rules_load(rules->set, question, batch->texts[0], batch->rows, input, &arena);
}

static void
unload_from_gpu(void *program, Batch *batch, Span output)
{
	Rules *rules = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Matches matches;

	if (!rules_unload(rules->set, batch->texts[0], batch->rows, output, &matches, &arena))
		elog(ERROR, "the GPU's matches for a rule set make no sense");
	batch_set_matches(batch, matches);
}

/* The keys are chosen by what is rare in the text. */
static bool
wants_sample(void *program)
{
	return true;
}

static bool
may_match(void *program, Summary *summary)
{
	return rules_may_match(program, 0, false, summary);
}

static void
review(void *program, const SinkOutput *output)
{
	rules_review(((Rules *) program)->set, output);
}

static void
search_from(Rules *rules, const Batch *batch, int row, Results *results)
{
	if (results->later == NULL)
		results->later =
			AllocSetContextCreate(results->memory, "gpugrep matches", ALLOCSET_DEFAULT_SIZES);
	results->matches.rows = 0;
	MemoryContextReset(results->later);

	Arena arena = arena_in(results->later);

	results->first_row = row;
	results->matches =
		rule_set_search(rules->set, batch->texts[0] + row, batch->rows - row, &arena);
}

RowList
matches_of_row(void *program, Batch *batch, int row)
{
	Rules *rules = program;
	Results *results = batch->results;
	const Matches *matches = &results->matches;

	if ((size_t) (row - results->first_row) >= matches->rows)
		search_from(rules, batch, row, results);

	const uint32 *start = &matches->starts[row - results->first_row];

	return (RowList){matches->rules + start[0], (int) (start[1] - start[0])};
}

/* The array is filled in place: construct_array() would cost as much as the search. */
static inline Datum
array_of(Rules *rules, RowList matches, Span value)
{
	ArrayType *array = palloc(ARR_OVERHEAD_NONULLS(1) + matches.count * sizeof(int32));
	int32 *positions = (int32 *) ((char *) array + ARR_OVERHEAD_NONULLS(1));
	int count = 0;

	for (int i = 0; i < matches.count; i++)
	{
		uint32 rule = matches.items[i] & ~ITEM_UNSURE;

		if (rule == matches.items[i] || rules_recheck(rules, (int) rule, value))
			positions[count++] = (int32) rule + 1;
	}
	*array = (ArrayType){.ndim = count > 0, .elemtype = INT4OID};
	SET_VARSIZE(array,
	            count > 0 ? ARR_OVERHEAD_NONULLS(1) + count * sizeof(int32) : sizeof(ArrayType));
	ARR_DIMS(array)[0] = count;
	ARR_DIMS(array)[1] = 1; /* the lower bound */
	return PointerGetDatum(array);
}

static Datum
result(void *program, Batch *batch, int row)
{
	return array_of(program, matches_of_row(program, batch, row), batch->texts[0][row]);
}

static Datum
result_of_list(void *program, RowList list)
{
	return array_of(program, list, (Span){0});
}

const BatchFunction regex_which_function = {
	.entry = gpu_regex_which,
	.family = FAMILY_RULES,
	.yield = YIELD_LIST,
	.text_count = 1,
	.single_cost = 20,
	.batched_cost = 8,
	.batch_bytes = {[DEVICE_CPU] = (size_t) 96 * 1024, [DEVICE_GPU] = (size_t) 4 * 1024 * 1024},
	.prepare = prepare,
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.unload_from_gpu = unload_from_gpu,
	.wants_sample = wants_sample,
	.may_match = may_match,
	.review = review,
	.list_of_row = matches_of_row,
	.result_of_list = result_of_list,
	.result = result,
};

Datum
gpu_regex_which(PG_FUNCTION_ARGS)
{
	return batch_function_call(&regex_which_function, fcinfo);
}
