/* AVX2 arithmetic on signed lanes of 8, 16 or 32 bits. Callers pass `bits` as a constant. */
#ifndef GPUGREP_ALIGN_VECTOR_H
#define GPUGREP_ALIGN_VECTOR_H

#include <immintrin.h>

#include "common/simd.h"
#include "common/span.h"

#define VECTOR_FUNCTION TARGET_AVX2 SPECIALISED

typedef __m256i Vector;

/* Memory for vectors needs room for one more than it holds. */
static inline Vector *
vector_align(void *memory)
{
	return (Vector *) round_up((uintptr_t) memory, sizeof(Vector));
}

VECTOR_FUNCTION Vector
vector_of(int bits, int32_t value)
{
	return bits == 8    ? _mm256_set1_epi8((char) value)
	       : bits == 16 ? _mm256_set1_epi16((short) value)
	                    : _mm256_set1_epi32(value);
}

/* Saturates, but for 32 bits. */
VECTOR_FUNCTION Vector
vector_add(int bits, Vector a, Vector b)
{
	return bits == 8    ? _mm256_adds_epi8(a, b)
	       : bits == 16 ? _mm256_adds_epi16(a, b)
	                    : _mm256_add_epi32(a, b);
}

VECTOR_FUNCTION Vector
vector_max(int bits, Vector a, Vector b)
{
	return bits == 8    ? _mm256_max_epi8(a, b)
	       : bits == 16 ? _mm256_max_epi16(a, b)
	                    : _mm256_max_epi32(a, b);
}

VECTOR_FUNCTION Vector
vector_min(int bits, Vector a, Vector b)
{
	return bits == 8    ? _mm256_min_epi8(a, b)
	       : bits == 16 ? _mm256_min_epi16(a, b)
	                    : _mm256_min_epi32(a, b);
}

VECTOR_FUNCTION Vector
vector_equal(int bits, Vector a, Vector b)
{
	return bits == 8    ? _mm256_cmpeq_epi8(a, b)
	       : bits == 16 ? _mm256_cmpeq_epi16(a, b)
	                    : _mm256_cmpeq_epi32(a, b);
}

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
