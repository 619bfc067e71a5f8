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
	PATTERN_UPPER_LIKE
} PatternKind;

/*
 * Returns false if the operator must be left to the server. A regex may still fail to compile, but
 * one made from LIKE does not. The last three kinds are ascii_only, which regex_recheck() is not
 * for.
 */
extern bool pattern_as_regex(PatternKind kind, text *pattern, Oid collation, RegexSource *source);

#endif
