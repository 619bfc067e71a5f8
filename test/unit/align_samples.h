/* Random scorings and pairs, and the textbook algorithm that judges the alignment engines. */
#ifndef GPUGREP_ALIGN_SAMPLES_H
#define GPUGREP_ALIGN_SAMPLES_H

#include "align/engine/search.h"
#include "align/engine/traceback.h"

extern AlignMode sample_mode; /* of each random scoring */
extern const char *const mode_names[ALIGN_MODES];

/* Scores and penalties of up to about `scale`. A matrix has 20 letters and is not symmetric. */
extern Scoring random_scoring(bool has_matrix, int32_t scale);

/* Symbols from 1 to `letters`, in an allocation of their exact size. */
extern Sequence random_sequence(size_t length, int letters, uint32_t width, const Arena *arena);

/* A random sequence that, more often than not, holds a mutated piece of the query. */
extern Sequence random_relative(Sequence query, size_t length, int letters, const Arena *arena);

/* A short sequence and, on either side, one that is long enough to be cut into windows. */
extern Pair thin_pair(const Scoring *scoring, int round, const Arena *arena);

/* The recurrence of Gotoh, in 64 bits. Given a path, it sets the starts too. */
extern Hit plainly_align(const Scoring *scoring, const Pair *pair, Path *path, const Arena *arena);

/* Whether an engine's hits are those of plainly_align(). Describes the first that is not. */
extern bool hits_are_right(const Search *search, const Hit *hits, const Arena *arena);

#endif
