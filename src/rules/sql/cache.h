/* Compiled rule sets, kept between queries within a budget. */
#ifndef GPUGREP_RULES_SQL_CACHE_H
#define GPUGREP_RULES_SQL_CACHE_H

#include "lib/ilist.h"

#include "regex/sql/needles.h"
#include "regex/sql/pattern.h"
#include "rules/engine/rule_set.h"

/* So many ordinary rules take about 1 GB. */
#define MAX_RULES 100000

/* As a source's flags: the rule is not compiled, and every row is unsure of it. */
#define RULE_DECLINED (-1)

typedef struct Rules
{
	int count;
	RegexSource *sources; /* one with a NULL pattern never matches */
	RuleSet *set;
	bool ascii_only;   /* rows with any other character are unsure of every rule */
	Needles **needles; /* by rule; they and the array are NULL until an index asks */

	/* A bad pattern is treated as declined. */
	int first_bad; /* or -1 */
	char *error;   /* its message */

	/* The cache's own. */
	MemoryContext memory;
	int users;
	dlist_node by_age;
} Rules;

/*
 * The rules are held until the current memory context is reset. With `stop_at_bad`, a bad pattern
 * ends the work, and only first_bad and error can be used.
 */
extern Rules *rules_acquire(const RegexSource *sources, int count, bool stop_at_bad);

/* Whether any of the rules from `first` on may match a row with this summary, or with `all` each.
 */
extern bool rules_may_match(Rules *rules, int first, bool all, Summary *summary);

/* The source for one of the server's operators, or for regexp_like if there are flags. */
extern RegexSource rule_source(PatternKind kind, text *pattern, const text *flags, Oid collation);

#endif
