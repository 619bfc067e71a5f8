/* gpu_regex_explain */
#include "compat.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "regex/sql/cache.h"

PG_FUNCTION_INFO_V1(gpu_regex_explain);

enum
{
	FIELD_ERROR,
	FIELD_ENGINE,
	FIELD_STATES,
	FIELD_EXACT,
	FIELD_LITERALS,
	FIELDS
};

static bool
is_listed(const Span *literals, int count, Span literal)
{
	for (int i = 0; i < count; i++)
		if (texts_are_equal(literals[i], literal))
			return true;
	return false;
}

static Datum
literals_of(const Prefilter *prefilter)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	for (int i = 0; prefilter != NULL && i < prefilter->literal_count; i++)
	{
		Span literal = prefilter->literals[i];
		text *value = cstring_to_text_with_len((const char *) literal.data, (int) literal.length);

		if (!is_listed(prefilter->literals, i, literal))
			accumArrayResult(array, PointerGetDatum(value), false, TEXTOID, CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

static const char *
engine_of(const Regex *regex, const Machine *machine)
{
	if (regex->words != NULL)
		return "rules";
	if (machine == NULL)
		return regex_is_pcre(&regex->source) ? "pcre2" : "server";
	return machine->kind == MACHINE_DFA ? "dfa" : "nfa";
}

Datum
gpu_regex_explain(PG_FUNCTION_ARGS)
{
	Datum values[FIELDS] = {0};
	bool nulls[FIELDS];
	TupleDesc descriptor;
	char *error;
	const Regex *regex = regex_try_to_acquire(PG_GETARG_TEXT_PP(0), PG_GETARG_TEXT_PP(1),
	                                          PG_GET_COLLATION(), &error);

	for (int field = 0; field < FIELDS; field++)
		nulls[field] = (field == FIELD_ERROR) == (regex != NULL);
	if (regex == NULL)
		values[FIELD_ERROR] = CStringGetTextDatum(error);
	else
	{
		const Matcher *matcher = regex->matcher;
		const Machine *machine = matcher != NULL ? matcher->machine : NULL;

		values[FIELD_ENGINE] = CStringGetTextDatum(engine_of(regex, machine));
		values[FIELD_STATES] = Int32GetDatum(machine != NULL ? (int32) machine->states : 0);
		nulls[FIELD_STATES] = machine == NULL;
		values[FIELD_EXACT] = BoolGetDatum(regex->exact);
		values[FIELD_LITERALS] = literals_of(matcher != NULL ? matcher->prefilter : NULL);
	}
	get_call_result_type(fcinfo, NULL, &descriptor);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls)));
}
