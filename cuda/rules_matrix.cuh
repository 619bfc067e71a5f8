/*
 * A slice's candidates. A matrix with a bit for each row and rule both drops repeated nominations
 * and puts the matches in order. With thousands of rules a row's bits would take longer to clear
 * than its text to search, so it has a small hash table in their place.
 */
#pragma once

#include "packed.cuh"
#include "rules/gpu/launch.h"

#define KERNEL extern "C" __global__ void __launch_bounds__(RULES_THREADS)

__device__ __forceinline__ uint32_t *
words_of(const RulesLaunch &launch, uint32_t row)
{
	return &launch.matrix[(row - launch.first_row) * launch.row_words];
}

__device__ __forceinline__ uint32_t *
slot_of(const RulesLaunch &launch, Pair pair, uint32_t probe)
{
	return words_of(launch, pair.row) + ((pair.rule * HASH_FACTOR >> 24) + probe) % SPARSE_SLOTS;
}

__device__ __forceinline__ RowTally &
tally_of(const RulesLaunch &launch, uint32_t row)
{
	return launch.tallies[row - launch.first_row];
}

__device__ __forceinline__ void
skip_row(const RulesLaunch &launch, uint32_t row)
{
	atomicOr(&tally_of(launch, row).unsure, ROW_SKIPPED);
}

/* Returns whether it is new, and there was room. */
__device__ __forceinline__ bool
enter_pair(const RulesLaunch &launch, Pair pair)
{
	uint32_t bit = 1u << pair.rule % 32;

	if (!launch.is_sparse)
		return !(atomicOr(words_of(launch, pair.row) + pair.rule / 32, bit) & bit);
#pragma unroll 1
	for (uint32_t probe = 0; probe < SPARSE_SLOTS; probe++)
	{
		uint32_t before = atomicCAS(slot_of(launch, pair, probe), 0u, pair.rule + 1);

		if (before == 0 || before == pair.rule + 1)
			return before == 0;
	}
	skip_row(launch, pair.row);
	return false;
}

/* Nothing is entered after this, so a hole ends no search. */
__device__ __forceinline__ void
remove_pair(const RulesLaunch &launch, Pair pair)
{
	uint32_t probe = 0;

	if (!launch.is_sparse)
		atomicAnd(words_of(launch, pair.row) + pair.rule / 32, ~(1u << pair.rule % 32));
	else
		while (atomicCAS(slot_of(launch, pair, probe), pair.rule + 1, 0u) != pair.rule + 1)
			probe++;
}
