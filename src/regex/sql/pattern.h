/* The patterns of the server's own operators, as regexes. */
#ifndef GPUGREP_REGEX_SQL_PATTERN_H
#define GPUGREP_REGEX_SQL_PATTERN_H

#include "regex/sql/import.h"

typedef enum PatternKind
{
	PATTERN_REGEX,       /* ~ */
	PATTERN_REGEX_ICASE, /* ~* */
	PATTERN_LIKE,
	PATTERN_ILIKE,
	PATTERN_LOWER_LIKE, /* lower(text) LIKE */
	PATTERN_UPPER_LIKE,

	/* These are only for rule sets. */
	PATTERN_SUBSTRING, /* strpos(text, pattern) > 0 */
	PATTERN_PREFIX     /* starts_with */
} PatternKind;

static inline bool
kind_is_regex(PatternKind kind)
{
	return kind == PATTERN_REGEX || kind == PATTERN_REGEX_ICASE;
}

/*
 * Returns false if the operator must be left to the server. A regex may still fail to compile, but
 * one made from LIKE does not. The kinds that fold case are ascii_only, which regex_recheck() is
 * not for.
 */
extern bool pattern_as_regex(PatternKind kind, text *pattern, Oid collation, RegexSource *source);

#endif
