/* The functions that stand in for the server's own operators, as other parts need them. */
#ifndef GPUGREP_REGEX_SQL_OPERATORS_H
#define GPUGREP_REGEX_SQL_OPERATORS_H

#include "pipeline/function.h"
#include "regex/sql/pattern.h"

/* Whether a function tests one text against one pattern, and of which kind. */
extern bool function_pattern_kind(const BatchFunction *function, PatternKind *kind);

/* Lets an operator's function be batched under ANY and ALL. In quantifiers.c. */
extern void quantifiers_register(Oid function, PatternKind kind, bool negated);

#endif
