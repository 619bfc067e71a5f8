/*
 * Functions for ~, LIKE and their kin under ANY and ALL. A negated operator takes the other
 * quantifier's function, since x !~ ALL (a) is NOT (x ~ ANY (a)).
 *
 * An array with a bad pattern is left to the server, which fails only if it gets that far.
 */
#include "compat.h"

#include "pipeline/chooser.h"
#include "regex/sql/operators.h"
#include "rules/gpu/request.h"
#include "rules/sql/which.h"

/* Compiling a LIKE pattern costs about as much as the server takes to try it on this many rows. */
#define LIKE_PATIENCE_ROWS 1000
#define USUAL_ROW_BYTES 128

/* So few are compiled at once for a device that was chosen by name. */
#define FEW_PATTERNS 32

typedef struct Quantified
{
	PatternKind kind;
	Quantifier quantifier;
	Oid collation;
	text **patterns;
	int count;
	int nulls;
	MemoryContext memory;

	int64 patience; /* rows to leave to the server before compiling */
	Rules *rules;   /* NULL until then */
} Quantified;

static bool
is_usable(const Quantified *call)
{
	return call->rules != NULL && call->rules->first_bad < 0;
}

static void
compile(Quantified *call)
{
	MemoryContext caller = MemoryContextSwitchTo(call->memory);
	RegexSource *sources = palloc0(call->count * sizeof(RegexSource));

	for (int i = 0; i < call->count; i++)
		if (call->patterns[i] != NULL)
			sources[i] = rule_source(call->kind, call->patterns[i], NULL, call->collation);
	call->rules = rules_acquire(sources, call->count, true);
	MemoryContextSwitchTo(caller);
}

static void *
prepare(PatternKind kind, Quantifier quantifier, const NullableDatum *args, Oid collation)
{
	ArrayType *array = DatumGetArrayTypeP(args[1].value);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	if (count == 0 || count > MAX_RULES)
		return NULL;

	Quantified *call = palloc(sizeof(Quantified));

	*call = (Quantified){kind, quantifier, collation, .memory = CurrentMemoryContext};
	call->patterns = texts_of_array(array, &call->count);
	for (int i = 0; i < count; i++)
		call->nulls += call->patterns[i] == NULL;
	if ((kind == PATTERN_LIKE || kind == PATTERN_ILIKE) &&
	    (gpugrep_device == DEVICE_AUTO || (gpugrep_device == DEVICE_CPU && count > FEW_PATTERNS)))
	{
		call->patience = LIKE_PATIENCE_ROWS;
		return call;
	}
	compile(call);
	return is_usable(call) ? call : NULL;
}

/* The verdict for a row that matches so many of the patterns. */
static Verdict
conclude(const Quantified *call, int matching)
{
	if (call->quantifier == QUANTIFIER_ANY && matching > 0)
		return VERDICT_TRUE;
	if (call->quantifier == QUANTIFIER_ALL && matching < call->count - call->nulls)
		return VERDICT_FALSE;
	if (call->nulls > 0)
		return VERDICT_NULL;
	return call->quantifier == QUANTIFIER_ANY ? VERDICT_FALSE : VERDICT_TRUE;
}

/* Turns the verdicts of the rules' function into the operator's. */
static void
conclude_all(const Quantified *call, Batch *batch)
{
	for (int row = 0; row < batch->rows; row++)
		if (batch->verdicts[row] != VERDICT_UNSURE)
			batch->verdicts[row] = conclude(call, matches_of_row(call->rules, batch, row).count);
}

static void
run_on_cpu(void *program, Batch *batch)
{
	Quantified *call = program;

	if (call->rules == NULL && (call->patience -= batch->rows) < 0)
		compile(call);
	if (!is_usable(call))
	{
		batch->results = NULL;
		batch->verdicts = memset(palloc(batch->rows), VERDICT_UNSURE, batch->rows);
		return;
	}
	regex_which_function.run_on_cpu(call->rules, batch);
	conclude_all(call, batch);
}

/* The batch may be a sample of a resident pass, whose size only its bytes tell. */
static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	Quantified *call = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (call->rules == NULL &&
	    (int64) larger(batch->rows, batch->bytes / USUAL_ROW_BYTES) > call->patience)
		compile(call);
	if (!is_usable(call))
		return false;

	int needed = call->quantifier == QUANTIFIER_ANY ? 1 : call->count - call->nulls;
	RulesQuestion question = {call->rules->ascii_only, .needed = needed,
	                          .if_enough = conclude(call, needed), .if_too_few = conclude(call, 0)};

	batch->results = NULL;
	rules_load(call->rules->set, question, batch->texts[0], batch->rows, input, &arena);
	return true;
}

static void
review(void *program, const SinkOutput *output)
{
	rules_review(((Quantified *) program)->rules->set, output);
}

/* Rechecks no more than it must. Only a regex can be rechecked by itself. */
static Verdict
settle(const Quantified *call, RowList matches, Span value)
{
	int matching = 0;
	int possible = matches.count;

	for (int i = 0; i < matches.count; i++)
		matching += !(matches.items[i] & ITEM_UNSURE);
	for (int i = 0; conclude(call, matching) != conclude(call, possible); i++)
	{
		if (!(matches.items[i] & ITEM_UNSURE))
			continue;
		if (call->rules->ascii_only)
			return VERDICT_UNSURE;
		if (regex_recheck(&call->rules->sources[matches.items[i] & ~ITEM_UNSURE], value))
			matching++;
		else
			possible--;
	}
	return conclude(call, matching);
}

static Datum
result(void *program, Batch *batch, int row)
{
	const Quantified *call = program;
	Batch alone = {.rows = 1, .texts = {&batch->texts[0][row]}};

	if (batch->verdicts[row] != VERDICT_UNSURE || !is_usable(call))
		return Int32GetDatum(batch->verdicts[row]);

	/* The GPU does not say which rules it was unsure of. */
	if (batch->results == NULL)
	{
		regex_which_function.run_on_cpu(call->rules, &alone);
		batch = &alone;
		row = 0;
	}
	return Int32GetDatum(
		settle(call, matches_of_row(call->rules, batch, row), batch->texts[0][row]));
}

/* prepare() is not told which function it serves, so each has its own. */
#define PREPARE(name, kind, quantifier)                                                            \
	static void *name(const NullableDatum *args, int count, Oid collation)                         \
	{                                                                                              \
		return prepare(kind, quantifier, args, collation);                                         \
	}

PREPARE(any_regex, PATTERN_REGEX, QUANTIFIER_ANY)
PREPARE(all_regex, PATTERN_REGEX, QUANTIFIER_ALL)
PREPARE(any_regex_icase, PATTERN_REGEX_ICASE, QUANTIFIER_ANY)
PREPARE(all_regex_icase, PATTERN_REGEX_ICASE, QUANTIFIER_ALL)
PREPARE(any_like, PATTERN_LIKE, QUANTIFIER_ANY)
PREPARE(all_like, PATTERN_LIKE, QUANTIFIER_ALL)
PREPARE(any_ilike, PATTERN_ILIKE, QUANTIFIER_ANY)
PREPARE(all_ilike, PATTERN_ILIKE, QUANTIFIER_ALL)

static const BatchFunction *
complete(BatchFunction *function)
{
	*function = (BatchFunction){
		.is_operator = true,
		.family = FAMILY_RULES,
		.yield = YIELD_VERDICT,
		.text_count = 1,
		.single_cost = regex_which_function.single_cost,
		.batched_cost = regex_which_function.batched_cost,
		.prepare = function->prepare,
		.run_on_cpu = run_on_cpu,
		.load_for_gpu = load_for_gpu,
		.wants_sample = regex_which_function.wants_sample,
		.review = review,
		.result = result,
	};
	memcpy(function->batch_bytes, regex_which_function.batch_bytes, sizeof(function->batch_bytes));
	return function;
}

static void
register_quantifiers(Oid function, PatternKind kind, bool negated)
{
	static struct
	{
		BatchFunction any;
		BatchFunction all;
	} functions[] = {
		[PATTERN_REGEX] = {{.prepare = any_regex}, {.prepare = all_regex}},
		[PATTERN_REGEX_ICASE] = {{.prepare = any_regex_icase}, {.prepare = all_regex_icase}},
		[PATTERN_LIKE] = {{.prepare = any_like}, {.prepare = all_like}},
		[PATTERN_ILIKE] = {{.prepare = any_ilike}, {.prepare = all_ilike}},
	};

	batch_operator_register(function, negated ? QUANTIFIER_ALL : QUANTIFIER_ANY,
	                        complete(&functions[kind].any), negated);
	batch_operator_register(function, negated ? QUANTIFIER_ANY : QUANTIFIER_ALL,
	                        complete(&functions[kind].all), negated);
}

void
rules_init(void)
{
	batch_function_register(&regex_which_function);
	for (const PatternOperator *each = pattern_operators; OidIsValid(each->funcid); each++)
		register_quantifiers(each->funcid, each->kind, each->negated);
}
