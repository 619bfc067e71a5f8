/* A pattern's trip to the GPU, as the sender sees it. */
#ifndef GPUGREP_REGEX_GPU_REQUEST_H
#define GPUGREP_REGEX_GPU_REQUEST_H

#include "regex/engine/matcher.h"

/*
 * The program for a matcher that has a machine. A few of the rows are sampled for the scripts that
 * they are written in, so that the GPU can recode them.
 */
extern Span regex_program(Matcher *matcher, bool exact, const Span *rows, size_t count,
                          const Arena *scratch);

/* Takes an output's note, so that the next program has the characters that this one lacked. */
extern void regex_review(Matcher *matcher, uint64_t note, const Arena *scratch);

#endif
