/*
 * The sinks. A block takes SINK_BLOCK_ROWS numbers, and never waits for another.
 *
 * For the best k, sink_count_digits and sink_pick_digit settle a digit of the k-th key, up to three
 * times. Then sink_mark, compact_scan and sink_list compact the rows that are within the bounds.
 */
#include "device/launch.h"
#include "scan.cuh"

/* A thread loads this many numbers at once, since a vote or an atomic would wait for each load. */
constexpr uint32_t LOADS = 8;

/* Past the last row, they are the last row's. */
__device__ __forceinline__ void
load_numbers(const SinkLaunch &launch, uint32_t first, uint32_t stride, int32_t *numbers)
{
#pragma unroll
	for (uint32_t i = 0; i < LOADS; i++)
		numbers[i] = __ldg(launch.numbers + min(first + i * stride, launch.listed.rows - 1));
}

extern "C" __global__ void
__launch_bounds__(SINK_THREADS) sink_count_digits(SinkLaunch launch)
{
	__shared__ uint32_t counts[DIGITS];
	Selection selection = launch.state->selection;
	uint32_t end = min((blockIdx.x + 1) * SINK_BLOCK_ROWS, launch.listed.rows);
	uint32_t run_digit = 0;
	uint32_t run = 0;

	for (uint32_t digit = threadIdx.x; digit < DIGITS; digit += SINK_THREADS)
		counts[digit] = 0;
	__syncthreads();

	/* Most scores share their high digits, so counting runs keeps the threads off one counter. */
	for (uint32_t row = blockIdx.x * SINK_BLOCK_ROWS + threadIdx.x; row < end;)
	{
		int32_t numbers[LOADS];

		load_numbers(launch, row, SINK_THREADS, numbers);
#pragma unroll
		for (uint32_t i = 0; i < LOADS; i++, row += SINK_THREADS)
		{
			uint32_t digit = digit_of(launch.sink, selection, launch.shift, numbers[i]);

			if (row >= end || digit >= DIGITS)
				continue;
			if (digit != run_digit && run > 0)
				atomicAdd(&counts[run_digit], run);
			run = digit == run_digit ? run + 1 : 1;
			run_digit = digit;
		}
	}
	if (run > 0)
		atomicAdd(&counts[run_digit], run);
	__syncthreads();

	for (uint32_t digit = threadIdx.x; digit < DIGITS; digit += SINK_THREADS)
		if (counts[digit] > 0)
			atomicAdd(&launch.state->counts[digit], counts[digit]);
}

/* One block. With fewer than k candidates, no thread finds the digit, in this pass or any other. */
extern "C" __global__ void
__launch_bounds__(SINK_THREADS) sink_pick_digit(SinkLaunch launch)
{
	constexpr uint32_t SHARE = DIGITS / SINK_THREADS;
	SinkState *state = launch.state;
	Selection selection = state->selection;
	uint32_t first = threadIdx.x * SHARE;
	uint32_t sum = 0;

	for (uint32_t digit = first; digit < first + SHARE; digit++)
		sum += state->counts[digit];

	uint32_t better = selection.better + block_sum<SINK_THREADS>(sum).before;

	for (uint32_t digit = first; digit < first + SHARE; digit++)
	{
		uint32_t count = state->counts[digit];

		if (better < launch.sink.k && better + count >= launch.sink.k)
		{
			state->selection = Selection{selection.key + (digit << launch.shift), better};
			state->is_selected = launch.shift == 0;
		}
		better += count;
		state->counts[digit] = 0;
	}
}

__device__ __forceinline__ Bounds
narrowed(const SinkLaunch &launch)
{
	return launch.state->is_selected ? bounds_up_to(launch.sink, launch.state->selection.key)
	                                 : launch.sink.bounds;
}

/* A warp votes on 32 rows at a time, and lane i keeps the i-th ballot. A block counts its bits. */
extern "C" __global__ void
__launch_bounds__(SINK_THREADS) sink_mark(SinkLaunch launch)
{
	Bounds bounds = narrowed(launch);
	uint32_t rows = launch.listed.rows;
	uint32_t word = blockIdx.x * SINK_THREADS + threadIdx.x;
	uint32_t lane = threadIdx.x % WARP;
	uint32_t first = (word - lane) * WARP;
	uint32_t bits = 0;
	uint32_t within = 0;

	for (uint32_t turn = 0; turn < WARP && first + turn * WARP < rows; turn += LOADS)
	{
		int32_t numbers[LOADS];

		load_numbers(launch, first + turn * WARP + lane, WARP, numbers);
#pragma unroll
		for (uint32_t i = 0; i < LOADS; i++)
		{
			bool is_row = first + (turn + i) * WARP + lane < rows;
			uint32_t ballot = __ballot_sync(
				WHOLE_WARP, is_row && is_listed(launch.sink.kind, bounds, numbers[i]));

			within += is_row && is_candidate(bounds, numbers[i]);
			if (lane == turn + i)
				bits = ballot;
		}
	}
	launch.listed.bitmap[word] = bits;

	/* Neither total passes 16 bits, so one sum gives both. */
	uint32_t totals = block_sum<SINK_THREADS>(within << 16 | __popc(bits)).total;

	if (threadIdx.x == 0)
	{
		launch.listed.block_counts[blockIdx.x] = totals & 0xFFFF;
		if (launch.sink.kind == SINK_COUNT)
			atomicAdd(&launch.state->counted, totals >> 16);
	}
}

/* A warp lists one word of the bitmap at a time, so that its stores lie together. */
extern "C" __global__ void
__launch_bounds__(SINK_THREADS) sink_list(SinkLaunch launch)
{
	__shared__ uint32_t words[SINK_THREADS];
	__shared__ uint32_t places[SINK_THREADS];
	SinkOutput *output = launch.output;
	uint32_t lane = threadIdx.x % WARP;
	uint32_t bits = launch.listed.bitmap[blockIdx.x * SINK_THREADS + threadIdx.x];
	BlockSum sum = block_sum<SINK_THREADS>(__popc(bits));

	if (blockIdx.x == 0 && threadIdx.x == 0)
	{
		output->listed = min(*launch.listed.count, launch.room);
		output->bounds = narrowed(launch);
		output->counted = launch.state->counted;
		output->note = launch.note != NULL ? *launch.note : 0;
		if (*launch.listed.count <= launch.room)
			output->rows_done = launch.listed.rows;
	}
	if (sum.total == 0)
		return;
	words[threadIdx.x] = bits;
	places[threadIdx.x] = launch.listed.block_counts[blockIdx.x] + sum.before;
	__syncthreads();

	for (uint32_t i = threadIdx.x - lane; i < threadIdx.x - lane + WARP; i++)
		if (words[i] >> lane & 1)
		{
			uint32_t row = blockIdx.x * SINK_BLOCK_ROWS + i * WARP + lane;
			uint32_t place = places[i] + __popc(words[i] & ((1u << lane) - 1));

			if (place < launch.room)
				answers_of(output)[place] = Answer{row, __ldg(launch.numbers + row)};
			else if (place == launch.room)
				output->rows_done = row;
		}
}

/* Copies the used part of an output, as a rule across the bus. A unit holds two Answers. */
extern "C" __global__ void
__launch_bounds__(SINK_THREADS) sink_send(SendLaunch launch)
{
	const uint4 *source = reinterpret_cast<const uint4 *>(launch.source);
	uint4 *target = reinterpret_cast<uint4 *>(launch.target);
	uint32_t listed = min(launch.source->listed, launch.room);
	uint32_t units = sizeof(SinkOutput) / sizeof(uint4) + listed / 2;
	uint32_t thread = blockIdx.x * SINK_THREADS + threadIdx.x;

	for (uint32_t unit = thread; unit < units; unit += gridDim.x * SINK_THREADS)
		target[unit] = source[unit];
	if (thread == 0 && listed % 2 == 1)
		answers_of(launch.target)[listed - 1] = answers_of(launch.source)[listed - 1];
}
