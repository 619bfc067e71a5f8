/*
 * A short text that many others are compared with, on the CPU. Its characters are the columns of
 * every table, so their masks are made once.
 *
 * Texts are read as symbols, a byte for each character. An ASCII character is its own symbol, so
 * most texts are read in place. The needle's other characters are numbered from 128, and those
 * that it lacks share a number. A symbol's mask is the AND of those of its two hexadecimal digits,
 * which keeps the tables small enough to be made for one row, or to be looked up by a shuffle.
 */
#ifndef GPUGREP_DISTANCE_NEEDLE_H
#define GPUGREP_DISTANCE_NEEDLE_H

#include "diff/engine/tokens.h"
#include "distance/engine/limits.h"

/* So that a distance fits in a byte. */
#define MAX_NEEDLE_LENGTH 255
#define NEEDLE_WORDS 4

#define WIDE_SLOTS 256

/* The rows that needle_sweep_lanes() takes at once. */
#define NEEDLE_LANES 32

typedef struct Needle
{
	const Comparison *comparison;
	int32_t length;
	uint64_t masks[NEEDLE_WORDS][2][16]; /* by a symbol's low digit, and by its high one */

	/* A hash table of the characters that are not ASCII, which is set only if there are any. */
	int32_t wide_count;
	uint32_t wide_tokens[WIDE_SLOTS];
	uint8_t wide_symbols[WIDE_SLOTS];
} Needle;

/* Returns false if the text is empty, too long, or has too many different characters. */
extern bool needle_prepare(Needle *needle, const Comparison *comparison, Span text);

/* The symbols of each chosen row. Release what it returns, if not NULL, when done with them. */
extern void *needle_recode_rows(const Needle *needle, const Span *rows, const uint32_t *chosen,
                                size_t count, Span *symbols, const Arena *arena);

extern Nearest needle_sweep(const Needle *needle, Span symbols, const Arena *arena);

/*
 * Needs use_avx2, and sets found[row] for each chosen row. With a measure of whole texts, a row
 * may have MAX_NEEDLE_LENGTH symbols at most, and only the distance is set.
 */
extern void needle_sweep_lanes(const Needle *needle, Measure measure, const Span *symbols,
                               const uint32_t *chosen, size_t count, Nearest *found,
                               const Arena *arena);

#endif
