/*
 * A pair's texts as characters. A character's token is its bytes, the first of them lowest, so
 * no encoding needs more than its table of lengths. Damaged text is cut as character_length() cuts
 * it, and no read goes past the unit in which a text ends.
 */
#pragma once

#include "distance/gpu/launch.h"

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
struct ByteReader
{
	RowText text;
	const uint8_t *lengths; /* unused */
	uint32_t offset = 0;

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
