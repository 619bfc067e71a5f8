/* Random rule sets, rows for them, and the matches that the plain matcher finds. */
#ifndef GPUGREP_RULES_SAMPLES_H
#define GPUGREP_RULES_SAMPLES_H

#include "rules/engine/rule_set.h"

typedef struct RulesSample
{
	RuleSet *set;
	Span *rows;
	size_t row_count;
	bool *expected; /* [row * rules + rule] */
} RulesSample;

/* Some of the rules are absent, and some have no automaton. One row in `long_share` is long. */
extern RulesSample random_rules(uint32_t rules, size_t rows, size_t long_share, uint64_t id,
                                const Arena *arena);

/* The same for LIKE patterns, which are every stride-th rule. */
extern RulesSample random_wildcards(uint32_t rules, uint32_t stride, size_t rows, bool has_table,
                                    uint64_t id, const Arena *arena);

/* Whether these are the matches of the rows from `first` on, in order and unsure only by right. */
extern bool sample_agrees(const RulesSample *sample, size_t first, const Matches *matches);

extern Automaton *automaton_of_literal(const char *literal, const Arena *arena);

/* Rule i finds the text "rule<i>.". */
extern RuleSet *numbered_rules(uint32_t rules, uint64_t id, const Arena *arena);

#endif
