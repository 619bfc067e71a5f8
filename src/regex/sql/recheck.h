/* A pattern compiled for its dialect's own matcher: the server's, or PCRE2. */
#ifndef GPUGREP_REGEX_SQL_RECHECK_H
#define GPUGREP_REGEX_SQL_RECHECK_H

#include "regex/sql/import.h"

typedef struct Recheck Recheck;

/* Raises the error for a bad pattern. It is freed with `memory`. */
extern Recheck *recheck_create(const RegexSource *source, MemoryContext memory);

extern bool recheck_matches(Recheck *recheck, Span value);

/* For a pattern in PCRE's dialect. */
extern struct PcreCode *recheck_code(const Recheck *recheck);

#endif
