/* Moves the symbols of many sequences into the lanes of vectors, a sequence to each lane. */
#ifndef GPUGREP_ALIGN_TRANSPOSE_H
#define GPUGREP_ALIGN_TRANSPOSE_H

#include "align/engine/pair.h"
#include "align/engine/vector.h"

/* Symbols are moved this many at a time. */
#define CHUNK 16

/* The CHUNK symbols from a position on, padded. Reads nothing outside the sequence. */
VECTOR_FUNCTION __m128i
load_chunk(Sequence sequence, size_t position)
{
	static const int8_t slide[2 * CHUNK] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
	                                        11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
	                                        -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

	if (sequence.length >= CHUNK)
	{
		size_t start = smaller(position, sequence.length - CHUNK);

		return _mm_shuffle_epi8(
			_mm_loadu_si128((const __m128i *) (sequence.symbols + start)),
			_mm_loadu_si128((const __m128i *) (slide + smaller(position - start, CHUNK))));
	}

	__m128i chunk = _mm_setzero_si128();

	if (position >= sequence.length)
		return chunk;
#if VECTOR_BITS == 512
	return _mm_maskz_loadu_epi8((1 << sequence.length) - 1, sequence.symbols);
#else
	memcpy(&chunk, sequence.symbols, sequence.length);
	return chunk;
#endif
}

/* The chunks of every sixteenth sequence, side by side. Lanes of 16 bits need only half of them. */
VECTOR_FUNCTION Vector
load_chunks(int bits, const Sequence *sequences, size_t position)
{
	__m256i low = _mm256_zextsi128_si256(load_chunk(sequences[0], position));

	if (VECTOR_BITS / bits > CHUNK)
		low = _mm256_inserti128_si256(low, load_chunk(sequences[CHUNK], position), 1);
#if VECTOR_BITS == 512
	if (bits == 16)
		return _mm512_zextsi256_si512(low);
	return _mm512_inserti64x4(_mm512_castsi256_si512(low),
	                          _mm256_set_m128i(load_chunk(sequences[3 * CHUNK], position),
	                                           load_chunk(sequences[2 * CHUNK], position)),
	                          1);
#else
	return low;
#endif
}

/* Makes vector i hold every sequence's symbol at position + i, a byte for each. */
VECTOR_TARGET static void
transpose(int bits, const Sequence *sequences, size_t position, Vector vectors[CHUNK])
{
	Vector other[CHUNK];
	Vector *from = vectors;
	Vector *to = other;

	for (int i = 0; i < CHUNK; i++)
		vectors[i] = load_chunks(bits, sequences + i, position);

		/* Four perfect shuffles transpose a square of side 16. */
#pragma GCC unroll 4
	for (int round = 0; round < 4; round++)
	{
		Vector *shuffled = to;

#pragma GCC unroll 8
		for (size_t i = 0; i < CHUNK / 2; i++)
		{
			shuffled[2 * i] = INTRINSIC(unpacklo_epi8)(from[i], from[i + CHUNK / 2]);
			shuffled[2 * i + 1] = INTRINSIC(unpackhi_epi8)(from[i], from[i + CHUNK / 2]);
		}
		to = from;
		from = shuffled;
	}
}

#endif
