/* Random automata and rows for them, and the plain matcher that judges the engines. */
#ifndef GPUGREP_REGEX_SAMPLES_H
#define GPUGREP_REGEX_SAMPLES_H

#include "regex/engine/automaton.h"

/* A chain of about this many states, with loops, skips, branches and anchors. */
extern Automaton *random_automaton(int length, const Arena *arena);

/* Noise around a walk through the automaton, often spoilt. In an allocation of its exact size. */
extern Span random_row(const Automaton *automaton, size_t most_noise, const Arena *arena);

/* Copies of the rows as on an index page: last first, with nothing between or around them. */
extern Span *lay_end_to_end(const Span *rows, size_t count, const Arena *arena);

/* Follows every edge of every active state, as automaton.h defines a match. */
extern bool plainly_matches(const Automaton *automaton, Span row, const Arena *arena);

#endif
