/* Batches of pairs: edit distances on the CPU, and the backend's half of the work on a GPU. */
#ifndef GPUGREP_DIFF_PAIRS_H
#define GPUGREP_DIFF_PAIRS_H

#include "device/input.h"
#include "diff/engine/edits.h"

typedef struct Pairs
{
	const Comparison *comparison;
	const Span *texts[SIDES];
	size_t count;
} Pairs;

/* What is kept of a batch while the GPU has it. */
typedef struct PairsJob PairsJob;

extern PairsJob *diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input,
                            const Arena *arena);

/* These return false if the output makes no sense. */
extern bool diffs_unload(const PairsJob *sent, Span output, Edits *edits, const Arena *arena);

#endif
