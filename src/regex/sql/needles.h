/* Patterns put to a summary. Their needles are worked out only when one first is. */
#ifndef GPUGREP_REGEX_SQL_NEEDLES_H
#define GPUGREP_REGEX_SQL_NEEDLES_H

#include "regex/engine/needles.h"
#include "regex/sql/import.h"

/* For a pattern that is known to compile. If *needles is NULL, they are made in `memory`. */
extern bool regex_may_match(const RegexSource *source, Needles **needles, MemoryContext memory,
                            Summary *summary);

#endif
