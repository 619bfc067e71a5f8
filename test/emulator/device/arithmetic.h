/* Intrinsics that depend on their arguments alone. */
#pragma once

#include <stdint.h>

template <typename A, typename B>
constexpr auto
min(A a, B b)
{
	decltype(a + b) left = a, right = b;

	return left < right ? left : right;
}

template <typename A, typename B>
constexpr auto
max(A a, B b)
{
	decltype(a + b) left = a, right = b;

	return left > right ? left : right;
}

inline int
__popc(unsigned bits)
{
	return __builtin_popcount(bits);
}

inline int
__popcll(unsigned long long bits)
{
	return __builtin_popcountll(bits);
}

inline int
__ffs(int bits)
{
	return __builtin_ffs(bits);
}

inline int
__ffsll(long long bits)
{
	return __builtin_ffsll(bits);
}

inline int
__clz(int bits)
{
	return bits == 0 ? 32 : __builtin_clz(bits);
}

inline int
__clzll(long long bits)
{
	return bits == 0 ? 64 : __builtin_clzll(bits);
}

inline unsigned
__brev(unsigned bits)
{
	bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
	bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
	bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
	return __builtin_bswap32(bits);
}

/* The low three bits of each of the selector's four nibbles pick a byte of high:low. */
inline unsigned
__byte_perm(unsigned low, unsigned high, unsigned selector)
{
	uint64_t bytes = uint64_t(high) << 32 | low;
	auto pick = [=](int nibble)
	{ return unsigned(bytes >> 8 * (selector >> 4 * nibble & 7) & 0xff); };

	return pick(0) | pick(1) << 8 | pick(2) << 16 | pick(3) << 24;
}

inline unsigned
__funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
	return (uint64_t(high) << 32 | low) << (shift & 31) >> 32;
}

inline unsigned
__funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
	return unsigned((uint64_t(high) << 32 | low) >> (shift & 31));
}
