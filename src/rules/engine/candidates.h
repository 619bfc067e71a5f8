/* What the parts of a rule set's engine share on the CPU. */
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

/* Seven bytes before the place must be readable. */
static inline uint64_t
window_at(const uint8_t *place)
{
	uint64_t bytes;

	memcpy(&bytes, place - 7, sizeof(bytes));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	bytes = __builtin_bswap64(bytes);
#endif
	return FOLD(bytes, UINT64_C(0x0101010101010101));
}

/* A LastBytes, which needs the same. */
static inline uint64_t
last_bytes_at(const uint8_t *last, uint32_t count)
{
	return window_at(last) & UINT64_MAX << (64 - 8 * count);
}

#define WORD_PLACES 64

/* filter.c: sets a bit for each place of so many words that passes, and leaves the others alone. */
extern void filter_places(const uint32_t *filter, uint32_t word_bits, uint32_t tier,
                          const uint8_t *text, size_t words, uint64_t *passed);

/* literal_table_build.c: makes the table for the rules that are marked as in it. */
extern void literal_table_build(RuleSet *set, const Arena *scratch);

/* machines.c. The second returns false if a candidate that is not Wildcards is sure not to match.
 */
extern void rule_build_machine(RuleSet *set, Rule *rule, const Arena *scratch);
extern bool regex_rule_may_match(RuleSet *set, Rule *rule, Span row, const Arena *scratch);

/*
 * Appends the candidates for a column's rows, in order of row and then rule. Stops after the row
 * that brings them to `most`, and returns the number of rows that it has done.
 */
extern uint32_t find_candidates(RuleSet *set, const PackedColumn *column, size_t most, Pairs *pairs,
                                const Arena *scratch);

#endif
