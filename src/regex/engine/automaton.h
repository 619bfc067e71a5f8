/*
 * A search NFA, which every regex engine is built from. There is no regex parser here: the
 * server's compiler makes the NFA, and regex/sql/import.c copies it into this form.
 *
 * It reads one symbol for each character and then END_OF_ROW. The row matches if that leaves the
 * final state active. For 'ab$':
 *
 *           any
 *          +---+                                                 all
 *          v   |                                                +---+
 *         (pre) --any--> (1) --a--> (2) --b--> (3) --END_OF_ROW--> (final)
 *
 * with pre and 1 active at first. Anchors and word boundaries are already ordinary edges.
 *
 * A symbol is a byte. In a single-byte encoding it is the character itself, and so is an ASCII
 * character in any encoding. Otherwise the pattern sorts the non-ASCII characters into a few
 * groups that it cannot tell apart, and symbols from 128 up stand for the groups (see recode.h).
 */
#ifndef GPUGREP_REGEX_AUTOMATON_H
#define GPUGREP_REGEX_AUTOMATON_H

#include "common/arena.h"

#define SYMBOLS 256
#define END_OF_ROW 0 /* text holds no NUL, so the symbol is free */
#define FIRST_GROUP 128

typedef struct SymbolSet
{
	uint64_t words[SYMBOLS / 64];
} SymbolSet;

typedef struct Edge
{
	int from;
	int to;
	SymbolSet symbols;
} Edge;

/* The characters of a group, if they are few enough to be part of a literal. */
typedef struct Spelling
{
	int count; /* above 2 if there are more, or the encoding is not UTF-8 */
	uint32_t code_points[2];
} Spelling;

typedef enum Encoding
{
	ENCODING_SINGLE_BYTE,
	ENCODING_UTF8,
	ENCODING_OTHER_MULTIBYTE
} Encoding;

typedef struct Automaton
{
	int states;
	int final;
	bool *initial;

	int edge_count;
	Edge *edges;
	int *first_edge; /* state s has edges first_edge[s] up to first_edge[s + 1] */

	Encoding encoding;
	bool folds_case;
	Spelling groups[SYMBOLS - FIRST_GROUP];
} Automaton;

/* Makes an automaton with no edges but the final state's loop. */
extern Automaton *automaton_create(int states, int final, int most_edges, const Arena *arena);
extern void automaton_add_edge(Automaton *automaton, int from, int to, SymbolSet symbols);

/* Call after the last edge is added. Orders the edges and sets first_edge. */
extern void automaton_finish(Automaton *automaton, const Arena *arena);

/* Finds these sets of symbols, one after the other, anywhere in a row. */
extern Automaton *automaton_of_sequence(const SymbolSet *sequence, int length, const Arena *arena);

/* Whether most rows will be settled in their first bytes. */
extern bool automaton_is_anchored(const Automaton *automaton);

/* Whether every edge takes all non-ASCII characters or none. */
extern bool automaton_ignores_groups(const Automaton *automaton);

extern SymbolSet symbols_between(int first, int last);

static inline bool
symbols_contain(const SymbolSet *set, int symbol)
{
	return set->words[symbol / 64] >> (symbol % 64) & 1;
}

static inline void
symbols_add(SymbolSet *set, int symbol)
{
	set->words[symbol / 64] |= UINT64_C(1) << (symbol % 64);
}

static inline void
symbols_merge(SymbolSet *set, const SymbolSet *other)
{
	for (int word = 0; word < SYMBOLS / 64; word++)
		set->words[word] |= other->words[word];
}

static inline bool
symbols_equal(const SymbolSet *a, const SymbolSet *b)
{
	return memcmp(a, b, sizeof(SymbolSet)) == 0;
}

static inline int
symbols_ascii_count(const SymbolSet *set)
{
	return __builtin_popcountll(set->words[0]) + __builtin_popcountll(set->words[1]);
}

/* The first member at or after `from`, or SYMBOLS. */
static inline int
symbols_next(const SymbolSet *set, int from)
{
	for (; from < SYMBOLS; from = (from | 63) + 1)
	{
		uint64_t rest = set->words[from / 64] >> (from % 64);

		if (rest != 0)
			return from + __builtin_ctzll(rest);
	}
	return SYMBOLS;
}

#endif
