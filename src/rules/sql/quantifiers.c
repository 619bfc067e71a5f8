/*
 * Functions for ~, LIKE and their kin under ANY and ALL. A negated operator takes the other
 * quantifier's function, since x !~ ALL (a) is NOT (x ~ ANY (a)).
 *
 * A row that reaches a rung with a bad pattern is put to the server's operator, one pattern after
 * another, so that it fails only if it gets that far.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "pipeline/chooser.h"
#include "regex/sql/operators.h"
#include "rules/gpu/request.h"
#include "rules/sql/ladder.h"

#define USUAL_ROW_BYTES 128

/* Of a batch for the GPU, the CPU tries this many to see which rung they need. */
#define SAMPLE_ROWS 16

/* In place of the rule that decides a row. */
#define NO_RULE INT_MAX
#define UNKNOWN_RULE (-1)

typedef struct Quantified
{
	PatternKind kind;
	Quantifier quantifier;
	Oid collation;
	text **patterns;
	int count;
	int nulls;

	int64 patience; /* rows to leave to the server before compiling, or negative */
	Ladder *ladder;
	Rules *last_sent;
} Quantified;

static RegexSource
make_source(void *context, int rule)
{
	const Quantified *call = context;

	return rule_source(call->kind, call->patterns[rule], call->collation);
}

static bool
is_usable(const Quantified *call, int rung)
{
	return call->patience < 0 && ladder_rules(call->ladder, rung)->first_declined < 0;
}

static void *
prepare(PatternKind kind, Quantifier quantifier, const NullableDatum *args, Oid collation)
{
	ArrayType *array = DatumGetArrayTypeP(args[1].value);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	if (count == 0 || count > MAX_RULES)
		return NULL;

	Quantified *call = palloc(sizeof(Quantified));

	*call = (Quantified){kind, quantifier, collation,
	                     .ladder = ladder_create(
							 (RuleList){kind, collation, count, make_source, call, true}, false)};
	call->patterns = texts_of_array(array, &call->count);
	for (int i = 0; i < count; i++)
		call->nulls += call->patterns[i] == NULL;
	if (call->nulls == count)
		return NULL; /* the server answers without reading the text */
	call->patience = gpugrep_device == DEVICE_AUTO ? rows_worth_compiling(kind, count) : 0;
	call->patience -= call->patience == 0;
	return call;
}

/* A rule that surely matches under ANY, or surely does not under ALL. */
static inline int
sure_decider(const Quantified *call, const Rules *rules, RowList matches)
{
	bool is_unsure = false;
	int next = 0;

	if (call->quantifier == QUANTIFIER_ANY)
	{
		for (; next < matches.count; next++)
			if (!(matches.items[next] & ITEM_UNSURE))
				return (int) matches.items[next];
		return matches.count > 0 ? UNKNOWN_RULE : NO_RULE;
	}
	for (int rule = 0; rule < rules->count; rule++)
	{
		if (next < matches.count && (matches.items[next] & ~ITEM_UNSURE) == (uint32) rule)
			is_unsure |= (matches.items[next++] & ITEM_UNSURE) != 0;
		else if (call->patterns[rule] != NULL)
			return rule;
	}
	return is_unsure ? UNKNOWN_RULE : NO_RULE;
}

/* Rechecks the unsure matches from the first rule on, and no more of them than it must. */
static int
rechecked_decider(const Quantified *call, Rules *rules, RowList matches, int first, Span value)
{
	for (int i = 0; i < matches.count; i++)
	{
		int rule = (int) (matches.items[i] & ~ITEM_UNSURE);

		if (rule >= first && (matches.items[i] & ITEM_UNSURE) &&
		    rules_recheck(rules, rule, value) == (call->quantifier == QUANTIFIER_ANY))
			return rule;
	}
	return NO_RULE;
}

/* Takes one row up from a rung until a rule decides it. */
static int
climb(const Quantified *call, int rung, Span value, bool rechecks)
{
	int rule = NO_RULE;

	for (int first = 0; rule == NO_RULE && rung <= call->ladder->top;
	     first = call->ladder->sizes[rung++])
	{
		if (!is_usable(call, rung))
			return UNKNOWN_RULE;

		Rules *rules = ladder_rules(call->ladder, rung);
		RowList matches = ladder_search(call->ladder, rung, value);

		rule = sure_decider(call, rules, matches);
		if (rule == UNKNOWN_RULE && rechecks)
			rule = rechecked_decider(call, rules, matches, first, value);
	}
	return rule;
}

static inline Verdict
verdict_of(const Quantified *call, int rule)
{
	if (rule == UNKNOWN_RULE)
		return VERDICT_UNSURE;
	if (rule == NO_RULE && call->nulls > 0)
		return VERDICT_NULL;
	return (rule != NO_RULE) == (call->quantifier == QUANTIFIER_ANY) ? VERDICT_TRUE : VERDICT_FALSE;
}

static inline Verdict
conclude(const Quantified *call, int rule)
{
	if (rule != UNKNOWN_RULE)
		ladder_note(call->ladder, rule);
	return verdict_of(call, rule);
}

/* Sets the verdicts from a row on. Returns where it stopped, if the rest need a higher rung. */
static int
run_on_rung(const Quantified *call, int rung, Batch *batch, int first)
{
	Rules *rules = ladder_rules(call->ladder, rung);
	Batch rest = {.rows = batch->rows - first, .texts = {batch->texts[0] + first}};
	bool is_top = rung == call->ladder->top;

	regex_which_function.run_on_cpu(rules, &rest);
	for (int row = 0; row < rest.rows; row++)
	{
		RowList matches =
			rest.verdicts[row] == VERDICT_FALSE ? (RowList){0} : matches_of_row(rules, &rest, row);
		int rule = sure_decider(call, rules, matches);
		bool climbs = !is_top && rule == NO_RULE;

		batch->verdicts[first + row] =
			conclude(call, climbs ? climb(call, rung + 1, rest.texts[0][row], false) : rule);
		if (climbs && ladder_choose(call->ladder) > rung)
			return first + row + 1;
	}
	return batch->rows;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	Quantified *call = program;

	call->patience -= batch->rows;
	batch->verdicts = memset(palloc(batch->rows), VERDICT_UNSURE, batch->rows);
	for (int row = 0; row < batch->rows;)
	{
		int rung = ladder_choose(call->ladder);

		row = is_usable(call, rung) ? run_on_rung(call, rung, batch, row) : batch->rows;
	}
}

/* The batch may be a sample of a resident pass, whose size only its bytes tell. */
static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	Quantified *call = program;
	Ladder *ladder = call->ladder;
	Arena arena = arena_in(CurrentMemoryContext);

	if ((int64) larger(batch->rows, batch->bytes / USUAL_ROW_BYTES) > call->patience)
		call->patience = -1;
	for (int row = 0; row < batch->rows && ladder->top > 0; row += batch->rows / SAMPLE_ROWS + 1)
		conclude(call, climb(call, 0, batch->texts[0][row], false));

	int rung = ladder_choose(ladder);

	if (!is_usable(call, rung))
		return false;

	Rules *rules = call->last_sent = ladder_rules(ladder, rung);
	bool is_any = call->quantifier == QUANTIFIER_ANY;
	int32 decided = verdict_of(call, 0);
	int32 open = rung == ladder->top ? (int32) verdict_of(call, NO_RULE) : NUMBER_SKIPPED;
	RulesQuestion question = {.needed = is_any,
	                          .if_enough = is_any ? decided : open,
	                          .if_too_few = is_any ? open : decided};

	for (int rule = 0; rule < rules->count && !is_any; rule++)
		question.needed += call->patterns[rule] != NULL;
	return rules_load(rules->set, question, batch->texts[0], batch->rows, input, &arena);
}

/* Like a row, a summary climbs only until some rule decides. */
static bool
may_match(void *program, Summary *summary)
{
	const Quantified *call = program;
	bool all = call->quantifier == QUANTIFIER_ALL;

	for (int rung = 0, first = 0; rung <= call->ladder->top; first = call->ladder->sizes[rung++])
	{
		Rules *rules = ladder_rules(call->ladder, rung);

		if (rules->first_declined >= 0)
			return true;
		if (rules_may_match(rules, first, all, summary) != all)
			return !all;
	}
	return all;
}

static void
review(void *program, const SinkOutput *output)
{
	rules_review(((Quantified *) program)->last_sent->set, output);
}

typedef struct Attempt
{
	const Quantified *call;
	int rule;
} Attempt;

static void
name_pattern(void *argument)
{
	const Attempt *attempt = argument;

	errcontext("%s", describe_rule(attempt->rule, attempt->call->patterns[attempt->rule]));
}

/* Does as the server would, but says which pattern an error is about. */
static int
decider_by_server(const Quantified *call, Span value)
{
	static const PGFunction operators[] = {[PATTERN_REGEX] = textregexeq,
	                                       [PATTERN_REGEX_ICASE] = texticregexeq,
	                                       [PATTERN_LIKE] = textlike,
	                                       [PATTERN_ILIKE] = texticlike,
	                                       [PATTERN_PREFIX] = text_starts_with};
	text *row = cstring_to_text_with_len((const char *) value.data, (int) value.length);
	Attempt attempt = {call};
	ErrorContextCallback context = {error_context_stack, name_pattern, &attempt};

	for (; attempt.rule < call->count; attempt.rule++)
	{
		CHECK_FOR_INTERRUPTS();
		if (call->patterns[attempt.rule] == NULL)
			continue;
		error_context_stack = &context;

		Datum matches =
			DirectFunctionCall2Coll(operators[call->kind], call->collation, PointerGetDatum(row),
		                            PointerGetDatum(call->patterns[attempt.rule]));

		error_context_stack = context.previous;
		if (DatumGetBool(matches) == (call->quantifier == QUANTIFIER_ANY))
			return attempt.rule;
	}
	return NO_RULE;
}

static Datum
result(void *program, Batch *batch, int row)
{
	const Quantified *call = program;

	if (batch->verdicts[row] != VERDICT_UNSURE)
		return Int32GetDatum(batch->verdicts[row]);

	Span value = batch->texts[0][row];
	int rule = climb(call, ladder_choose(call->ladder), value, true);

	return Int32GetDatum(rule == UNKNOWN_RULE ? verdict_of(call, decider_by_server(call, value))
	                                          : conclude(call, rule));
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
PREPARE(any_prefix, PATTERN_PREFIX, QUANTIFIER_ANY)
PREPARE(all_prefix, PATTERN_PREFIX, QUANTIFIER_ALL)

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
		.may_match = may_match,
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
		[PATTERN_PREFIX] = {{.prepare = any_prefix}, {.prepare = all_prefix}},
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
	batch_function_register(&regex_first_function);
	for (const PatternOperator *each = pattern_operators; OidIsValid(each->funcid); each++)
		register_quantifiers(each->funcid, each->kind, each->negated);
	register_quantifiers(F_STARTS_WITH, PATTERN_PREFIX, false);
}
