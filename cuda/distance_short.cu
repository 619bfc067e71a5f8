/*
 * Edit distances of short pairs, by Myers' bit vectors (diff/engine/sweep.h). A thread takes a
 * pair, and reads its raw text.
 *
 * Against a small constant, a block makes the constant's masks once, in shared memory, and each
 * thread keeps a whole row of its table in registers.
 *
 * Otherwise a thread sweeps a strip of 64 columns at a time, in the band that the cap leaves. It
 * makes each strip's masks as diff_masks.cuh tells, and saves a few bits of carry for each row.
 */
#include "diff_masks.cuh"
#include "distance_text.cuh"

template <typename Take>
__device__ __forceinline__ void
for_each_pair(const ShortLaunch &launch, Take take)
{
	uint64_t stride = (uint64_t) launch.slices * blockDim.x;

	for (uint64_t row = blockIdx.x * stride + launch.slice * blockDim.x + threadIdx.x;
	     row < launch.pairs.count; row += gridDim.x * stride)
		take((uint32_t) row);
}

/* A distance that the lengths in bytes alone are enough to show. */
__device__ __forceinline__ int64_t
least_distance(RowText a, RowText b)
{
	return (int64_t) (a.is_ascii ? a.length : a.length / MAX_CHARACTER_BYTES) - b.length;
}

/*
 * A pair's number. sweep(box, cap) is called only if the lengths do not tell it. The old text's
 * characters may be NOT_KNOWN.
 */
template <typename Sweeping>
__device__ __forceinline__ int32_t
number_of(const ShortLaunch &launch, RowText a, int32_t a_characters, RowText b, Sweeping sweep)
{
	const uint8_t *lengths = launch.pairs.character_lengths;
	DistanceLimits limits = launch.limits;
	size_t bytes = (size_t) a.length + b.length;

	if (max(a.length, b.length) / MAX_CHARACTER_BYTES > longest_measured(launch.measure))
		return NUMBER_UNSURE;
	if (!needs_lengths(launch.measure) &&
	    (least_distance(a, b) > limits.max_distance ||
	     least_distance(b, a) > limits.max_distance) &&
	    distance_cap(limits, a.length, b.length, bytes) == limits.max_distance)
		return limits.max_distance + 1;
	if (!is_short_pair(a.length, b.length))
		return bytes <= launch.max_pair_bytes ? LONG_PAIR : NUMBER_SKIPPED;

	Box box = {{0, 0},
	           {a_characters != NOT_KNOWN ? a_characters : count_characters(a, lengths),
	            count_characters(b, lengths)},
	           NOT_KNOWN};
	int32_t cap = distance_cap(limits, a.length, b.length, box_size(box));
	bool is_plain = is_one_sided(box) || box_excess(box) > cap;
	int32_t found = is_plain ? box_excess(box) : sweep(box, cap);

	return measured_number(launch.measure, reported_distance(found, cap, limits.max_distance),
	                       box_columns(box), box_size(box) - box_columns(box));
}

/* Where in a word of the constant each character has this byte at this place, or ends before it. */
__device__ __forceinline__ uint64_t &
constant_mask(int32_t word, uint32_t token, uint32_t place)
{
	uint64_t *table = dynamic_shared<uint64_t>() + word * CONSTANT_WORD_MASKS + place * 256;

	return table[place == 0 ? token % 256 : token >> 8 * place & 0xFF];
}

/* Returns the constant's characters. */
__device__ __forceinline__ int32_t
make_constant_masks(RowText constant, const uint8_t *lengths)
{
	__shared__ int32_t columns;
	uint32_t words = (constant.length + WORD_COLUMNS - 1) / WORD_COLUMNS;

	for (uint32_t i = threadIdx.x; i < words * CONSTANT_WORD_MASKS; i += CONSTANT_THREADS)
		dynamic_shared<uint64_t>()[i] = 0;
	__syncthreads();
	if (uint32_t place = threadIdx.x; place < MAX_CHARACTER_BYTES)
	{
		int32_t column = 0;

		for (CharacterReader reader = {constant, lengths}; reader.offset < constant.length;
		     column++)
			constant_mask(column / WORD_COLUMNS, reader.next(), place) |= 1ULL
			                                                              << column % WORD_COLUMNS;
		if (place == 0)
			columns = column;
	}
	__syncthreads();
	return columns;
}

/* BYTES is how many of a token's bytes can tell it from another. */
template <Metric METRIC, int32_t WORDS, uint32_t BYTES, typename Reader>
__device__ __forceinline__ int32_t
sweep_constant(Reader reader, int32_t rows, int32_t columns)
{
	Slopes slopes[WORDS];
	int32_t distance = rows;

#pragma unroll
	for (int32_t word = 0; word < WORDS; word++)
		slopes[word] = {~0ULL, 0};
#pragma unroll 1
	for (int32_t left = rows; left > 0; left -= PACKED_UNIT)
		reader.read_unit(left,
		                 [&](uint32_t token, bool is_row)
		                 {
							 Carry carry = {};

#pragma unroll
							 for (int32_t word = 0; word < WORDS; word++)
							 {
								 uint64_t matches = ~0ULL;

#pragma unroll
								 for (uint32_t place = 0; place < BYTES; place++)
									 matches &= constant_mask(word, token, place);

								 Slopes next = next_row(METRIC, slopes[word], matches, &carry);

								 if (is_row)
									 slopes[word] = next;
							 }
						 });
#pragma unroll
	for (int32_t word = 0; word < WORDS; word++)
		distance += rise_of(slopes[word], columns - word * WORD_COLUMNS);
	return distance;
}

template <Metric METRIC, int32_t WORDS = MAX_CONSTANT_WORDS>
__device__ __forceinline__ int32_t
measure_from_constant(RowText text, const uint8_t *lengths, int32_t rows, int32_t columns)
{
	if constexpr (WORDS > 1)
		if (columns <= (WORDS - 1) * WORD_COLUMNS)
			return measure_from_constant<METRIC, WORDS - 1>(text, lengths, rows, columns);
	if (text.is_ascii)
		return sweep_constant<METRIC, WORDS, 1>(ByteReader{{text, lengths}}, rows, columns);
	return sweep_constant<METRIC, WORDS, MAX_CHARACTER_BYTES>(WideReader{{text, lengths}}, rows,
	                                                          columns);
}

template <Metric METRIC>
__device__ __forceinline__ void
measure_rows(const ShortLaunch &launch)
{
	const uint8_t *lengths = launch.pairs.character_lengths;
	RowText constant = text_of_pair(launch.pairs, OLD, 0);
	int32_t columns = make_constant_masks(constant, lengths);

	for_each_pair(launch,
	              [&](uint32_t row)
	              {
					  RowText text = text_of_pair(launch.pairs, NEW, row);

					  launch.numbers[row] =
						  number_of(launch, constant, columns, text,
		                            [&](Box box, int32_t) {
										return measure_from_constant<METRIC>(
											text, lengths, box.length[NEW], columns);
									});
				  });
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
template <Metric METRIC>
__device__ auto
unit_carries()
{
	if constexpr (METRIC == METRIC_OSA)
		return uint64_t();
	else
		return uint32_t();
}

/* Rows come in whole units, whose carries fill a word. A few rows outside the band do no harm. */
template <Metric METRIC, uint32_t DIGITS, typename Reader>
__device__ __forceinline__ int32_t
sweep_strips(const Sweep &sweep, Reader columns, Reader top, void *saved)
{
	using Carries = decltype(unit_carries<METRIC>());
	Carries *carries = (Carries *) saved;
	constexpr int32_t UNIT = PACKED_UNIT;
	DigitMasks masks = {threadIdx.x * (uint32_t) sizeof(uint64_t), DIGITS};
	int32_t distance = sweep.rows;
	int32_t top_row = 0;
	int32_t left_end = 0; /* of the last strip's rows */

#pragma unroll 1
	for (int32_t column = 0; column < sweep.columns; column += WORD_COLUMNS)
	{
		Strip strip = strip_at(&sweep, column, WORD_COLUMNS);
		Slopes slopes = {~0ULL, 0};

		make_strip_masks<DIGITS>(masks, columns, strip.columns);
		for (; top_row + UNIT <= strip.first_row; top_row += UNIT)
			top.skip_unit();

		Reader reader = top;

#pragma unroll 1
		for (int32_t row = top_row; row < strip.end_row; row += UNIT)
		{
			uint32_t place = (row / UNIT * gridDim.x + blockIdx.x) * WARP + threadIdx.x;
			Carries given = row < left_end ? carries[place] : 0;
			Carries passed = 0;
			uint32_t shift = 0;

			reader.read_unit(sweep.rows - row,
			                 [&](uint32_t token, bool is_row)
			                 {
								 Carry carry =
									 unpack_carry(METRIC, given >> shift & carry_mask(METRIC));
								 Slopes next =
									 next_row(METRIC, slopes, masks.matches<DIGITS>(token), &carry);

								 if (is_row)
									 slopes = next;
								 passed |= (Carries) pack_carry(METRIC, carry) << shift;
								 shift += 8 * sizeof(Carries) / UNIT;
							 });
			if (column + WORD_COLUMNS < sweep.columns)
				carries[place] = passed;
		}
		left_end = strip.end_row;
		distance += rise_of(slopes, strip.columns);
	}
	return distance;
}

/* Takes the pairs that are all ASCII if a token has the digits of a byte, or else the others. */
template <Metric METRIC, uint32_t DIGITS, typename Reader>
__device__ __forceinline__ void
measure_pairs(const ShortLaunch &launch)
{
	const uint8_t *lengths = launch.pairs.character_lengths;

	for_each_pair(launch,
	              [&](uint32_t row)
	              {
					  RowText a = text_of_pair(launch.pairs, OLD, row);
					  RowText b = text_of_pair(launch.pairs, NEW, row);

					  if ((a.is_ascii && b.is_ascii) != (DIGITS == BYTE_DIGITS))
						  return;
					  launch.numbers[row] = number_of(
						  launch, a, NOT_KNOWN, b,
						  [&](Box box, int32_t cap)
						  {
							  bool a_is_shorter = box.length[OLD] < box.length[NEW];

							  return sweep_strips<METRIC, DIGITS>(
								  sweep_of(box, WHOLE_BOX, band_bound(METRIC, cap)),
								  Reader{{a_is_shorter ? a : b, lengths}},
								  Reader{{a_is_shorter ? b : a, lengths}}, launch.carries);
						  });
				  });
}

extern "C" __global__ void
__launch_bounds__(CONSTANT_THREADS, CONSTANT_BLOCKS) distance_from_constant(ShortLaunch launch)
{
	measure_rows<METRIC_LEVENSHTEIN>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_of_bytes(ShortLaunch launch)
{
	measure_pairs<METRIC_LEVENSHTEIN, BYTE_DIGITS, ByteReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_of_characters(ShortLaunch launch)
{
	measure_pairs<METRIC_LEVENSHTEIN, TOKEN_DIGITS, WideReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(CONSTANT_THREADS, CONSTANT_BLOCKS) distance_osa_from_constant(ShortLaunch launch)
{
	measure_rows<METRIC_OSA>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_osa_of_bytes(ShortLaunch launch)
{
	measure_pairs<METRIC_OSA, BYTE_DIGITS, ByteReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_osa_of_characters(ShortLaunch launch)
{
	measure_pairs<METRIC_OSA, TOKEN_DIGITS, WideReader>(launch);
}
