/* The keys (common/summary.h) that a set of rows must have, for any of them to match a pattern. */
#ifndef GPUGREP_REGEX_NEEDLES_H
#define GPUGREP_REGEX_NEEDLES_H

#include "common/summary.h"
#include "regex/engine/automaton.h"

typedef struct Needles Needles;

/*
 * Without an automaton, any row may match. With `is_cased`, it is for a row's lower() or
 * upper(), except that it may also take ASCII in the other case.
 */
extern Needles *needles_of(const Automaton *automaton, bool is_cased, const Arena *keep,
                           const Arena *scratch);

/* If not, none of the summary's rows matches. */
extern bool needles_may_match(Needles *needles, Summary *summary);

#endif
