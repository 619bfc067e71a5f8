/*
 * What long pairs need before and after their sweeps: a list of them, their tokens, and their
 * numbers put in place.
 *
 * A block decodes a text, each thread a unit at a time. Where a unit's first character starts
 * depends on all that came before, since in some encodings any byte above 127 may start one. But
 * it starts at one of four places. So a thread works out where the next unit starts for each of
 * them, and a scan composes those maps.
 */
#include "distance_text.cuh"
#include "scan.cuh"

extern "C" __global__ void
__launch_bounds__(LIST_THREADS) distance_list(ListLaunch launch)
{
	for (uint32_t row = blockIdx.x * LIST_THREADS + threadIdx.x; row < launch.pairs.count;
	     row += gridDim.x * LIST_THREADS)
	{
		if (launch.pairs.numbers[row] != LONG_PAIR)
			continue;

		uint32_t slot = atomicAdd(launch.found, 1u);

		if (slot >= launch.room)
			return;
		launch.listed[slot] = {row,
		                       {text_of_pair(launch.pairs, OLD, row).length,
		                        text_of_pair(launch.pairs, NEW, row).length}};
	}
}

/* A map has a hexadecimal digit for each place. */
constexpr uint32_t SAME_PLACES = 0x3210;

__device__ __forceinline__ uint32_t
mapped(uint32_t map, uint32_t place)
{
	return map >> 4 * place & 3;
}

__device__ __forceinline__ uint32_t
compose(uint32_t first, uint32_t second)
{
	uint32_t map = 0;

#pragma unroll
	for (uint32_t place = 0; place < MAX_CHARACTER_BYTES; place++)
		map |= mapped(second, mapped(first, place)) << 4 * place;
	return map;
}

/* Takes `place` through the maps of the whole block. Returns what it was before this thread's. */
__device__ __forceinline__ uint32_t
scan_places(uint32_t map, uint32_t &place)
{
	__shared__ uint32_t warp_maps[DECODE_THREADS / WARP];
	uint32_t lane = threadIdx.x % WARP;
	uint32_t own = 0;

#pragma unroll
	for (uint32_t distance = 1; distance < WARP; distance *= 2)
	{
		uint32_t below = __shfl_up_sync(WHOLE_WARP, map, distance);

		map = lane >= distance ? compose(below, map) : map;
	}
	if (lane == WARP - 1)
		warp_maps[threadIdx.x / WARP] = map;

	uint32_t before = __shfl_up_sync(WHOLE_WARP, map, 1);

	__syncthreads();
	for (uint32_t warp = 0; warp < DECODE_THREADS / WARP; warp++)
	{
		if (warp == threadIdx.x / WARP)
			own = mapped(lane == 0 ? SAME_PLACES : before, place);
		place = mapped(warp_maps[warp], place);
	}
	__syncthreads(); /* the next call reuses warp_maps */
	return own;
}

/* Reads the characters that start before `end`, and returns how many there were. */
__device__ __forceinline__ uint32_t
read_until(CharacterReader &reader, uint32_t end)
{
	uint32_t count = 0;

	for (; reader.offset < end; reader.next())
		count++;
	return count;
}

/* Returns the text's characters, and adds the bits of this thread's tokens. */
__device__ __forceinline__ int32_t
decode(RowText text, const uint8_t *lengths, uint32_t *tokens, uint32_t &token_bits)
{
	uint32_t count = 0;
	uint32_t place = 0;

	if (text.is_ascii)
	{
		for (uint32_t i = threadIdx.x; i < text.length; i += DECODE_THREADS)
			tokens[i] = __ldg(text.bytes + i);
		return text.length;
	}
	for (uint32_t first = 0; first < text.length; first += DECODE_THREADS * PACKED_UNIT)
	{
		uint32_t start = first + threadIdx.x * PACKED_UNIT;
		uint32_t end = min(start + PACKED_UNIT, text.length);
		uint32_t map = 0;

#pragma unroll 1
		for (uint32_t skipped = 0; skipped < MAX_CHARACTER_BYTES; skipped++)
		{
			CharacterReader trial = {text, lengths, start + skipped};

			read_until(trial, end);
			map |= trial.offset % MAX_CHARACTER_BYTES << 4 * skipped;
		}

		CharacterReader reader = {text, lengths, start + scan_places(map, place)};
		CharacterReader counter = reader;
		BlockSum sum = block_sum<DECODE_THREADS>(read_until(counter, end));

		for (uint32_t *token = tokens + count + sum.before; reader.offset < end; token++)
			token_bits |= *token = reader.next();
		count += sum.total;
	}
	return count;
}

/* How many tokens match, from these two on. */
__device__ __forceinline__ int32_t
common_run(const uint32_t *a, const uint32_t *b, int32_t step, int32_t room)
{
	__shared__ int32_t run;

	__syncthreads(); /* the tokens are written, and the last run has been read */
	if (threadIdx.x == 0)
		run = room;
	__syncthreads();
	for (int32_t i = threadIdx.x; i < *(volatile int32_t *) &run; i += DECODE_THREADS)
		if (a[i * step] != b[i * step])
			atomicMin(&run, i);
	__syncthreads();
	return run;
}

extern "C" __global__ void
__launch_bounds__(DECODE_THREADS) distance_decode(DecodeLaunch launch)
{
	Decoding &decoding = launch.decodings[blockIdx.x];
	Box box = decoding.box;
	uint32_t *a = launch.tokens + box.start[OLD];
	uint32_t *b = launch.tokens + box.start[NEW];
	uint32_t token_bits = 0;

#pragma unroll
	for (int side = OLD; side < SIDES; side++)
		box.length[side] = decode(text_of_pair(launch.pairs, side, decoding.row),
		                          launch.pairs.character_lengths, side == OLD ? a : b, token_bits);
	if (token_bits > UINT8_MAX)
		atomicOr(&decoding.token_bits, token_bits);

	int32_t head = common_run(a, b, 1, box_columns(box));
	int32_t tail =
		common_run(a + box.length[OLD] - 1, b + box.length[NEW] - 1, -1, box_columns(box) - head);

	if (threadIdx.x != 0)
		return;
	decoding.characters = box_size(box);
	decoding.box = box_without_ends(box, head, tail);
}

extern "C" __global__ void
__launch_bounds__(LIST_THREADS) distance_store(StoreLaunch launch)
{
	uint32_t index = blockIdx.x * LIST_THREADS + threadIdx.x;

	if (index < launch.count)
		launch.numbers[launch.answers[index].row] = launch.answers[index].number;
}
