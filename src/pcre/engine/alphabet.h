/* Which symbol of an automaton stands for each character of a parsed pattern. */
#ifndef GPUGREP_PCRE_ALPHABET_H
#define GPUGREP_PCRE_ALPHABET_H

#include "pcre/engine/syntax.h"
#include "regex/engine/automaton.h"

/* The codes beyond ASCII are cut into intervals, each wholly in or out of every set. */
typedef struct CodeAlphabet
{
	Encoding encoding;
	const uint32_t *byte_codes; /* in a single-byte encoding, the code of each byte */
	size_t count;
	uint32_t *starts; /* with one more for the end */
	uint8_t *symbols;
	int groups; /* of intervals that no set tells apart */
} CodeAlphabet;

extern CodeAlphabet *alphabet_create(const Syntax *syntax, Encoding encoding,
                                     const uint32_t *byte_codes, const Arena *keep,
                                     const Arena *scratch);

/* If not, some groups share a symbol, and an automaton accepts too much. */
static inline bool
alphabet_is_exact(const CodeAlphabet *alphabet)
{
	return alphabet->groups <= SYMBOLS - FIRST_GROUP;
}

/* For a code beyond ASCII, in a multibyte encoding. */
extern uint8_t alphabet_symbol(const CodeAlphabet *alphabet, uint32_t code);

extern SymbolSet alphabet_symbols(const CodeAlphabet *alphabet, const CharacterSet *set);

/* Sets an automaton's encoding and groups. */
extern void alphabet_describe(const CodeAlphabet *alphabet, Automaton *automaton);

#endif
