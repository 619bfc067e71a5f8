/* Compiled rule sets, kept between queries within a budget. */
#ifndef GPUGREP_RULES_SQL_CACHE_H
#define GPUGREP_RULES_SQL_CACHE_H

#include "lib/ilist.h"

#include "regex/sql/needles.h"
#include "regex/sql/pattern.h"
#include "regex/sql/recheck.h"
#include "rules/engine/rule_set.h"

/* So many short literals take about 800 MB. */
#define MAX_RULES 5000000

/* Of those that are not plain (plain.h). So many ordinary ones take about 1 GB. */
#define MAX_REGEXES 100000

/* No rule is added to a set that has this much. */
#define MAX_SET_MEGABYTES 2048

/* As a source's flags, for those that are bad. */
#define BAD_FLAGS (-1)

/* And for one that was not copied, because those before it would fill the set. */
#define LEFT_OUT (-2)

/* The source's pattern is as the user gave it, and need last only until the next is made. */
typedef RegexSource (*MakeSource)(void *context, int rule);

typedef struct RuleList
{
	PatternKind kind;
	Oid collation;
	int count;
	MakeSource make_source;
	void *context;

	/* Then a rule that is declined ends the work, and only what tells of it can be used. */
	bool stops_at_declined;
} RuleList;

typedef struct Rules
{
	PatternKind kind;
	Oid collation;
	int count;
	RegexSource *sources; /* one with a NULL pattern never matches */
	RuleSet *set;

	/* A rule that is bad, or past a limit, is declined: every row is unsure of it. */
	bool *is_declined;
	int first_declined; /* or -1 */
	int error_code;     /* for that one */
	char *error;

	/* By rule, or NULL until some are needed. */
	struct Rules **words; /* see words.h */
	Recheck **rechecks;
	Needles **needles;
	size_t bytes_of_words;

	/* The cache's own. */
	MemoryContext memory;
	int users;
	dlist_node by_age;
} Rules;

/* The rules are held until the current memory context is reset. */
extern Rules *rules_acquire(const RuleList *list);

/* With those of its rules that are sets themselves. */
extern size_t rules_bytes(const Rules *rules);

/* compile.c: makes the set from the sources. It has no index if it has stopped. */
extern void rules_compile(Rules *rules, bool stops_at_declined);

/* The answer for a row that is unsure of a rule, which must not be declined. */
extern bool rules_recheck(Rules *rules, int rule, Span value);
extern Recheck *rules_recheck_for(Rules *rules, int rule);

/* Whether any of the rules from `first` on may match a row with this summary, or with `all` each.
 */
extern bool rules_may_match(Rules *rules, int first, bool all, Summary *summary);

/* The source for one of the server's operators. */
extern RegexSource rule_source(PatternKind kind, text *pattern, Oid collation);

/* Names a rule for a message: its position, and its text, cut short if it is long. */
extern char *describe_rule(int rule, const text *pattern);

#endif
