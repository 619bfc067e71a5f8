/*
 * A pair's texts as characters. A character's token is its bytes, the first of them lowest, so
 * no encoding needs more than its table of lengths. Damaged text is cut as character_length() cuts
 * it, and no read goes past the unit in which a text ends.
 */
#pragma once

#include "common/text.h"
#include "diff/gpu/launch.h"
#include "scan.cuh"

/* Here is_ascii also holds for any text in a single-byte encoding. */
__device__ __forceinline__ RowText
text_of_pair(const DevicePairs &pairs, int side, uint32_t row)
{
	RowText text = text_of_row(pairs.columns[side], pairs.columns[side].rows == 1 ? 0 : row);

	text.is_ascii |= pairs.character_lengths == nullptr;
	return text;
}

struct CharacterReader
{
	RowText text;
	const uint8_t *lengths; /* may be null if the text is ASCII */
	uint32_t offset = 0;

	__device__ __forceinline__ uint32_t next()
	{
		uint32_t token = __ldg(text.bytes + offset++);

		if (token < 128 || text.is_ascii)
			return token;

		uint32_t bits = 8 * min((uint32_t) __ldg(lengths + token), (uint32_t) MAX_CHARACTER_BYTES);

#pragma unroll 1
		for (uint32_t shift = 8; shift < bits && offset < text.length; shift += 8, offset++)
		{
			uint32_t byte = __ldg(text.bytes + offset);

			if (byte < 128)
				break;
			token |= byte << shift;
		}
		return token;
	}

	/* Reads the characters that start in the unit at `start`, and returns a bit for each. */
	__device__ __forceinline__ uint32_t read_starts(uint32_t start)
	{
		uint32_t bits = 0;

		for (; offset < min(start + PACKED_UNIT, text.length); next())
			bits |= 1u << (offset - start);
		return bits;
	}
};

/*
 * Where a unit's first character starts depends on all that came before, since in some encodings
 * any byte above 127 may start one. But it starts at one of four places. A unit's map tells where
 * the next unit's starts, in a hexadecimal digit for each of them, and a scan composes the maps.
 */
constexpr uint32_t SAME_PLACES = 0x3210;

__device__ __forceinline__ uint32_t
mapped(uint32_t map, uint32_t place)
{
	return map >> 4 * place & 3;
}

__device__ __forceinline__ uint32_t
compose(uint32_t first, uint32_t second)
{
	uint32_t map = 0;

#pragma unroll
	for (uint32_t place = 0; place < MAX_CHARACTER_BYTES; place++)
		map |= mapped(second, mapped(first, place)) << 4 * place;
	return map;
}

/* A text's last unit leads to place 0, so a scan can run on into the next text. */
__device__ __forceinline__ uint32_t
unit_map(RowText text, const uint8_t *lengths, uint32_t start)
{
	uint32_t map = 0;

	if (text.is_ascii || start + PACKED_UNIT > text.length)
		return 0;
#pragma unroll 1
	for (uint32_t place = 0; place < MAX_CHARACTER_BYTES; place++)
	{
		CharacterReader reader = {text, lengths, start + place};

		reader.read_starts(start);
		map |= reader.offset % MAX_CHARACTER_BYTES << 4 * place;
	}
	return map;
}

/* The map of this lane's unit and those below it. */
__device__ __forceinline__ uint32_t
warp_inclusive_map(uint32_t map)
{
#pragma unroll
	for (uint32_t distance = 1; distance < WARP; distance *= 2)
	{
		uint32_t below = __shfl_up_sync(WHOLE_WARP, map, distance);

		map = threadIdx.x % WARP >= distance ? compose(below, map) : map;
	}
	return map;
}

/* And from that, the map of only those below it. */
__device__ __forceinline__ uint32_t
map_before(uint32_t inclusive)
{
	uint32_t below = __shfl_up_sync(WHOLE_WARP, inclusive, 1);

	return threadIdx.x % WARP == 0 ? SAME_PLACES : below;
}

/* Takes `place` through the maps of the whole block. Returns what it was before this thread's. */
template <uint32_t THREADS>
__device__ __forceinline__ uint32_t
scan_places(uint32_t map, uint32_t &place)
{
	__shared__ uint32_t warp_maps[THREADS / WARP];
	uint32_t inclusive = warp_inclusive_map(map);
	uint32_t before = map_before(inclusive);
	uint32_t own = 0;

	if (threadIdx.x % WARP == WARP - 1)
		warp_maps[threadIdx.x / WARP] = inclusive;
	__syncthreads();
	for (uint32_t warp = 0; warp < THREADS / WARP; warp++)
	{
		if (warp == threadIdx.x / WARP)
			own = mapped(before, place);
		place = mapped(warp_maps[warp], place);
	}
	__syncthreads(); /* the next call reuses warp_maps */
	return own;
}
