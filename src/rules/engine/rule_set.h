/*
 * Many patterns, searched for in one pass.
 *
 * One automaton for all of them would explode at ten patterns like 'a.*b'. So an index of short
 * keys (index.h) names the few rules that each row may match, and each of those candidates is then
 * put to its own machine. A rule with no key is a candidate for every row, and costs the others
 * nothing.
 *
 * A rule is an automaton, which gets a machine when it needs one (machines.c), or else Wildcards,
 * which are their own. If those are many, they have an index of their own (literal_table.h).
 */
#ifndef GPUGREP_RULES_RULE_SET_H
#define GPUGREP_RULES_RULE_SET_H

#include "common/bump.h"
#include "regex/engine/machine.h"
#include "regex/engine/recode.h"
#include "rules/engine/keys.h"
#include "rules/engine/literal_table.h"
#include "rules/engine/wildcards_search.h"

/* Of building a machine. */
#define MAX_ATTEMPTS 2

typedef struct RegexRule
{
	const Automaton *automaton; /* NULL if it has words */
	Recoder *recoder;           /* NULL if the machine reads the text as it is */
	bool reads_raw_utf8;        /* the automaton does not tell characters beyond ASCII apart */
	KeyGraph *keys;             /* or NULL */
	int attempts;
	size_t work; /* that the automaton has done since the last */
	const struct RuleSet *words;
} RegexRule;

typedef struct Rule
{
	const Machine *machine; /* or NULL */
	RegexRule *regex;       /* or NULL */
	bool present;
	bool exact; /* otherwise it also accepts rows that do not match */
	bool is_in_table;
	bool is_found_whole; /* there, so that on the CPU a candidate is a match */
} Rule;

typedef struct RuleSet
{
	Arena keep;
	uint32_t count;
	Rule *rules;
	Characters characters;
	Bump wildcards;
	uint32_t wildcards_count;
	uint32_t literal_count; /* of those, the ones with no gap inside */
	uint32_t few_literals;  /* so many can do without a LiteralTable */
	size_t reach;           /* no rule reads more of a row */
	size_t machine_bytes;
	size_t built; /* machines */
	size_t recoder_allowance;
	RuleIndex *index;
	LiteralTable *literals; /* or NULL */
	uint32_t indexed;       /* rules that are not in that */

	/* For each rule, the last of all rows ever searched that it was a candidate for. */
	uint64_t *last_row;
	uint64_t rows_searched;

	/* Once enough work has been wasted on false candidates, text is sampled for better keys. */
	Census *census;
	size_t waste;
	size_t patience;
	size_t bytes_to_sample;

	/* For trips to the GPU. */
	uint64_t id;          /* names the machines in its cache */
	const Span *machines; /* or NULL until they are first sent */
	bool is_on_gpu;
	uint32_t gpu_load; /* to expect */
	int gpu_overflows; /* batches whose matches did not all fit in the output */
} RuleSet;

/* The rules that a run of rows match. */
typedef struct Matches
{
	size_t rows;
	uint32_t *starts; /* row r has rules[starts[r]] up to rules[starts[r + 1]], ascending */
	uint32_t *rules;
} Matches;

static inline bool
rule_is_wildcards(const Rule *rule)
{
	return rule->machine != NULL && rule->regex == NULL;
}

/* A rule that is never set never matches. Set its `characters` before it is finished. */
extern RuleSet *rule_set_create(uint32_t count, const Arena *keep);

/* Without an automaton, the rule may match any row. It keeps a copy, and the recoder. */
extern void rule_set_add(RuleSet *set, uint32_t number, const Automaton *automaton, bool exact,
                         Recoder *recoder, const Arena *scratch);

extern void rule_set_add_wildcards(RuleSet *set, uint32_t number, const Wildcards *wildcards);

/* A rule that is unsure of each row with a key of another set's rules. That set must last. */
extern void rule_set_add_words(RuleSet *set, uint32_t number, const RuleSet *words);

/* `id` must differ from that of every other set that shares a GPU, or be 0 for no name. */
extern void rule_set_finish(RuleSet *set, uint64_t id, const Arena *scratch);

/* For the GPU, which can run a rule only if it has a machine. */
extern void rule_set_build_machines(RuleSet *set, const Arena *scratch);

/* Searches at least the first row, and stops early if the matches grow too many. */
extern Matches rule_set_search(RuleSet *set, const Span *rows, size_t count, const Arena *scratch);

/* The same, but each row's list ends at its first sure match. */
extern Matches rule_set_search_first(RuleSet *set, const Span *rows, size_t count,
                                     const Arena *scratch);

/*
 * Shows the set rows that it is about to search. It may then replace its index. With `is_all`, no
 * more will be shown before many are searched.
 */
extern void rule_set_learn(RuleSet *set, const Span *rows, size_t count, bool is_all,
                           const Arena *scratch);

#endif
