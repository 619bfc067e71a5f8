/* Cuts a pair with one very long side into overlapping windows, which can be scored side by side.
 */
#ifndef GPUGREP_ALIGN_WINDOWS_H
#define GPUGREP_ALIGN_WINDOWS_H

#include "align/engine/search.h"

/* A shorter text is never cut. */
#define LONG_TEXT 32768

typedef struct Cut
{
	size_t count; /* of windows; 1 for a pair that stays whole */
	size_t stride;
	size_t span;
} Cut;

/* These read no symbols, so the pair may be on the GPU. */
extern Cut cut_of(const Scoring *scoring, const Pair *pair);
extern Pair window_of(Pair pair, Cut cut, size_t number);

/* Makes a window's hit the whole pair's, if it beats the best so far. */
extern void window_offer(const Pair *whole, const Pair *window, Hit hit, Hit *best);

typedef struct Windows
{
	Search whole;
	Search search;    /* of the windows, among which is each pair that was not cut */
	uint32_t *owners; /* each window's pair, or NULL if nothing was cut */
} Windows;

extern Windows windows_cut(const Search *search, const Arena *arena);

/* From the hits of the windows, those of the whole pairs. Something must have been cut. */
extern void windows_join(const Windows *windows, const Hit *window_hits, Hit *hits);

#endif
