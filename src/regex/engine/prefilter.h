/*
 * A quick test on a row's bytes that every matching row passes.
 *
 * It looks for any of eight fingerprints, each a few adjacent bytes in and around a literal of the
 * pattern. A fingerprint gives, for each of its bytes, the allowed low and high four bits. One
 * vector shuffle then tests 32 bytes' nibbles against all eight, with letter case and small
 * classes at no extra cost. (The idea is that of Hyperscan's Teddy.) Nothing verifies a hit: the
 * row just goes on to the machine.
 */
#ifndef GPUGREP_REGEX_PREFILTER_H
#define GPUGREP_REGEX_PREFILTER_H

#include "regex/engine/automaton.h"

#define FINGERPRINTS 8
#define MAX_FINGERPRINT_BYTES 4

typedef struct Prefilter
{
	int width; /* bytes in each fingerprint */

	bool passes_non_ascii; /* with or without a fingerprint */

	/* For each byte of a fingerprint and each nibble, a bit for each fingerprint that allows it. */
	uint8_t low[MAX_FINGERPRINT_BYTES][16];
	uint8_t high[MAX_FINGERPRINT_BYTES][16];

	/* The same by whole bytes, for the portable search: byte i of an entry is for byte i. */
	uint32_t by_byte[SYMBOLS];

	/* And by their low seven bits, which is as many as one AVX-512 permutation can look up. */
	uint8_t by_seven_bits[MAX_FINGERPRINT_BYTES][SYMBOLS / 2];

	/* The literals that the fingerprints were taken from, to show to users. */
	int literal_count;
	Span *literals;
} Prefilter;

/* Returns NULL if the pattern has no literals that are worth looking for. */
extern Prefilter *prefilter_build(const Automaton *automaton, const Arena *keep,
                                  const Arena *scratch);

/* Fills in the other tables from `width`, `low` and `high`. */
extern void prefilter_derive_tables(Prefilter *prefilter);

/* Lists the rows that pass, and returns their number. */
extern size_t prefilter_search(const Prefilter *prefilter, const Span *rows, size_t count,
                               uint32_t *passed, const Arena *arena);

#endif
