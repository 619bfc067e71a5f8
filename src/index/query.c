#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pipeline/run.h"
#include "regex/sql/pattern.h"
#include "index/query.h"

PG_FUNCTION_INFO_V1(gpugrep_match_flagged);

static const PatternKind kinds[] = {
	[STRATEGY_REGEX] = PATTERN_REGEX,
	[STRATEGY_REGEX_ICASE] = PATTERN_REGEX_ICASE,
	[STRATEGY_LIKE] = PATTERN_LIKE,
	[STRATEGY_ILIKE] = PATTERN_ILIKE,
};

static int
unpack_texts(Datum array, Datum **texts, bool **nulls)
{
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, texts, nulls,
	                  &count);
	return count;
}

static bool
unpack_flagged(Datum array, text **pattern, text **flags)
{
	Datum *texts;
	bool *nulls;

	if (unpack_texts(array, &texts, &nulls) != 2)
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

	RegexSource source = {pattern, regex_parse_flags(flags), PG_GET_COLLATION()};

	PG_RETURN_BOOL(regex_recheck(&source, span_of_text(PG_GETARG_TEXT_PP(0))));
}

bool
query_takes(Strategy strategy, text *pattern, Oid collation)
{
	RegexSource source;

	return pattern_as_regex(kinds[strategy], pattern, collation, &source);
}

/* Adds a pattern's regex to the list, unless it is NULL. Returns false if it has none. */
static bool
compile_pattern(const ScanKeyData *key, Datum argument, List **regexes)
{
	RegexSource source;
	text *pattern;
	text *flags;

	if (key->sk_strategy != STRATEGY_FLAGGED)
	{
		if (!pattern_as_regex(kinds[key->sk_strategy], DatumGetTextPP(argument), key->sk_collation,
		                      &source))
			return false;
		*regexes = lappend(*regexes, regex_acquire_source(&source));
	}
	else if (unpack_flagged(argument, &pattern, &flags))
		*regexes = lappend(*regexes, regex_acquire(pattern, flags, key->sk_collation));
	return true;
}

typedef struct Compilation
{
	IndexQuery *query;
	const ScanKeyData *key;
} Compilation;

static void
compile_key(void *compilation)
{
	IndexQuery *query = ((Compilation *) compilation)->query;
	const ScanKeyData *key = ((Compilation *) compilation)->key;
	Datum *patterns = unconstify(Datum *, &key->sk_argument);
	bool *nulls = &(bool){key->sk_flags & SK_ISNULL};
	List *regexes = NIL;
	int count = 1;

	if ((key->sk_flags & SK_SEARCHARRAY) && !nulls[0])
		count = unpack_texts(key->sk_argument, &patterns, &nulls);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!nulls[i] && !compile_pattern(key, patterns[i], &regexes))
		{
			query->incomplete = true;
			return;
		}
	}
	query->unsatisfiable |= regexes == NIL;
	query->conditions = lappend(query->conditions, regexes);
}

BatchFunction
query_function(bool for_call)
{
	bool negated;
	BatchFunction function = *batch_operator_of(F_TEXTREGEXEQ, QUANTIFIER_NONE, &negated);

	function.is_operator = !for_call;
	return function;
}

/* A bad pattern is left to the server: as in a table scan, it fails only if a row reaches it. */
IndexQuery
query_compile(const ScanKeyData *keys, int count)
{
	IndexQuery query = {0};
	bool has_call = false;

	for (int i = 0; i < count; i++)
	{
		has_call |= keys[i].sk_strategy == STRATEGY_FLAGGED;
		if (regex_try(compile_key, &(Compilation){&query, &keys[i]}) != NULL)
			query.incomplete = true;
	}
	query.function = query_function(has_call);
	return query;
}

static uint8 *
run_regex(const BatchFunction *function, Regex *regex, const Rows *rows, Device device)
{
	Run run = {
		function, regex, {rows->count, {rows->texts}, .bytes = rows->bytes}, CurrentMemoryContext};

	if (device == DEVICE_UNCOUNTED)
		run.function->run_on_cpu(regex, &run.batch);
	else
	{
		run_start(&run, device);
		run_finish(&run);
		for (int row = 0; (!regex->exact || regex->source.ascii_only) && row < rows->count; row++)
			if (run.batch.verdicts[row] == VERDICT_UNSURE)
				run_count_recheck(&run);
	}
	return run.batch.verdicts;
}

/* Three-valued OR, with `decisive` true, or AND. The result takes the place of `second`. */
static uint8 *
combine(const uint8 *first, uint8 *second, int count, Verdict decisive)
{
	for (int row = 0; first != NULL && row < count; row++)
		if (first[row] == decisive || (first[row] == VERDICT_UNSURE && second[row] != decisive))
			second[row] = first[row];
	return second;
}

/* Each regex works in memory of its own, since an array can have thousands. */
static uint8 *
run_condition(const BatchFunction *function, const List *regexes, const Rows *rows, Device device)
{
	if (list_length(regexes) == 1)
		return run_regex(function, linitial(regexes), rows, device);

	uint8 *any = palloc0(rows->count);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep alternative", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach (cell, regexes)
	{
		combine(run_regex(function, lfirst(cell), rows, device), any, rows->count, VERDICT_TRUE);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return any;
}

const uint8 *
query_judge(const IndexQuery *query, const Rows *rows, Device device)
{
	uint8 *all = NULL;
	ListCell *cell;

	foreach (cell, query->conditions)
		all = combine(all, run_condition(&query->function, lfirst(cell), rows, device), rows->count,
		              VERDICT_FALSE);
	if (query->incomplete || all == NULL)
		all = combine(all, memset(palloc(rows->count), VERDICT_UNSURE, rows->count), rows->count,
		              VERDICT_FALSE);
	for (int row = 0; rows->has_broken && row < rows->count; row++)
		if (rows->entries[row].recheck)
			all[row] = VERDICT_UNSURE;
	return all;
}
