/* Two ways to compute with a 16-bit score in each half of a register. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

__device__ __forceinline__ __half2
as_halves(uint32_t bits)
{
	return reinterpret_cast<__half2 &>(bits);
}

__device__ __forceinline__ uint32_t
as_bits(__half2 halves)
{
	return reinterpret_cast<uint32_t &>(halves);
}

/* Integers up to 32,767. On sm_90 and sm_100, each of these is one DPX instruction. */
struct Dpx
{
	static __device__ __forceinline__ uint32_t add(uint32_t a, uint32_t b) { return __vadd2(a, b); }

	static __device__ __forceinline__ uint32_t best_of(uint32_t a, uint32_t b, uint32_t c)
	{
		return __vimax3_s16x2(a, b, c);
	}

	static __device__ __forceinline__ uint32_t open(uint32_t score, uint32_t cost)
	{
		return __vadd2(score, cost);
	}

	/* Never below 0, which is what keeps the cells from going below it. */
	static __device__ __forceinline__ uint32_t extend(uint32_t gap, uint32_t cost, uint32_t opened)
	{
		return __viaddmax_s16x2_relu(gap, cost, opened);
	}
};

/*
 * For other cards, half-precision floats. Their smallest 2,048 values are evenly spaced, and the
 * bits of the nth are n. So scores up to 2,047 are exact, and need no converting.
 */
struct Fp16
{
	static __device__ __forceinline__ uint32_t add(uint32_t a, uint32_t b)
	{
		return as_bits(__hadd2(as_halves(a), as_halves(b)));
	}

	static __device__ __forceinline__ uint32_t higher(uint32_t a, uint32_t b)
	{
#if __CUDA_ARCH__ == 750 /* it has no such maximum, and __hmax2 would go through floats */
		uint32_t b_wins = __hgt2_mask(as_halves(b), as_halves(a));

		return (a & ~b_wins) | (b & b_wins);
#else
		return as_bits(__hmax2(as_halves(a), as_halves(b)));
#endif
	}

	static __device__ __forceinline__ uint32_t best_of(uint32_t a, uint32_t b, uint32_t c)
	{
		return higher(higher(a, b), c);
	}

	/* Never below 0. */
	static __device__ __forceinline__ uint32_t open(uint32_t score, uint32_t cost)
	{
#if __CUDA_ARCH__ >= 800
		return as_bits(__hfma2_relu(as_halves(score), __float2half2_rn(1), as_halves(cost)));
#else
		return higher(0, add(score, cost));
#endif
	}

	static __device__ __forceinline__ uint32_t extend(uint32_t gap, uint32_t cost, uint32_t opened)
	{
		return higher(opened, add(gap, cost));
	}
};
