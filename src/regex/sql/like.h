/* LIKE by plain comparison, for the patterns that an automaton is no faster at. */
#ifndef GPUGREP_REGEX_SQL_LIKE_H
#define GPUGREP_REGEX_SQL_LIKE_H

#include "pipeline/function.h"

/* Whether only the start of a text is compared, as with 'a_c%'. */
extern bool like_is_bounded(Span pattern);

extern bool like_prefers_comparing(Span pattern);

/* The pattern must not end in an escape. */
extern void like_compare(Span pattern, const Span *texts, int count, uint8 *verdicts);

#endif
