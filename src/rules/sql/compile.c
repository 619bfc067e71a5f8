/* From a list's sources to its rule set, and the rechecks that the set leaves to be done. */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/memutils.h"

#include "pipeline/function.h"
#include "regex/sql/cache.h"
#include "rules/sql/cache.h"
#include "rules/sql/plain.h"
#include "rules/sql/words.h"

/* Enough for an ordinary rule, so that compiling one after another calls malloc for none. */
#define COMPILER_BYTES ((size_t) 256 * 1024)

#define MAX_QUOTED_BYTES 1000

typedef struct Compiling
{
	Rules *rules;
	bool stops_at_declined;
	int rule;
	Arena keep;
	Arena scratch;
} Compiling;

RegexSource
rule_source(PatternKind kind, text *pattern, Oid collation)
{
	return (RegexSource){pattern,
	                     REG_ADVANCED | REG_NOSUB | (kind == PATTERN_REGEX_ICASE ? REG_ICASE : 0),
	                     collation};
}

char *
describe_rule(int rule, const text *pattern)
{
	Span bytes = span_of_text(pattern);
	int quoted = pg_mbcliplen((const char *) bytes.data, (int) bytes.length, MAX_QUOTED_BYTES);

	return psprintf("pattern %d, \"%.*s%s\"", rule + 1, quoted, bytes.data,
	                (size_t) quoted < bytes.length ? "..." : "");
}

static bool
has_stopped(const Compiling *compiling)
{
	return compiling->stops_at_declined && compiling->rules->first_declined >= 0;
}

static void
decline(Compiling *compiling, int code, const char *error)
{
	Rules *rules = compiling->rules;

	rule_set_add(rules->set, compiling->rule, NULL, false, NULL, &compiling->scratch);
	rules->is_declined[compiling->rule] = true;
	if (rules->first_declined >= 0 && rules->first_declined < compiling->rule)
		return;
	rules->first_declined = compiling->rule;
	rules->error_code = code;
	rules->error = MemoryContextStrdup(rules->memory, error);
}

static bool
has_room(Compiling *compiling)
{
	if (compiling->rules->sources[compiling->rule].flags != LEFT_OUT &&
	    rules_bytes(compiling->rules) < (size_t) MAX_SET_MEGABYTES * 1024 * 1024)
		return true;
	decline(compiling, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
	        "the patterns take more than the limit of " CppAsString2(MAX_SET_MEGABYTES) " MB");
	return false;
}

/* This is quick, so a list with too many regexes is refused before one of them is compiled. */
static void
add_plain_rules(Compiling *compiling)
{
	Rules *rules = compiling->rules;
	PlainReader reader = plain_reader(rules->kind, rules->collation, &compiling->scratch);
	int regexes = 0;

	rules->set->characters = plain_characters(&reader, &compiling->keep);
	for (compiling->rule = 0; compiling->rule < rules->count && !has_stopped(compiling);
	     compiling->rule++)
	{
		const RegexSource *source = &rules->sources[compiling->rule];

		CHECK_FOR_INTERRUPTS();
		if (source->pattern == NULL || !has_room(compiling))
			continue;

		const Wildcards *wildcards = plain_read(&reader, source);

		if (wildcards != NULL)
			rule_set_add_wildcards(rules->set, compiling->rule, wildcards);
		else if (!reader.is_deterministic && (source->flags == BAD_FLAGS || !regex_is_pcre(source)))
			decline(compiling, ERRCODE_FEATURE_NOT_SUPPORTED, "the collation is not deterministic");
		else if (!kind_is_regex(rules->kind) || source->flags == BAD_FLAGS)
			decline(compiling, ERRCODE_INVALID_PARAMETER_VALUE, "the pattern or its flags are bad");
		else if (++regexes > MAX_REGEXES)
			decline(compiling, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			        "more than the limit of " CppAsString2(MAX_REGEXES) " patterns need compiling");
	}
}

static void
add_regex(void *argument) /* NOLINT(misc-no-recursion) */
{
	Compiling *compiling = argument;
	Rules *rules = compiling->rules;
	const RegexSource *source = &rules->sources[compiling->rule];
	Rules *words = words_are_short(source) ? NULL : words_acquire(source, rules->memory);

	if (words != NULL)
	{
		if (rules->words == NULL)
			rules->words = arena_zeroed(&compiling->keep, rules->count, sizeof(Rules *));
		rules->words[compiling->rule] = words;
		rules->bytes_of_words += rules_bytes(words);
		rule_set_add_words(rules->set, compiling->rule, words->set);
		return;
	}

	RegexImport import = regex_import(source, &compiling->keep, &compiling->scratch);

	rule_set_add(rules->set, compiling->rule, import.automaton, import.exact, import.recoder,
	             &compiling->scratch);
}

static void
add_regexes(Compiling *compiling)
{
	Rules *rules = compiling->rules;

	for (compiling->rule = 0; compiling->rule < rules->count && !has_stopped(compiling);
	     compiling->rule++)
	{
		if (rules->set->rules[compiling->rule].present ||
		    rules->sources[compiling->rule].pattern == NULL || !has_room(compiling))
			continue;
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(compiling->scratch.context);

		const char *error = regex_try(add_regex, compiling);

		if (error != NULL)
			decline(compiling, ERRCODE_INVALID_REGULAR_EXPRESSION, error);
	}
}

static uint64
new_set_id(void)
{
	uint64 id;

	if (!pg_strong_random(&id, sizeof(id)))
		elog(ERROR, "could not name a rule set");
	return id;
}

void
rules_compile(Rules *rules, bool stops_at_declined)
{
	MemoryContext building =
		AllocSetContextCreate(rules->memory, "gpugrep rule compiler", COMPILER_BYTES,
	                          COMPILER_BYTES, ALLOCSET_DEFAULT_MAXSIZE);
	MemoryContext caller = MemoryContextSwitchTo(building);
	Compiling compiling = {rules, stops_at_declined, 0, arena_in(rules->memory),
	                       arena_in(building)};

	rules->set = rule_set_create(rules->count, &compiling.keep);
	rules->is_declined = arena_zeroed(&compiling.keep, rules->count, sizeof(bool));
	add_plain_rules(&compiling);
	add_regexes(&compiling);
	if (!has_stopped(&compiling))
		rule_set_finish(rules->set, new_set_id(), &compiling.scratch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(building);
}

/* The server keeps only 32 regexes compiled, so each rule has its own. */
Recheck *
rules_recheck_for(Rules *rules, int rule)
{
	if (rules->rechecks == NULL)
		rules->rechecks = MemoryContextAllocZero(rules->memory, rules->count * sizeof(Recheck *));
	if (rules->rechecks[rule] == NULL)
		rules->rechecks[rule] = recheck_create(&rules->sources[rule], rules->memory);
	return rules->rechecks[rule];
}

bool
rules_recheck(Rules *rules, int rule, Span value) /* NOLINT(misc-no-recursion) */
{
	if (rules->words != NULL && rules->words[rule] != NULL)
		return words_match(rules->words[rule], value);
	return recheck_matches(rules_recheck_for(rules, rule), value);
}
