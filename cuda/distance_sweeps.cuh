/*
 * How a thread sweeps a table, by Myers' bit vectors (diff/engine/sweep.h), from raw text.
 *
 * Against a small constant, a block makes the constant's masks once, in shared memory, and each
 * thread keeps a whole row of its table in registers.
 *
 * Otherwise a thread sweeps a strip of 64 columns at a time, in the band that the cap leaves. It
 * makes each strip's masks as diff_masks.cuh tells, and saves a few bits of carry for each row.
 *
 * MEASURE is MEASURE_LEVENSHTEIN or MEASURE_OSA for a distance, or MEASURE_PART_END for the lowest
 * cell of a RightEdge. The NULs after a text match nothing, so they cannot lower that.
 */
#pragma once

#include "diff_masks.cuh"
#include "distance_text.cuh"

/* Registers have 32 bits, so a constant that fits in one takes half the instructions. */
constexpr int32_t HALF_WORD = WORD_COLUMNS / 2;

/* Where in a word of the constant each character has this byte at this place, or ends before it. */
__device__ __forceinline__ uint64_t &
constant_mask(int32_t word, uint32_t token, uint32_t place)
{
	uint64_t *table = dynamic_shared<uint64_t>() + word * CONSTANT_WORD_MASKS + place * 256;

	return table[place == 0 ? token % 256 : token >> 8 * place & 0xFF];
}

/*
 * Returns the constant's characters. A needle is moved to the end of its words, so that the last
 * carry is its own. The columns in front match nothing, and so keep a level edge level.
 */
template <Measure MEASURE>
__device__ __forceinline__ int32_t
make_constant_masks(RowText constant, const uint8_t *lengths)
{
	__shared__ int32_t columns;
	uint32_t words = (constant.length + WORD_COLUMNS - 1) / WORD_COLUMNS;

	for (uint32_t i = threadIdx.x; i < words * CONSTANT_WORD_MASKS; i += CONSTANT_THREADS)
		dynamic_shared<uint64_t>()[i] = 0;
	if (threadIdx.x == 0)
		columns = count_characters(constant, lengths);
	__syncthreads();
	if (uint32_t place = threadIdx.x; place < MAX_CHARACTER_BYTES)
	{
		int32_t word = columns <= HALF_WORD ? HALF_WORD : WORD_COLUMNS;
		int32_t column = finds_part(MEASURE) ? -columns & (word - 1) : 0;

		for (CharacterReader reader = {constant, lengths}; reader.offset < constant.length;
		     column++)
			constant_mask(column / WORD_COLUMNS, reader.next(), place) |= 1ULL
			                                                              << column % WORD_COLUMNS;
	}
	__syncthreads();
	return columns;
}

/* Takes a word of so many columns a row down. The compiler drops the bits that nothing reads. */
template <Measure MEASURE, int32_t COLUMNS>
__device__ __forceinline__ Slopes
next_row_of(Slopes row, uint64_t matches, Carry *carry)
{
	if constexpr (COLUMNS > HALF_WORD)
		return next_row(metric_of(MEASURE), row, matches, carry);

	Slopes next = next_row_up_to(metric_of(MEASURE), row, (uint32_t) matches, carry, HALF_WORD - 1);

	return {(uint32_t) next.rising, (uint32_t) next.falling, (uint32_t) next.matches,
	        (uint32_t) next.free};
}

/* BYTES is how many of a token's bytes can tell it from another. */
template <Measure MEASURE, int32_t COLUMNS, uint32_t BYTES, typename Reader>
__device__ __forceinline__ int32_t
sweep_constant(Reader reader, int32_t rows, int32_t columns)
{
	constexpr int32_t WORDS = (COLUMNS + WORD_COLUMNS - 1) / WORD_COLUMNS;
	Slopes slopes[WORDS];
	RightEdge edge;
	int32_t distance = rows;

	auto take_row = [&](uint32_t token, bool is_row)
	{
		Carry carry = unpack_carry(metric_of(MEASURE), finds_part(MEASURE) ? LEVEL_CARRY : 0);

#pragma unroll
		for (int32_t word = 0; word < WORDS; word++)
		{
			uint64_t matches = ~0ULL;

#pragma unroll
			for (uint32_t place = 0; place < BYTES; place++)
				matches &= constant_mask(word, token, place);

			Slopes next = next_row_of<MEASURE, COLUMNS>(slopes[word], matches, &carry);

			if (is_row || finds_part(MEASURE))
				slopes[word] = next;
		}
		if (finds_part(MEASURE))
			edge.follow(carry);
	};

#pragma unroll
	for (int32_t word = 0; word < WORDS; word++)
		slopes[word] = {column_bits(COLUMNS), 0};
#pragma unroll 1
	for (int32_t left = rows; left > 0; left -= PACKED_UNIT)
		reader.read_unit(left, take_row);
#pragma unroll
	for (int32_t word = 0; word < WORDS; word++)
		distance += rise_of(slopes[word], columns - word * WORD_COLUMNS);
	return finds_part(MEASURE) ? edge.lowest : distance;
}

template <Measure MEASURE, int32_t COLUMNS = MAX_CONSTANT_WORDS *WORD_COLUMNS>
__device__ __forceinline__ int32_t
measure_from_constant(RowText text, const uint8_t *lengths, int32_t rows, int32_t columns)
{
	constexpr int32_t FEWER = COLUMNS > WORD_COLUMNS ? COLUMNS - WORD_COLUMNS : HALF_WORD;

	if constexpr (FEWER < COLUMNS)
		if (columns <= FEWER)
			return measure_from_constant<MEASURE, FEWER>(text, lengths, rows, columns);
	if (text.is_ascii)
		return sweep_constant<MEASURE, COLUMNS, 1>(ByteReader{{text, lengths}}, rows, columns);
	return sweep_constant<MEASURE, COLUMNS, MAX_CHARACTER_BYTES>(WideReader{{text, lengths}}, rows,
	                                                             columns);
}

template <uint32_t DIGITS, typename Reader>
__device__ __forceinline__ void
make_strip_masks(const DigitMasks &masks, Reader &reader, int32_t columns)
{
	uint64_t bit = 1;

	masks.clear();
#pragma unroll 1
	for (int32_t left = columns; left > 0; left -= PACKED_UNIT)
		reader.read_unit(left,
		                 [&](uint32_t token, bool)
		                 {
		/* Bits past the last column change nothing to their left. */
#pragma unroll
							 for (uint32_t digit = 0; digit < DIGITS; digit++)
								 masks.of(token, digit) |= bit;
							 bit <<= 1;
						 });
}

/* A word with room for the carries of a unit's rows. */
template <Measure MEASURE>
__device__ auto
unit_carries()
{
	if constexpr (MEASURE == MEASURE_OSA)
		return uint64_t();
	else
		return uint32_t();
}

/* Rows come in whole units, whose carries fill a word. A few rows outside the band do no harm. */
template <Measure MEASURE, uint32_t DIGITS, typename Reader>
__device__ __forceinline__ int32_t
sweep_strips(const Sweep &sweep, Reader columns, Reader top, void *saved)
{
	using Carries = decltype(unit_carries<MEASURE>());
	Carries *carries = (Carries *) saved;
	constexpr int32_t UNIT = PACKED_UNIT;
	const Metric metric = metric_of(MEASURE);
	const Carries left_edge = finds_part(MEASURE) ? LEVEL_CARRY * 0x55555555u : 0;
	DigitMasks masks = {threadIdx.x * (uint32_t) sizeof(uint64_t), DIGITS};
	int32_t distance = sweep.rows;
	int32_t top_row = 0;
	int32_t left_end = 0; /* of the last strip's rows */
	RightEdge edge;

#pragma unroll 1
	for (int32_t column = 0; column < sweep.columns; column += WORD_COLUMNS)
	{
		Strip strip = strip_at(&sweep, column, WORD_COLUMNS);
		uint32_t last = (finds_part(MEASURE) ? strip.columns : WORD_COLUMNS) - 1;
		Slopes slopes = {~0ULL, 0};

		edge = RightEdge();
		make_strip_masks<DIGITS>(masks, columns, strip.columns);
		for (; top_row + UNIT <= strip.first_row; top_row += UNIT)
			top.skip_unit();

		Reader reader = top;

#pragma unroll 1
		for (int32_t row = top_row; row < strip.end_row; row += UNIT)
		{
			uint32_t place = (row / UNIT * gridDim.x + blockIdx.x) * WARP + threadIdx.x;
			Carries given = row < left_end ? carries[place] : left_edge;
			Carries passed = 0;
			uint32_t shift = 0;

			reader.read_unit(sweep.rows - row,
			                 [&](uint32_t token, bool is_row)
			                 {
								 Carry carry =
									 unpack_carry(metric, given >> shift & carry_mask(metric));
								 Slopes next = next_row_up_to(
									 metric, slopes, masks.matches<DIGITS>(token), &carry, last);

								 if (is_row || finds_part(MEASURE))
									 slopes = next;
								 if (finds_part(MEASURE))
									 edge.follow(carry);
								 passed |= (Carries) pack_carry(metric, carry) << shift;
								 shift += 8 * sizeof(Carries) / UNIT;
							 });
			if (column + WORD_COLUMNS < sweep.columns)
				carries[place] = passed;
		}
		left_end = strip.end_row;
		distance += rise_of(slopes, strip.columns);
	}
	return finds_part(MEASURE) ? edge.lowest : distance;
}
