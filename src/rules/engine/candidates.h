/* The CPU's search of a rule set's index. */
#ifndef GPUGREP_RULES_CANDIDATES_H
#define GPUGREP_RULES_CANDIDATES_H

#include "rules/engine/rule_set.h"

/* The text that is scanned must have this many readable bytes before it and after it. */
#define SCAN_MARGIN 64

typedef struct Pairs
{
	Pair *items;
	size_t count;
	size_t capacity;
} Pairs;

/*
 * Appends the candidates for a column's rows, in order of row and then rule. Stops after the row
 * that brings them to `most`, and returns the number of rows that it has done.
 */
extern uint32_t find_candidates(RuleSet *set, const PackedColumn *column, size_t most, Pairs *pairs,
                                const Arena *scratch);

#endif
