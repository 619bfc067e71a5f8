/*
 * What a backend asks of the device process for diffs.
 *
 * The columns hold the old and the new tokens, as uint32_t.
 *
 * The output is an int32_t for each pair: its distance, or TOO_FAR if that is past its cap.
 * For GOAL_SCRIPT there follow, for each pair that is not too far, the ascending numbers of its
 * changed old tokens and then those of the new.
 */
#ifndef GPUGREP_DIFF_GPU_REQUEST_H
#define GPUGREP_DIFF_GPU_REQUEST_H

#include "device/input.h"
#include "diff/engine/edits.h"

typedef enum Goal
{
	GOAL_SCRIPT,
	GOAL_INDELS,
	GOALS
} Goal;

typedef struct PairsRequest
{
	uint32_t goal;
	uint32_t token_bits; /* no token has a higher bit than these */
	int32_t caps[];      /* for each pair */
} PairsRequest;

/* How many tokens a script of this distance changes on one side. */
static inline int32_t
changed_count(int32_t distance, int32_t length, int32_t other_length)
{
	return length - (length + other_length - distance) / 2;
}

/* What is kept of a batch while the GPU has it. */
typedef struct PairsJob PairsJob;

extern PairsJob *diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input,
                            const Arena *arena);

/* Returns false if the output makes no sense. */
extern bool diffs_unload(const PairsJob *sent, Span output, Edits *edits, const Arena *arena);

#endif
