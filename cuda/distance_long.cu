/*
 * What long pairs need before and after their sweeps: a list of them, their tokens, and their
 * numbers put in place. A block decodes a pair, each thread a unit at a time.
 */
#include "diff_text.cuh"
#include "diff_trim.cuh"
#include "distance/gpu/launch.h"

extern "C" __global__ void
__launch_bounds__(LIST_THREADS) distance_list(ListLaunch launch)
{
	for (uint32_t row = blockIdx.x * LIST_THREADS + threadIdx.x; row < launch.pairs.count;
	     row += gridDim.x * LIST_THREADS)
	{
		if (launch.numbers[row] != LONG_PAIR)
			continue;

		uint32_t slot = atomicAdd(launch.found, 1u);

		if (slot >= launch.room)
			return;
		launch.listed[slot] = {row,
		                       {text_of_pair(launch.pairs, OLD, row).length,
		                        text_of_pair(launch.pairs, NEW, row).length}};
	}
}

/* Returns the text's characters, and adds the bits of this thread's tokens. */
__device__ __forceinline__ int32_t
decode(RowText text, const uint8_t *lengths, uint32_t *tokens, uint32_t &token_bits)
{
	uint32_t count = 0;
	uint32_t place = 0;

	if (text.is_ascii)
	{
		for (uint32_t i = threadIdx.x; i < text.length; i += DECODE_THREADS)
			tokens[i] = __ldg(text.bytes + i);
		return text.length;
	}
	for (uint32_t first = 0; first < text.length; first += DECODE_THREADS * PACKED_UNIT)
	{
		uint32_t start = first + threadIdx.x * PACKED_UNIT;
		uint32_t own = scan_places<DECODE_THREADS>(unit_map(text, lengths, start), place);
		CharacterReader reader = {text, lengths, start + own};
		uint32_t characters = __popc(CharacterReader(reader).read_starts(start));
		BlockSum sum = block_sum<DECODE_THREADS>(characters);

		for (uint32_t i = 0; i < characters; i++)
			token_bits |= tokens[count + sum.before + i] = reader.next();
		count += sum.total;
	}
	return count;
}

extern "C" __global__ void
__launch_bounds__(DECODE_THREADS) distance_decode(DecodeLaunch launch)
{
	Decoding &decoding = launch.decodings[blockIdx.x];
	Box box = decoding.box;
	uint32_t token_bits = 0;

#pragma unroll
	for (int side = OLD; side < SIDES; side++)
		box.length[side] =
			decode(text_of_pair(launch.pairs, side, decoding.row), launch.pairs.character_lengths,
		           launch.tokens + box.start[side], token_bits);
	if (token_bits > UINT8_MAX)
		atomicOr(&decoding.token_bits, token_bits);

	Box middle = launch.trims ? block_trim<DECODE_THREADS>(launch.tokens, box) : box;

	if (threadIdx.x != 0)
		return;
	decoding.characters = box_size(box);
	decoding.box = middle;
}

extern "C" __global__ void
__launch_bounds__(LIST_THREADS) distance_store(StoreLaunch launch)
{
	uint32_t index = blockIdx.x * LIST_THREADS + threadIdx.x;

	if (index < launch.count)
		launch.numbers[launch.answers[index].row] = launch.answers[index].number;
}
