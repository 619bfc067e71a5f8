/*
 * The filter of similarity/engine/table.h, and the distances of the rows that pass it.
 *
 * A block is one warp, and takes one probe, or a share of its places. Each lane counts the misses
 * of 32 rows, so the warp reads 128 bytes of a plane at a time. Few rows pass, so they wait in a
 * queue until there is one for each lane to measure. Answers are listed in no order.
 */
#include "similarity/gpu/launch.h"
#include "scan.cuh"
#include "shared_memory.cuh"

typedef uint32_t Bits;

#include "similarity/engine/misses.h"

struct Searcher
{
	const SimilarityLaunch &launch;
	SimilarityShared &shared;
	uint32_t probe;
	uint32_t length;
	ProbeTask task;
	uint32_t last_rank; /* that is listed */
	uint32_t found;     /* by this block */
};

__device__ __forceinline__ void
make_masks(const Searcher &searcher)
{
	const PackedColumn &probes = searcher.launch.probes;
	const uint8_t *symbols = probes.text + packed_start(probes.ends, searcher.probe);
	uint32_t words = searcher.length <= WORD_COLUMNS ? 1 : MAX_PROBE_WORDS;

	for (uint32_t i = threadIdx.x; i < words * SYMBOLS; i += WARP)
		searcher.shared.masks[i / SYMBOLS][i % SYMBOLS] = 0;
	__syncwarp();
	for (uint32_t i = threadIdx.x; i < min(searcher.length, (uint32_t) MAX_SHORT_PROBE); i += WARP)
		atomicOr((unsigned long long *) &searcher.shared.masks[i / WORD_COLUMNS][symbols[i]],
		         1ULL << i % WORD_COLUMNS);
}

/* The rank at which the first launch had counted as many rows as are wanted. */
__device__ __forceinline__ uint32_t
find_last_rank(const SimilarityLaunch &launch, uint32_t probe)
{
	uint32_t before = 0;

	for (uint32_t first = 0; first < RANKS; first += WARP)
	{
		uint32_t count = launch.rank_counts[(size_t) probe * RANKS + first + threadIdx.x];
		uint32_t sum = before + warp_inclusive_sum(count);
		uint32_t enough = __ballot_sync(WHOLE_WARP, sum >= launch.request.wanted_count);

		if (enough != 0)
			return first + __ffs(enough) - 1;
		before = __shfl_sync(WHOLE_WARP, sum, WARP - 1);
	}
	return RANKS;
}

template <Metric METRIC, int WORDS>
__device__ __forceinline__ int32_t
distance_in_words(const Searcher &searcher, const uint32_t *symbols, uint32_t length)
{
	Slopes row[WORDS];

	start_row(WORDS, row);
#pragma unroll 1
	for (uint32_t done = 0; done < length; done += 4)
	{
		uint32_t four = __ldg(symbols + done / 4);

#pragma unroll
		for (uint32_t i = 0; i < 4; i++)
			if (done + i < length)
				take_symbol(METRIC, WORDS, searcher.shared.masks, (uint8_t) (four >> 8 * i), row);
	}
	return distance_at_end(WORDS, row, searcher.length, length);
}

template <Metric METRIC>
__device__ __forceinline__ int32_t
distance_of(const Searcher &searcher, const uint32_t *symbols, uint32_t length)
{
	if (searcher.length <= WORD_COLUMNS)
		return distance_in_words<METRIC, 1>(searcher, symbols, length);
	return distance_in_words<METRIC, MAX_PROBE_WORDS>(searcher, symbols, length);
}

/* It never falls as a pair's value gets worse. */
__device__ __forceinline__ uint32_t
rank_of(const SimilarityRequest &request, uint32_t distance, uint32_t longer)
{
	if (request.is_similarity)
		return distance * (RANKS - 1) / max(longer, 1u);
	return min(min(distance, (uint32_t) request.max_distance + 1), (uint32_t) RANKS - 1);
}

__device__ __forceinline__ void
list_row(const Searcher &searcher, uint32_t place, uint32_t code)
{
	SinkOutput *output = searcher.launch.output;
	uint64_t slot = atomicAdd((unsigned long long *) &output->counted, 1ULL);
	Answer answer = {place, (int32_t) (searcher.probe * DISTANCE_CODES + code)};

	if (slot >= searcher.launch.room)
		return;
	answers_of(output)[slot] = answer;
	atomicMax(&output->listed, (uint32_t) slot + 1);
}

/* Returns whether the row was measured, and is near enough. */
__device__ __forceinline__ bool
measure_row(const Searcher &searcher, uint32_t place)
{
	const SimilarityLaunch &launch = searcher.launch;
	uint32_t length = packed_length(launch.table.ends, place);
	const uint32_t *symbols =
		(const uint32_t *) (launch.table.text + packed_start(launch.table.ends, place));

	if (searcher.length > MAX_SHORT_PROBE || length > MAX_SHORT_ROW)
	{
		if (!launch.only_counts)
			list_row(searcher, place, CODE_NOT_KNOWN);
		return false;
	}

	int32_t distance = launch.request.counts_swaps
	                       ? distance_of<METRIC_OSA>(searcher, symbols, length)
	                       : distance_of<METRIC_LEVENSHTEIN>(searcher, symbols, length);

	if (distance > searcher.task.edits)
		return false;

	uint32_t rank = rank_of(launch.request, distance, max(length, searcher.length));

	if (launch.only_counts)
		atomicAdd(&launch.rank_counts[(size_t) searcher.probe * RANKS + rank], 1u);
	else if (rank <= searcher.last_rank)
		list_row(searcher, place, min(distance, CODE_NOT_KNOWN));
	return true;
}

/* Measures so many queued rows, from the first on. */
__device__ __forceinline__ void
measure_queued(Searcher &searcher, uint32_t first, uint32_t count)
{
	__syncwarp();

	bool is_near =
		threadIdx.x < count && measure_row(searcher, searcher.shared.queue[first + threadIdx.x]);

	searcher.found += __popc(__ballot_sync(WHOLE_WARP, is_near));
	__syncwarp();
}

/* A bit for each row of a word that is in the task's range, and lacks few enough features. */
template <int DIGITS>
__device__ __forceinline__ uint32_t
filter_word(const Searcher &searcher, const uint32_t *planes, uint32_t word)
{
	const ProbeTask &task = searcher.task;
	int32_t base = (int32_t) (word * PLANE_WORD_ROWS);

	if (base >= (int32_t) task.end)
		return 0;

	/* The first is the shortest, and so is allowed the most. */
	uint32_t length = packed_length(searcher.launch.table.ends, max((uint32_t) base, task.first));
	Misses misses;

	misses_start(&misses, DIGITS,
	             miss_limit(searcher.launch.request.loss, task.edits, searcher.length, length));
	misses.too_many = (uint32_t) (~column_bits((int32_t) task.end - base) |
	                              column_bits((int32_t) task.first - base));
#pragma unroll 1
	for (uint32_t done = 0; done < task.feature_count && ~misses.too_many != 0;
	     done += FEATURE_STEP)
	{
		const uint4 *fours = (const uint4 *) (&searcher.shared + 1) + done / 4;
		uint4 low = fours[0];
		uint4 high = fours[1];
		uint32_t starts[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
		Bits lacks[FEATURE_STEP];

#pragma unroll
		for (uint32_t i = 0; i < FEATURE_STEP; i++)
			lacks[i] = __ldg(planes + (starts[i] + word));
		misses_add(&misses, DIGITS, lacks);
	}
	return ~misses.too_many;
}

/* Once the output has overflowed, the probes will be sent again in smaller numbers. */
__device__ __forceinline__ bool
may_stop(const Searcher &searcher)
{
	const SimilarityLaunch &launch = searcher.launch;

	return (launch.request.wanted_kind == WANTED_ANY &&
	        searcher.found >= launch.request.wanted_count) ||
	       __any_sync(WHOLE_WARP, *(volatile uint64_t *) &launch.output->counted > launch.room);
}

__device__ __forceinline__ void
search_share(Searcher &searcher, const uint32_t *planes)
{
	const SimilarityLaunch &launch = searcher.launch;
	bool needs_few_digits =
		miss_limit(launch.request.loss, searcher.task.edits, 0, 0) < 1 << MIN_DIGITS;
	uint32_t queued = 0;

	for (uint32_t first = searcher.task.first / PLANE_WORD_ROWS + blockIdx.x % launch.shares * WARP;
	     first * PLANE_WORD_ROWS < searcher.task.end; first += launch.shares * WARP)
	{
		uint32_t word = first + threadIdx.x;
		uint32_t passed = needs_few_digits ? filter_word<MIN_DIGITS>(searcher, planes, word)
		                                   : filter_word<MAX_DIGITS>(searcher, planes, word);

		for (uint32_t lanes; (lanes = __ballot_sync(WHOLE_WARP, passed != 0)) != 0;
		     passed &= passed - 1)
		{
			if (passed != 0)
				searcher.shared.queue[queued + __popc(lanes & ((1u << threadIdx.x) - 1))] =
					word * PLANE_WORD_ROWS + __ffs(passed) - 1;
			queued += __popc(lanes);
			if (queued < WARP)
				continue;
			measure_queued(searcher, queued -= WARP, WARP);
			if (may_stop(searcher))
				return;
		}
	}
	measure_queued(searcher, 0, queued);
}

extern "C" __global__ void
__launch_bounds__(SIMILARITY_THREADS) similarity_search(SimilarityLaunch launch)
{
	SimilarityShared &shared = *dynamic_shared<SimilarityShared>();
	uint32_t *starts = (uint32_t *) (&shared + 1);
	const SimilarityRequest &request = launch.request;
	uint32_t probe = launch.first_probe + blockIdx.x / launch.shares;
	uint32_t last_row = launch.table.rows - 1;
	Searcher searcher = {
		launch, shared, probe, packed_length(launch.probes.ends, probe), launch.tasks[probe],
		RANKS};

	if (searcher.task.first == searcher.task.end ||
	    (uint64_t) request.plane_count * request.plane_words >
	        packed_length(launch.table.ends, last_row) / sizeof(uint32_t))
		return;
	make_masks(searcher);
	for (uint32_t i = threadIdx.x; i < searcher.task.feature_count; i += WARP)
		starts[i] = launch.features[searcher.task.first_feature + i] * request.plane_words;
	if (launch.rank_counts != NULL && !launch.only_counts)
		searcher.last_rank = find_last_rank(launch, probe);
	__syncwarp();
	search_share(searcher, (const uint32_t *) (launch.table.text +
	                                           packed_start(launch.table.ends, last_row)));
}
