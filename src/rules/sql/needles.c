/* A rule set put to an index's summary. */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "rules/sql/cache.h"

/* Asking about more would take longer than searching the rows. */
#define MAX_RULES_ASKED 20000

static bool
wildcards_may_match(const Wildcards *wildcards, bool is_lowered, Summary *summary)
{
	for (const Piece *piece = first_piece(wildcards); piece < end_of_pieces(wildcards);
	     piece = next_piece(piece))
		if (!summary_may_have_literal(summary, piece_bytes(piece), GetDatabaseEncoding() == PG_UTF8,
		                              is_lowered))
			return false;
	return true;
}

static bool
rule_may_match(Rules *rules, int number, Summary *summary) /* NOLINT(misc-no-recursion) */
{
	const Rule *rule = &rules->set->rules[number];

	if (rule_is_wildcards(rule))
		return wildcards_may_match(rule->machine, rules->kind == PATTERN_ILIKE, summary);
	if (rules->words != NULL && rules->words[number] != NULL)
		return rules_may_match(rules->words[number], 0, false, summary);
	if (rules->needles == NULL)
		rules->needles = MemoryContextAllocZero(rules->memory, rules->count * sizeof(Needles *));
	return regex_may_match(&rules->sources[number], &rules->needles[number], rules->memory,
	                       summary);
}

bool
rules_may_match(Rules *rules, int first, bool all, Summary *summary) /* NOLINT(misc-no-recursion) */
{
	if (rules->first_declined >= 0 || rules->count > MAX_RULES_ASKED)
		return true;
	for (int rule = first; rule < rules->count; rule++)
	{
		CHECK_FOR_INTERRUPTS();
		if (rules->sources[rule].pattern != NULL && rule_may_match(rules, rule, summary) != all)
			return !all;
	}
	return all;
}
