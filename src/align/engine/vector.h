/*
 * Arithmetic on signed lanes of 8, 16 or 32 bits. Callers pass `bits` as a constant. The vectors
 * are AVX2's, or AVX-512's in a file that first defines VECTOR_BITS as 512.
 */
#ifndef GPUGREP_ALIGN_VECTOR_H
#define GPUGREP_ALIGN_VECTOR_H

#include <immintrin.h>

#include "common/simd.h"
#include "common/span.h"

#ifndef VECTOR_BITS
#define VECTOR_BITS 256
#endif

#if VECTOR_BITS == 512
#define VECTOR_TARGET TARGET_AVX512
#define INTRINSIC(name) _mm512_##name
typedef __m512i Vector;
#else
#define VECTOR_TARGET TARGET_AVX2
#define INTRINSIC(name) _mm256_##name
typedef __m256i Vector;
#endif

#define VECTOR_FUNCTION VECTOR_TARGET SPECIALISED

/* Memory for vectors needs room for one more than it holds. */
static inline Vector *
vector_align(void *memory)
{
	return (Vector *) round_up((uintptr_t) memory, sizeof(Vector));
}

VECTOR_FUNCTION Vector
vector_of(int bits, int32_t value)
{
	return bits == 8    ? INTRINSIC(set1_epi8)((char) value)
	       : bits == 16 ? INTRINSIC(set1_epi16)((short) value)
	                    : INTRINSIC(set1_epi32)(value);
}

/* Saturates, but for 32 bits. */
VECTOR_FUNCTION Vector
vector_add(int bits, Vector a, Vector b)
{
	return bits == 8    ? INTRINSIC(adds_epi8)(a, b)
	       : bits == 16 ? INTRINSIC(adds_epi16)(a, b)
	                    : INTRINSIC(add_epi32)(a, b);
}

VECTOR_FUNCTION Vector
vector_max(int bits, Vector a, Vector b)
{
	return bits == 8    ? INTRINSIC(max_epi8)(a, b)
	       : bits == 16 ? INTRINSIC(max_epi16)(a, b)
	                    : INTRINSIC(max_epi32)(a, b);
}

VECTOR_FUNCTION Vector
vector_min(int bits, Vector a, Vector b)
{
	return bits == 8    ? INTRINSIC(min_epi8)(a, b)
	       : bits == 16 ? INTRINSIC(min_epi16)(a, b)
	                    : INTRINSIC(min_epi32)(a, b);
}

#if VECTOR_BITS == 512
/* For 8 or 16 bits. */
VECTOR_FUNCTION Vector
vector_if_equal(int bits, Vector a, Vector b, Vector then, Vector otherwise)
{
	return bits == 8 ? _mm512_mask_mov_epi8(otherwise, _mm512_cmpeq_epi8_mask(a, b), then)
	                 : _mm512_mask_mov_epi16(otherwise, _mm512_cmpeq_epi16_mask(a, b), then);
}

/* Sixteen bytes, over and over. */
VECTOR_FUNCTION Vector
vector_repeat(const void *bytes)
{
	return _mm512_broadcast_i32x4(_mm_loadu_si128(bytes));
}

/* From the first bytes to lanes of 8 or 16 bits. */
VECTOR_FUNCTION Vector
vector_widen(int bits, Vector bytes)
{
	return bits == 8 ? bytes : _mm512_cvtepi8_epi16(_mm512_castsi512_si256(bytes));
}
#else
VECTOR_FUNCTION Vector
vector_equal(int bits, Vector a, Vector b)
{
	return bits == 8    ? _mm256_cmpeq_epi8(a, b)
	       : bits == 16 ? _mm256_cmpeq_epi16(a, b)
	                    : _mm256_cmpeq_epi32(a, b);
}

VECTOR_FUNCTION Vector
vector_if_equal(int bits, Vector a, Vector b, Vector then, Vector otherwise)
{
	return _mm256_blendv_epi8(otherwise, then, vector_equal(bits, a, b));
}

VECTOR_FUNCTION Vector
vector_repeat(const void *bytes)
{
	return _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes));
}

VECTOR_FUNCTION Vector
vector_widen(int bits, Vector bytes)
{
	return bits == 8 ? bytes : _mm256_cvtepi8_epi16(_mm256_castsi256_si128(bytes));
}
#endif

/* Vectors in memory, as one array of lanes. */
typedef int16_t __attribute__((may_alias)) Lane16;
typedef int32_t __attribute__((may_alias)) Lane32;

VECTOR_FUNCTION int32_t
lane_get(int bits, const Vector *vectors, size_t index)
{
	return bits == 8    ? ((const int8_t *) vectors)[index]
	       : bits == 16 ? ((const Lane16 *) vectors)[index]
	                    : ((const Lane32 *) vectors)[index];
}

VECTOR_FUNCTION void
lane_set(int bits, Vector *vectors, size_t index, int32_t value)
{
	if (bits == 8)
		((int8_t *) vectors)[index] = (int8_t) value;
	else if (bits == 16)
		((Lane16 *) vectors)[index] = (int16_t) value;
	else
		((Lane32 *) vectors)[index] = value;
}

#endif
