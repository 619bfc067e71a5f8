/* The numbers of short pairs. A thread takes a pair, and sweeps it as distance_sweeps.cuh tells. */
#include "distance_sweeps.cuh"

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
number_of_wholes(const ShortLaunch &launch, RowText a, int32_t a_characters, RowText b,
                 Sweeping sweep)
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
	if (!is_short_pair(MEASURE_LEVENSHTEIN, a.length, b.length))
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

/* The same for the part of `text` that is nearest to a needle. */
template <typename Sweeping>
__device__ __forceinline__ int32_t
number_of_part(const ShortLaunch &launch, RowText needle, int32_t columns, RowText text,
               Sweeping sweep)
{
	const uint8_t *lengths = launch.pairs.character_lengths;

	if (!is_short_pair(MEASURE_PART_END, needle.length, text.length))
		return (size_t) needle.length + text.length <= launch.max_pair_bytes ? LONG_PAIR
		                                                                     : NUMBER_SKIPPED;

	Box box = {{0, 0},
	           {columns != NOT_KNOWN ? columns : count_characters(needle, lengths),
	            count_characters(text, lengths)},
	           NOT_KNOWN};

	if (!is_searchable(launch.limits, box.length[OLD], box.length[NEW]))
		return NUMBER_UNSURE;

	int32_t lowest = is_one_sided(box) ? 0 : sweep(box, 0);

	return part_number(launch.measure, launch.limits.max_distance,
	                   {box.length[OLD] + RightEdge::rise_to(lowest), RightEdge::rows_to(lowest)});
}

template <Measure MEASURE, typename Sweeping>
__device__ __forceinline__ int32_t
number_of(const ShortLaunch &launch, RowText a, int32_t a_characters, RowText b, Sweeping sweep)
{
	if constexpr (MEASURE == MEASURE_PART_END)
		return number_of_part(launch, a, a_characters, b, sweep);
	else
		return number_of_wholes(launch, a, a_characters, b, sweep);
}

template <Measure MEASURE>
__device__ __forceinline__ void
measure_rows(const ShortLaunch &launch)
{
	const uint8_t *lengths = launch.pairs.character_lengths;
	RowText constant = text_of_pair(launch.pairs, OLD, 0);
	int32_t columns = make_constant_masks<MEASURE>(constant, lengths);

	for_each_pair(launch,
	              [&](uint32_t row)
	              {
					  RowText text = text_of_pair(launch.pairs, NEW, row);

					  launch.numbers[row] =
						  number_of<MEASURE>(launch, constant, columns, text,
		                                     [&](Box box, int32_t) {
												 return measure_from_constant<MEASURE>(
													 text, lengths, box.length[NEW], columns);
											 });
				  });
}

/* Takes the pairs that are all ASCII if a token has the digits of a byte, or else the others. */
template <Measure MEASURE, uint32_t DIGITS, typename Reader>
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
					  launch.numbers[row] = number_of<MEASURE>(
						  launch, a, NOT_KNOWN, b,
						  [&](Box box, int32_t cap)
						  {
							  bool a_is_columns =
								  finds_part(MEASURE) || box.length[OLD] < box.length[NEW];
							  Sweep sweep = finds_part(MEASURE)
			                                    ? sweep_of_parts(box)
			                                    : sweep_of(box, WHOLE_BOX,
			                                               band_bound(metric_of(MEASURE), cap));

							  return sweep_strips<MEASURE, DIGITS>(
								  sweep, Reader{{a_is_columns ? a : b, lengths}},
								  Reader{{a_is_columns ? b : a, lengths}}, launch.carries);
						  });
				  });
}

extern "C" __global__ void
__launch_bounds__(CONSTANT_THREADS, CONSTANT_BLOCKS) distance_from_constant(ShortLaunch launch)
{
	measure_rows<MEASURE_LEVENSHTEIN>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_of_bytes(ShortLaunch launch)
{
	measure_pairs<MEASURE_LEVENSHTEIN, BYTE_DIGITS, ByteReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_of_characters(ShortLaunch launch)
{
	measure_pairs<MEASURE_LEVENSHTEIN, TOKEN_DIGITS, WideReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(CONSTANT_THREADS, CONSTANT_BLOCKS) distance_osa_from_constant(ShortLaunch launch)
{
	measure_rows<MEASURE_OSA>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_osa_of_bytes(ShortLaunch launch)
{
	measure_pairs<MEASURE_OSA, BYTE_DIGITS, ByteReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_osa_of_characters(ShortLaunch launch)
{
	measure_pairs<MEASURE_OSA, TOKEN_DIGITS, WideReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(CONSTANT_THREADS, CONSTANT_BLOCKS) distance_part_from_constant(ShortLaunch launch)
{
	measure_rows<MEASURE_PART_END>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_part_of_bytes(ShortLaunch launch)
{
	measure_pairs<MEASURE_PART_END, BYTE_DIGITS, ByteReader>(launch);
}

extern "C" __global__ void
__launch_bounds__(DIFF_WARP) distance_part_of_characters(ShortLaunch launch)
{
	measure_pairs<MEASURE_PART_END, TOKEN_DIGITS, WideReader>(launch);
}
