/*
 * Kernels for the server's own ~, LIKE and regexp_like. They are gpu_regex_match's, with another
 * way to read the pattern. SIMILAR TO and LIKE ... ESCAPE reach the executor as ~ and LIKE.
 */
#include "compat.h"

#include "utils/fmgroids.h"
#include "utils/formatting.h"

#include "regex/sql/operators.h"
#include "regex/sql/cache.h"
#include "regex/sql/like.h"

/* About 300 short rows. The server's LIKE is through fewer before a batch is set up. */
#define MIN_LIKE_COST 10

/* And through a shorter text before a batch of one is. */
#define MIN_LIKE_BYTES 256

static void *
prepare(PatternKind kind, const NullableDatum *args, Oid collation)
{
	RegexSource source;

	if (!pattern_as_regex(kind, DatumGetTextPP(args[1].value), collation, &source))
		return NULL;
	return regex_acquire_source(&source);
}

/* For regexp_like too, which may have flags. */
static void *
prepare_regex(const NullableDatum *args, int count, Oid collation)
{
	if (count == 2)
		return prepare(PATTERN_REGEX, args, collation);
	return regex_acquire_source(&(RegexSource){DatumGetTextPP(args[1].value),
	                                           regex_parse_flags(DatumGetTextPP(args[2].value)),
	                                           collation});
}

static void *
prepare_regex_icase(const NullableDatum *args, int count, Oid collation)
{
	return prepare(PATTERN_REGEX_ICASE, args, collation);
}

static void
keep_like(Regex *regex, Span pattern)
{
	regex->like = (Span){
		memcpy(MemoryContextAlloc(regex->memory, pattern.length), pattern.data, pattern.length),
		pattern.length};
}

static void *
prepare_like(const NullableDatum *args, int count, Oid collation)
{
	Regex *regex = prepare(PATTERN_LIKE, args, collation);
	Span pattern = span_of_text(DatumGetTextPP(args[1].value));

	if (regex != NULL && regex->like.data == NULL && like_prefers_comparing(pattern))
		keep_like(regex, pattern);
	return regex;
}

static void
run_like(void *program, Batch *batch)
{
	const Regex *regex = program;

	if (regex->like.data == NULL)
	{
		regex_match_function.run_on_cpu(program, batch);
		return;
	}
	batch->verdicts = palloc(batch->rows);
	like_compare(regex->like, batch->texts[0], batch->rows, batch->verdicts);
}

static bool
like_is_quick(const List *args)
{
	const Const *pattern = lsecond(args);

	return IsA(pattern, Const) && !pattern->constisnull &&
	       like_is_bounded(span_of_text(DatumGetTextPP(pattern->constvalue)));
}

static Span
lowered(const Regex *regex, Span text)
{
	const char *result =
		str_tolower((const char *) text.data, text.length, regex->source.collation);

	return (Span){(const uint8 *) result, strlen(result)};
}

static void *
prepare_ilike(const NullableDatum *args, int count, Oid collation)
{
	Regex *regex = prepare(PATTERN_ILIKE, args, collation);

	if (regex != NULL && regex->like.data == NULL)
		keep_like(regex, lowered(regex, span_of_text(DatumGetTextPP(args[1].value))));
	return regex;
}

/* A row that is not ASCII is lowered, as the server would, and compared with the lowered pattern.
 */
static Datum
ilike_verdict(void *program, Batch *batch, int row)
{
	if (batch->verdicts[row] == VERDICT_UNSURE)
	{
		Span text = lowered(program, batch->texts[0][row]);

		like_compare(((Regex *) program)->like, &text, 1, &batch->verdicts[row]);
		pfree((void *) text.data);
	}
	return Int32GetDatum(batch->verdicts[row]);
}

static void
run_ilike(void *program, Batch *batch)
{
	regex_match_function.run_on_cpu(program, batch);
	for (const uint8 *unsure = batch->verdicts;
	     (unsure = memchr(unsure, VERDICT_UNSURE, batch->verdicts + batch->rows - unsure)) != NULL;)
		ilike_verdict(program, batch, (int) (unsure - batch->verdicts));
}

static void *
prepare_lower_like(const NullableDatum *args, int count, Oid collation)
{
	return prepare(PATTERN_LOWER_LIKE, args, collation);
}

static void *
prepare_upper_like(const NullableDatum *args, int count, Oid collation)
{
	return prepare(PATTERN_UPPER_LIKE, args, collation);
}

static Datum
verdict(void *program, Batch *batch, int row)
{
	return Int32GetDatum(batch->verdicts[row]);
}

static BatchFunction operators[] = {
	[PATTERN_REGEX] = {.prepare = prepare_regex},
	[PATTERN_REGEX_ICASE] = {.prepare = prepare_regex_icase},
	[PATTERN_LIKE] = {.prepare = prepare_like},
	[PATTERN_ILIKE] = {.prepare = prepare_ilike},
	[PATTERN_LOWER_LIKE] = {.prepare = prepare_lower_like},
	[PATTERN_UPPER_LIKE] = {.prepare = prepare_upper_like},
};

static const BatchFunction *
like_through(Oid funcid)
{
	if (funcid != F_LOWER_TEXT && funcid != F_UPPER_TEXT)
		return NULL;
	return &operators[funcid == F_LOWER_TEXT ? PATTERN_LOWER_LIKE : PATTERN_UPPER_LIKE];
}

bool
function_pattern_kind(const BatchFunction *function, PatternKind *kind)
{
	*kind = PATTERN_REGEX;
	for (size_t i = 0; i < lengthof(operators); i++)
		if (function == &operators[i])
			*kind = i;
	return function == &operators[*kind] || function == &regex_match_function;
}

const PatternOperator pattern_operators[] = {
	{F_TEXTREGEXEQ, PATTERN_REGEX},
	{F_TEXTREGEXNE, PATTERN_REGEX, true},
	{F_REGEXP_LIKE_TEXT_TEXT, PATTERN_REGEX},
	{F_TEXTICREGEXEQ, PATTERN_REGEX_ICASE},
	{F_TEXTICREGEXNE, PATTERN_REGEX_ICASE, true},
	{F_TEXTLIKE, PATTERN_LIKE},
	{F_TEXTNLIKE, PATTERN_LIKE, true},
	{F_TEXTICLIKE, PATTERN_ILIKE},
	{F_TEXTICNLIKE, PATTERN_ILIKE, true},
	{InvalidOid},
};

void
regex_init(void)
{
	batch_function_register(&regex_match_function);
	for (size_t i = 0; i < lengthof(operators); i++)
	{
		BatchFunction function = regex_match_function;

		function.entry = NULL;
		function.is_operator = true;
		function.prepare = operators[i].prepare;
		function.result = verdict;
		operators[i] = function;
	}
	operators[PATTERN_ILIKE].run_on_cpu = run_ilike;
	operators[PATTERN_ILIKE].result = ilike_verdict;
	operators[PATTERN_LIKE].least_node_cost = MIN_LIKE_COST;
	operators[PATTERN_LIKE].least_single_bytes = MIN_LIKE_BYTES;
	operators[PATTERN_LIKE].run_on_cpu = run_like;
	operators[PATTERN_LIKE].is_quick = like_is_quick;
	operators[PATTERN_LIKE].through = like_through;
	for (const PatternOperator *each = pattern_operators; OidIsValid(each->funcid); each++)
		batch_operator_register(each->funcid, QUANTIFIER_NONE, &operators[each->kind],
		                        each->negated);
	batch_operator_register(F_REGEXP_LIKE_TEXT_TEXT_TEXT, QUANTIFIER_NONE,
	                        &operators[PATTERN_REGEX], false);
}
