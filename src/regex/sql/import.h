/* The server's compiled regexes, as our engines need them. */
#ifndef GPUGREP_REGEX_SQL_IMPORT_H
#define GPUGREP_REGEX_SQL_IMPORT_H

#include "regex/engine/recode.h"

/* The arguments of the server's compiler. */
typedef struct RegexSource
{
	text *pattern;
	int flags;
	Oid collation;
	bool ascii_only; /* the pattern says nothing about other rows, which are left unsure */
} RegexSource;

typedef struct RegexImport
{
	Automaton *automaton; /* NULL if it would be too large */
	bool exact;           /* otherwise the automaton also accepts rows that do not match */
	Recoder *recoder;     /* for a multibyte encoding */
} RegexImport;

/* regexp_like()'s flags as the compiler's, with its errors. */
extern int regex_parse_flags(const text *letters);

/* Raises the server's own error for a bad pattern. The source must last as long as the recoder. */
extern RegexImport regex_import(const RegexSource *source, const Arena *keep, const Arena *scratch);

/* The server's own answer. */
extern bool regex_recheck(const RegexSource *source, Span value);

#endif
