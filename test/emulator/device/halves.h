/* Intrinsics on two 16-bit values in a word, integer or floating, and the other DPX ones. */
#pragma once

#include <math.h>

#include "device/arithmetic.h"

struct __half2
{
	unsigned bits;
};

namespace emulator
{
/* Applies a function to the low halves, as signed integers, and then to the high ones. */
template <typename Function, typename... Words>
inline unsigned
on_halves(Function function, Words... words)
{
	return uint16_t(function(int16_t(words)...)) | unsigned(function(int16_t(words >> 16)...))
	                                                   << 16;
}

/* A finite half-precision float, in units of the smallest. */
inline int64_t
units_of(int16_t bits)
{
	int shift = max((bits >> 10 & 31) - 1, 0);
	int64_t size = int64_t((bits & 0x7fff) - (shift << 10)) << shift;

	return bits < 0 ? -size : size;
}

/* Rounds to the nearest float, and a tie to the even one. */
inline int
half_of(int64_t units)
{
	int64_t size = units < 0 ? -units : units;
	int shift = max(53 - __clzll(size), 0);
	int fraction = shift == 0 ? int(size) : int(nearbyint(ldexp(double(size), -shift)));

	return min((shift << 10) + fraction, 0x7c00) | (units < 0 ? 0x8000 : 0);
}
} // namespace emulator

inline __half2
__hadd2(__half2 a, __half2 b)
{
	using namespace emulator;
	return {
		on_halves([](int x, int y) { return half_of(units_of(x) + units_of(y)); }, a.bits, b.bits)};
}

inline __half2
__hmax2(__half2 a, __half2 b)
{
	using namespace emulator;
	return {
		on_halves([](int x, int y) { return units_of(x) > units_of(y) ? x : y; }, a.bits, b.bits)};
}

inline unsigned
__heq2_mask(__half2 a, __half2 b)
{
	using namespace emulator;
	return on_halves([](int x, int y) { return -(units_of(x) == units_of(y)); }, a.bits, b.bits);
}

inline unsigned
__vadd2(unsigned a, unsigned b)
{
	return emulator::on_halves([](int x, int y) { return x + y; }, a, b);
}

inline unsigned
__vimax3_s16x2(unsigned a, unsigned b, unsigned c)
{
	return emulator::on_halves([](int x, int y, int z) { return max(max(x, y), z); }, a, b, c);
}

inline unsigned
__viaddmax_s16x2_relu(unsigned a, unsigned b, unsigned c)
{
	return __vimax3_s16x2(__vadd2(a, b), c, 0);
}

/* The instruction's sum wraps. */
inline int
__viaddmax_s32(int a, int b, int c)
{
	return max(int(unsigned(a) + unsigned(b)), c);
}

inline int
__viaddmax_s32_relu(int a, int b, int c)
{
	return max(__viaddmax_s32(a, b, c), 0);
}
