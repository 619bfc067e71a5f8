/* Which keys a rule is found by: see keys.c. */
#ifndef GPUGREP_RULES_KEYS_H
#define GPUGREP_RULES_KEYS_H

#include "regex/engine/automaton.h"
#include "rules/engine/index.h"
#include "rules/engine/wildcards.h"

/* Reading a row with a rule's machine costs about as much as this many hits in the filter. */
#define HITS_PER_CANDIDATE 8

/* How common each window is, in the rows that have been sampled. */
typedef struct Census Census;

extern Census *census_create(const Arena *keep);
extern void census_add(Census *census, Span row);

/* All the keys that a rule could have. */
typedef struct KeyGraph KeyGraph;

/* Returns NULL if the automaton is too large to look for keys in. */
extern KeyGraph *key_graph_of(const Automaton *automaton, const Arena *keep, const Arena *scratch);

/* Returns -1 if the rule is better run on every row. The census may be NULL. */
extern int keys_choose(const KeyGraph *graph, const Census *census, Key **keys,
                       const Arena *scratch);

/* The same for Wildcards, which need only one key. */
extern int keys_choose_one(const Wildcards *wildcards, const Census *census, Key **keys,
                           const Arena *scratch);

/* The first tier whose bytes the key is sure of, or TIERS. */
extern uint32_t key_tier(Key key);

#endif
