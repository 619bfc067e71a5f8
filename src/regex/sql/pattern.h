/* The patterns of the server's own operators, as regexes. */
#ifndef GPUGREP_REGEX_SQL_PATTERN_H
#define GPUGREP_REGEX_SQL_PATTERN_H

#include "regex/sql/import.h"

typedef enum PatternKind
{
	PATTERN_REGEX,       /* ~ */
	PATTERN_REGEX_ICASE, /* ~* */
	PATTERN_LIKE,
	PATTERN_ILIKE
} PatternKind;

/*
 * Returns false if the operator must be left to the server. A regex may still fail to compile, but
 * one made from LIKE or ILIKE does not. ILIKE's is ascii_only, so regex_recheck() is not for it.
 */
extern bool pattern_as_regex(PatternKind kind, text *pattern, Oid collation, RegexSource *source);

#endif
