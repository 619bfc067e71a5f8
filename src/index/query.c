#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "index/query.h"
#include "regex/sql/cache.h"
#include "regex/sql/operators.h"

PG_FUNCTION_INFO_V1(gpugrep_match_flagged);

static const PatternKind kinds[] = {
	[STRATEGY_REGEX] = PATTERN_REGEX,
	[STRATEGY_REGEX_ICASE] = PATTERN_REGEX_ICASE,
	[STRATEGY_LIKE] = PATTERN_LIKE,
	[STRATEGY_ILIKE] = PATTERN_ILIKE,
};

static bool
unpack_flagged(Datum array, text **pattern, text **flags)
{
	Datum *texts;
	bool *nulls;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls,
	                  &count);
	if (count != 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the array after ~@ must hold a pattern and its flags"));
	if (nulls[0] || nulls[1])
		return false;
	*pattern = DatumGetTextPP(texts[0]);
	*flags = DatumGetTextPP(texts[1]);
	return true;
}

/* An index condition must be an operator with two operands. */
Datum
gpugrep_match_flagged(PG_FUNCTION_ARGS)
{
	text *pattern;
	text *flags;

	if (!unpack_flagged(PG_GETARG_DATUM(1), &pattern, &flags))
		PG_RETURN_NULL();

	Regex *regex = regex_acquire(pattern, flags, PG_GET_COLLATION());
	Span value = span_of_text(PG_GETARG_TEXT_PP(0));
	Batch alone = {.rows = 1, .texts = {&value}};

	/* Our engines come first here too, since PCRE2 alone might reach its limit. */
	regex_match_function.run_on_cpu(regex, &alone);
	return regex_match_function.result(regex, &alone, 0);
}

bool
query_takes(Strategy strategy, text *pattern, Oid collation)
{
	RegexSource source;

	return pattern_as_regex(kinds[strategy], pattern, collation, &source);
}

typedef struct Condition
{
	const ScanKeyData *key;
	const BatchFunction *function;
	void *program;
	bool is_unsatisfiable;
} Condition;

static bool
is_empty_array(Datum array)
{
	return ARR_NDIM((ArrayType *) DatumGetPointer(array)) == 0;
}

static void
prepare_condition(void *argument)
{
	Condition *condition = argument;
	const ScanKeyData *key = condition->key;
	bool is_array = key->sk_flags & SK_SEARCHARRAY;
	NullableDatum args[3] = {[1] = {PointerGetDatum(PG_DETOAST_DATUM_COPY(key->sk_argument))}};
	text *pattern = NULL;
	text *flags = NULL;
	bool negated;

	if (key->sk_strategy == STRATEGY_FLAGGED)
	{
		condition->function = &regex_match_function;
		condition->is_unsatisfiable = !unpack_flagged(args[1].value, &pattern, &flags);
		args[1].value = PointerGetDatum(pattern);
		args[2].value = PointerGetDatum(flags);
	}
	else
	{
		condition->function = batch_operator_of(
			key->sk_func.fn_oid, is_array ? QUANTIFIER_ANY : QUANTIFIER_NONE, &negated);
		condition->is_unsatisfiable = is_array && is_empty_array(args[1].value);
	}
	if (condition->function != NULL && !condition->is_unsatisfiable)
		condition->program =
			condition->function->prepare(args, flags != NULL ? 3 : 2, key->sk_collation);
}

/* A bad pattern is left to the server: as in a table scan, it fails only if a row reaches it. */
QueryFit
query_add_steps(IndexSearch *search, const ScanKeyData *keys, int count)
{
	static const Sink true_rows = {SINK_ROWS, .bounds = {VERDICT_TRUE, VERDICT_TRUE}};
	QueryFit fit = QUERY_EXACT;

	for (int i = 0; i < count; i++)
	{
		Condition condition = {&keys[i], .is_unsatisfiable = keys[i].sk_flags & SK_ISNULL};

		if (!condition.is_unsatisfiable)
			regex_try(prepare_condition, &condition);
		if (condition.is_unsatisfiable)
			return QUERY_UNSATISFIABLE;
		if (condition.program != NULL)
			search_add_step(search, condition.function, condition.program, &true_rows);
		else
			fit = QUERY_INCOMPLETE;
	}
	return fit;
}
