/* Compiled patterns, kept for the life of the backend within a budget. */
#ifndef GPUGREP_REGEX_SQL_CACHE_H
#define GPUGREP_REGEX_SQL_CACHE_H

#include "lib/ilist.h"

#include "regex/sql/needles.h"
#include "regex/sql/recheck.h"
#include "regex/engine/matcher.h"

typedef struct Regex
{
	RegexSource source;
	Matcher *matcher;    /* NULL if it has words, or if every row must go to the server's matcher */
	struct Rules *words; /* or NULL: see rules/sql/words.h */
	bool exact;          /* otherwise the rows that the matcher accepts must be rechecked */
	Span like;           /* if it has data, a LIKE pattern that the CPU compares instead */
	Needles *needles;    /* or NULL until an index asks */
	struct Extracting *extracting; /* or NULL until offsets are wanted */

	/* The cache's own. */
	Recheck *recheck; /* or NULL */
	MemoryContext memory;
	size_t charged;
	int users;
	uint32 hash;
	dlist_node in_bucket;
	dlist_node by_age;
} Regex;

/* Raises regexp_like()'s errors. The regex is held until the current memory context is reset. */
extern Regex *regex_acquire_source(const RegexSource *source);

/* The same for a gpu_* function, which knows the flag P. */
extern Regex *regex_acquire(text *pattern, const text *flags, Oid collation);

/* Until error_context_stack is hint->previous again, the pattern's error gets PCRE_HINT if due. */
extern void regex_hint_begin(ErrorContextCallback *hint, const RegexSource *source);

static inline Recheck *
regex_recheck_for(Regex *regex)
{
	if (regex->recheck == NULL)
		regex->recheck = recheck_create(&regex->source, regex->memory);
	return regex->recheck;
}

/* Rechecks a row. */
extern bool regex_confirms(Regex *regex, Span value);

/* Runs some compiling. Returns NULL, or the message if a pattern or a flag is bad. */
extern char *regex_try(void (*work)(void *argument), void *argument);

/* For a bad pattern or flag, returns NULL and the error's message. */
extern Regex *regex_try_to_acquire(text *pattern, const text *flags, Oid collation, char **error);

#endif
