/*
 * What a backend asks of the device process, for diffs and edit distances alike.
 *
 * The columns hold the old and the new tokens, as uint32_t. For GOAL_LEVENSHTEIN, one of them may
 * have a single row that serves every pair.
 *
 * The output is an int32_t for each pair: its distance, or TOO_FAR if that is past its cap.
 * For GOAL_SCRIPT there follow, for each pair that is not too far, the ascending numbers of its
 * changed old tokens and then those of the new.
 */
#ifndef GPUGREP_DIFF_GPU_REQUEST_H
#define GPUGREP_DIFF_GPU_REQUEST_H

#include <stdint.h>

typedef enum Goal
{
	GOAL_SCRIPT,
	GOAL_INDELS,
	GOAL_LEVENSHTEIN,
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

#endif
