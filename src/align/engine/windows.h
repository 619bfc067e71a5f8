/* Cuts a pair with one very long side into overlapping windows, which can be scored side by side.
 */
#ifndef GPUGREP_ALIGN_WINDOWS_H
#define GPUGREP_ALIGN_WINDOWS_H

#include "align/engine/search.h"

/* A shorter text is never cut. */
#define LONG_TEXT 32768

typedef struct Windows
{
	Search whole;
	Search search;    /* of the windows, among which is each pair that was not cut */
	uint32_t *owners; /* each window's pair, or NULL if nothing was cut */
} Windows;

extern Windows windows_cut(const Search *search, const Arena *arena);

/* From the hits of the windows, those of the whole pairs. */
extern void windows_join(const Windows *windows, const Hit *window_hits, Hit *hits);

#endif
