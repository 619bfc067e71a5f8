/* The functions that stand in for the server's own operators, as other parts need them. */
#ifndef GPUGREP_REGEX_SQL_OPERATORS_H
#define GPUGREP_REGEX_SQL_OPERATORS_H

#include "pipeline/function.h"
#include "regex/sql/pattern.h"

/* Whether a function tests one text against one pattern, and of which kind. */
extern bool function_pattern_kind(const BatchFunction *function, PatternKind *kind);

typedef struct PatternOperator
{
	Oid funcid;
	PatternKind kind;
	bool negated;
} PatternOperator;

/* Those that take a text and a pattern, and then one with no funcid. */
extern const PatternOperator pattern_operators[];

extern const BatchFunction regex_match_function;

/* Answers the planner's requests about gpu_regex_match. In support.c. */
extern Node *regex_match_support(Node *request);

#endif
