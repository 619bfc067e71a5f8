/*
 * A pair's texts as characters. A character's token is its bytes, the first of them lowest, so
 * no encoding needs more than its table of lengths. Damaged text is cut as character_length() cuts
 * it, and no read goes past the unit in which a text ends.
 */
#pragma once

#include "common/text.h"
#include "diff/gpu/launch.h"
#include "places.cuh"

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
