/*
 * Where each token stands in a word of columns, for each lane of a block that is one warp.
 *
 * A mask for every distinct token would not fit in shared memory. So each lane keeps a mask for
 * each value of each hexadecimal digit, and a token's mask is the AND of those of its digits. A
 * lane reads only its own masks, which lie in its own banks.
 */
#pragma once

#include "diff/gpu/launch.h"
#include "scan.cuh"
#include "shared_memory.cuh"

struct DigitMasks
{
	static constexpr uint32_t ROW_BYTES = WARP * sizeof(uint64_t);
	static constexpr uint32_t TABLE_BYTES = DIGIT_VALUES * ROW_BYTES;

	uint32_t own; /* the lane's offset in a row */
	uint32_t digits;

	/* With | for +, the address takes two instructions. */
	__device__ __forceinline__ uint64_t &of(uint32_t token, uint32_t digit) const
	{
		uint32_t offset = (token >> digit * DIGIT_BITS) % DIGIT_VALUES * ROW_BYTES | own;

		return *(uint64_t *) (dynamic_shared<uint8_t>() + digit * TABLE_BYTES + offset);
	}

	__device__ __forceinline__ void clear() const
	{
#pragma unroll 4
		for (uint32_t i = 0; i < digits * DIGIT_VALUES; i++)
			dynamic_shared<uint64_t>()[i * WARP + threadIdx.x] = 0;
	}

	__device__ __forceinline__ void fill(const uint32_t *tokens, int32_t step,
	                                     int32_t columns) const
	{
		clear();
#pragma unroll 1
		for (int32_t column = 0; column < columns; column++)
		{
			uint32_t token = __ldg(tokens + column * step);

#pragma unroll 1
			for (uint32_t digit = 0; digit < digits; digit++)
				of(token, digit) |= 1ULL << column;
		}
	}

	template <uint32_t DIGITS>
	__device__ __forceinline__ uint64_t matches(uint32_t token) const
	{
		uint64_t mask = of(token, 0);

#pragma unroll
		for (uint32_t digit = 1; digit < DIGITS; digit++)
			mask &= of(token, digit);
		return mask;
	}
};

/*
 * Follows the slopes down a table's last column, from the cell where it starts. A cell is its rise
 * and then its row in one number, so that one minimum finds the first of the lowest.
 */
struct RightEdge
{
	static constexpr int32_t ROW_BITS = 17;

	int32_t cell = 0;
	int32_t lowest = 0;

	__device__ __forceinline__ void follow(Carry carry)
	{
		cell += slope_down(carry) * (1 << ROW_BITS) + 1;
		lowest = min(lowest, cell);
	}

	static __device__ __forceinline__ int32_t rise_to(int32_t cell) { return cell >> ROW_BITS; }

	static __device__ __forceinline__ int32_t rows_to(int32_t cell)
	{
		return cell & ((1 << ROW_BITS) - 1);
	}
};

/* How much a row rises over a word, given how many columns are left from its first on. */
__device__ __forceinline__ int32_t
rise_of(Slopes slopes, int32_t columns)
{
	uint64_t bits = column_bits(columns);

	return __popcll(slopes.rising & bits) - __popcll(slopes.falling & bits);
}
