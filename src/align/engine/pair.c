#include "align/engine/pair.h"

#define KEY_BYTES 3

bool
pairs_share_query(const Pair *pairs, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (pairs[i].query.symbols != pairs[0].query.symbols ||
		    pairs[i].query.length != pairs[0].query.length)
			return false;
	return true;
}

/* A radix sort, since comparing would take longer than aligning short pairs does. */
void
pairs_sort(const Pair *pairs, uint32_t *numbers, size_t count, const Arena *arena)
{
	uint64_t *memory = arena_allocate(arena, 2 * count, sizeof(uint64_t));
	uint64_t *from = memory;
	uint64_t *to = memory + count;
	uint64_t varying = 0;

	for (size_t i = 0; i < count; i++)
	{
		const Pair *pair = &pairs[numbers[i]];
		uint32_t key = length_bin(pair->query.length, 3) << 16 | length_bin(pair->seq.length, 8);

		from[i] = (uint64_t) ~key << 32 | numbers[i];
		varying |= from[i] ^ from[0];
	}
	for (int shift = 32; shift < 32 + 8 * KEY_BYTES; shift += 8)
	{
		if ((uint8_t) (varying >> shift) == 0)
			continue;

		uint32_t starts[256 + 1] = {0};
		uint64_t *sorted = to;

		for (size_t i = 0; i < count; i++)
			starts[(uint8_t) (from[i] >> shift) + 1]++;
		for (int digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			sorted[starts[(uint8_t) (from[i] >> shift)]++] = from[i];
		to = from;
		from = sorted;
	}
	for (size_t i = 0; i < count; i++)
		numbers[i] = (uint32_t) from[i];
	arena_release(arena, memory);
}
