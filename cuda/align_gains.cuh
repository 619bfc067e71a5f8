/* For align_rows.cu: the gains of a lane's columns, given each pair's symbol in one row. */
#pragma once

#include "align/gpu/launch.h"
#include "align_halves.cuh"
#include "shared_memory.cuh"

constexpr int COLUMNS = ROWS_LANE_COLUMNS;
constexpr uint32_t LOW_HALVES = 0x5410, HIGH_HALVES = 0x7632; /* for __byte_perm */

/* A sequence, with padding before and after it. */
struct Text
{
	const uint8_t *symbols;
	uint32_t length;

	__device__ Text(Sequence sequence) : symbols(sequence.symbols), length(sequence.length) {}

	__device__ uint32_t at(uint32_t position, uint32_t padding = PADDING) const
	{
		return position < length ? __ldg(symbols + position) : padding;
	}
};

/*
 * A matrix and one query: shared memory has, for each symbol, its scores against each lane's
 * columns. Lanes read neighbouring words whatever their symbols, so no banks conflict.
 */
struct ByProfile
{
	static constexpr int PARTS = COLUMNS * sizeof(uint16_t) / sizeof(uint4);
	const uint4 (*profile)[PARTS][WARP_LANES];

	__device__ ByProfile(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
	{
		__shared__ uint4 shared[MATRIX_SYMBOLS][PARTS][WARP_LANES];

#pragma unroll 1
		for (int word = 0; word < COLUMNS / 2; word++)
		{
			const uint16_t *even = launch.matrix + queries[0].at(first + 2 * word);
			const uint16_t *odd = launch.matrix + queries[0].at(first + 2 * word + 1);

#pragma unroll
			for (int symbol = threadIdx.x / WARP_LANES, i = 0; i < MATRIX_SYMBOLS / ALIGN_WARPS;
			     symbol += ALIGN_WARPS, i++)
				(&shared[symbol][word / 4][threadIdx.x % WARP_LANES].x)[word % 4] =
					even[symbol * MATRIX_SYMBOLS] | (uint32_t) odd[symbol * MATRIX_SYMBOLS] << 16;
		}
		__syncthreads();
		profile = shared;
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
#pragma unroll
		for (int part = 0; part < PARTS; part++)
		{
			uint4 a = profile[low][part][threadIdx.x % WARP_LANES];
			uint4 b = profile[high][part][threadIdx.x % WARP_LANES];
			uint32_t words[2][4] = {{a.x, a.y, a.z, a.w}, {b.x, b.y, b.z, b.w}};

#pragma unroll
			for (int i = 0; i < 8; i++)
				gains[8 * part + i] =
					__byte_perm(words[0][i / 2], words[1][i / 2], i % 2 ? HIGH_HALVES : LOW_HALVES);
		}
	}
};

/* A byte of each word, widened with its sign. __byte_perm() cannot ask for that. */
__device__ __forceinline__ uint32_t
signed_halves(uint32_t low, uint32_t high, int byte)
{
#ifdef __CUDA_ARCH__
	uint32_t halves;

	asm("prmt.b32 %0, %1, %2, %3;"
	    : "=r"(halves)
	    : "r"(low), "r"(high), "r"(0xC480 + 0x1111 * byte));
	return halves;
#else
	return (uint16_t) (int8_t) (low >> 8 * byte) | (uint32_t) (int8_t) (high >> 8 * byte) << 16;
#endif
}

/*
 * A matrix of small scores and a query for each pair: every thread has such a profile for each of
 * its halves, in bytes. That takes half of the shared memory that the largest cards have.
 */
struct ByOwnProfile
{
	uint4 (*profile)[2][ALIGN_THREADS];
	uint32_t last_symbol;

	__device__ ByOwnProfile(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
		: profile(dynamic_shared<uint4[2][ALIGN_THREADS]>()),
		  last_symbol(launch.profile_symbols - 1)
	{
#pragma unroll
		for (int half = 0; half < 2; half++)
		{
			uint32_t letters[COLUMNS];

#pragma unroll
			for (int i = 0; i < COLUMNS; i++)
				letters[i] = queries[half].at(first + i);
#pragma unroll 1
			for (uint32_t symbol = 0; symbol <= last_symbol; symbol += 4)
				fill_four(launch.against + symbol, letters, symbol, half);
		}
	}

	/* Reads four symbols' scores for each letter, and writes the letters' scores for each symbol.
	 */
	__device__ void fill_four(const int8_t *against, const uint32_t (&letters)[COLUMNS],
	                          uint32_t symbol, int half)
	{
		uint32_t words[COLUMNS];

#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			words[i] =
				__ldg(reinterpret_cast<const uint32_t *>(against + letters[i] * MATRIX_SYMBOLS));
#pragma unroll
		for (int byte = 0; byte < 4; byte++)
		{
			auto gather = [&](int i)
			{
				return __byte_perm(__byte_perm(words[i], words[i + 1], 0x40 + 0x11 * byte),
				                   __byte_perm(words[i + 2], words[i + 3], 0x40 + 0x11 * byte),
				                   LOW_HALVES);
			};

			profile[symbol + byte][half][threadIdx.x] =
				make_uint4(gather(0), gather(4), gather(8), gather(12));
		}
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
		uint4 a = profile[min(low, last_symbol)][0][threadIdx.x];
		uint4 b = profile[min(high, last_symbol)][1][threadIdx.x];
		uint32_t words[2][4] = {{a.x, a.y, a.z, a.w}, {b.x, b.y, b.z, b.w}};

#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			gains[i] = signed_halves(words[0][i / 4], words[1][i / 4], i % 4);
	}
};

/* Any matrix, and a query for each pair. */
struct ByMatrix
{
	const uint16_t *matrix;
	uint32_t offsets[2][COLUMNS]; /* in bytes, within a row of the matrix */

	__device__ ByMatrix(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
	{
		__shared__ uint16_t shared[MATRIX_SYMBOLS * MATRIX_SYMBOLS];

		for (int i = threadIdx.x; i < MATRIX_SYMBOLS * MATRIX_SYMBOLS; i += ALIGN_THREADS)
			shared[i] = launch.matrix[i];
		__syncthreads();
		matrix = shared;
#pragma unroll
		for (int i = 0; i < 2 * COLUMNS; i++)
			offsets[i % 2][i / 2] = queries[i % 2].at(first + i / 2) * sizeof(uint16_t);
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			gains[i] =
				__byte_perm(entry(low, offsets[0][i]), entry(high, offsets[1][i]), LOW_HALVES);
	}

	__device__ uint32_t entry(uint32_t symbol, uint32_t offset) const
	{
		const char *row = reinterpret_cast<const char *>(matrix + symbol * MATRIX_SYMBOLS);

		return *reinterpret_cast<const uint16_t *>(row + offset);
	}
};

/* No matrix. Comparing the symbols as floats gives a mask for both halves in one instruction. */
struct ByEquality
{
	uint32_t match, mismatch;
	uint32_t letters[COLUMNS];

	__device__ ByEquality(const RowsLaunch &launch, const Text (&queries)[2], uint32_t first)
		: match(launch.match), mismatch(launch.mismatch)
	{
#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
			letters[i] = __byte_perm(queries[0].at(first + i, QUERY_PADDING),
			                         queries[1].at(first + i, QUERY_PADDING), LOW_HALVES);
	}

	__device__ void find(uint32_t low, uint32_t high, uint32_t (&gains)[COLUMNS]) const
	{
		__half2 symbols = as_halves(__byte_perm(low, high, LOW_HALVES));

#pragma unroll
		for (int i = 0; i < COLUMNS; i++)
		{
			uint32_t equal = __heq2_mask(symbols, as_halves(letters[i]));

			gains[i] = (match & equal) | (mismatch & ~equal);
		}
	}
};
