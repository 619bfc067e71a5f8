/* Building the machines, and running them on the CPU. */
#ifndef GPUGREP_REGEX_ENGINES_H
#define GPUGREP_REGEX_ENGINES_H

#include "regex/engine/automaton.h"
#include "regex/engine/machine.h"

/* Rows to search, and where their answers go. */
typedef struct Search
{
	const Span *rows;
	const uint32_t *chosen; /* the rows to look at */
	size_t count;           /* of those */
	uint8_t *matched;       /* by row */
	bool anchored;
	const Arena *arena;

	/* By row, or NULL: set if the part that was read had a byte above 127. */
	bool *non_ascii;
} Search;

/*
 * Returns NULL if the DFA would pass most_states, or take too long to build. With raw_utf8 it
 * reads UTF-8 bytes instead of symbols, which needs automaton_ignores_groups().
 */
extern Dfa *dfa_build(const Automaton *automaton, int most_states, bool raw_utf8, const Arena *keep,
                      const Arena *scratch);

/* The CPU's form of a DFA, in which a state is the address of its row of next states. */
typedef struct LinkedDfa LinkedDfa;

extern LinkedDfa *dfa_link(const Dfa *dfa, const Arena *keep);
extern void dfa_search(const LinkedDfa *dfa, const Search *search);

/* Returns NULL if the positions do not fit in NFA_MAX_WORDS. */
extern Nfa *nfa_build(const Automaton *automaton, const Arena *keep, const Arena *scratch);
extern void nfa_search(const Nfa *nfa, const Search *search);

#endif
