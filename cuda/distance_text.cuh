/* How a thread reads a whole text, 16 characters at a time. */
#pragma once

#include "diff_text.cuh"
#include "distance/gpu/launch.h"

struct WideReader : CharacterReader
{
	/* Calls take(token, true) for the next characters: 16 of them, or `left` if that is fewer. */
	template <typename Take>
	__device__ __forceinline__ void read_unit(int32_t left, Take take)
	{
#pragma unroll 1
		for (left = lesser(left, PACKED_UNIT); left > 0; left--)
			take(next(), true);
	}

	__device__ __forceinline__ void skip_unit()
	{
		read_unit(PACKED_UNIT, [](uint32_t, bool) {});
	}
};

/* The same for a text whose bytes are its characters. */
struct ByteReader : CharacterReader
{
	/*
	 * Bytes come four at a time, so that their masks are loaded together. Those past the end come
	 * as take(byte, false).
	 */
	template <typename Take>
	__device__ __forceinline__ void read_unit(int32_t left, Take take)
	{
		uint4 unit = __ldg((const uint4 *) (text.bytes + offset));

		skip_unit();
#pragma unroll 1
		for (left = lesser(left, PACKED_UNIT); left > 0; left -= 4)
		{
#pragma unroll
			for (int32_t i = 0; i < 4; i++)
				take(__byte_perm(unit.x, 0, 0x4440 + i), i < left);
			unit = make_uint4(unit.y, unit.z, unit.w, 0);
		}
	}

	__device__ __forceinline__ void skip_unit()
	{
		offset += PACKED_UNIT;
	}
};

__device__ __forceinline__ int32_t
count_characters(RowText text, const uint8_t *lengths)
{
	int32_t count = 0;

	if (text.is_ascii)
		return text.length;
	for (CharacterReader reader = {text, lengths}; reader.offset < text.length; reader.next())
		count++;
	return count;
}
