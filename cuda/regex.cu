/*
 * Regex search over a packed column. Each machine has two kernels, which between them give every
 * thread about the same number of bytes, however the bytes are divided into rows.
 */
#include "packed.cuh"
#include "regex_machines.cuh"

/* The part that has a row or a block. */
__device__ __forceinline__ RegexPart
part_with(const RegexLaunch &launch, uint32_t RegexPart::*first, uint32_t number)
{
	if (launch.part_count == 0)
		return {launch.column, 0, 0};

	const RegexPart *part = launch.parts;

#pragma unroll 1
	for (uint32_t count = launch.part_count; count > 1; count -= count / 2)
		if (part[count / 2].*first <= number)
			part += count / 2;
	return *part;
}

/*
 * Short rows. A thread takes the rows that start in its chunk of the text, and reads them as one
 * run of 16-byte units, so the lanes of a warp stay together when one of them ends a row.
 */
template <typename Engine>
__device__ __forceinline__ void
search_rows(const RegexLaunch &launch)
{
	const Engine engine(launch);
	const RegexPart part = part_with(launch, &RegexPart::first_block, blockIdx.x);
	uint64_t chunk = (uint64_t) (blockIdx.x - part.first_block) * REGEX_THREADS + threadIdx.x;
	uint32_t row = first_row_from(part.column, chunk * launch.chunk_bytes);
	uint32_t stop = first_row_from(part.column, (chunk + 1) * launch.chunk_bytes);

	/* A long row outlasts any chunk, so it can only be the last. */
	if (row < stop && packed_length(part.column.ends, stop - 1) > LONG_ROW_BYTES)
		stop--;
	if (row == stop)
		return;

	const uint4 *units = first_unit(part.column, row);
	uint32_t count = (uint32_t) (first_unit(part.column, stop) - units);
	uint8_t *matched = launch.matched + part.first_row + row;
	typename Engine::State state = engine.first();

#pragma unroll 1
	for (uint32_t i = 0; i < count; i++)
	{
		uint4 unit = __ldg(units + i);

		read_unit(engine, state, unit);
		if (unit.w >> 24 == 0)
		{
			*matched++ = engine.verdict(state);
			state = engine.first();
		}
	}
}

/* Longer than any NFA's memory of the text, and than most lines of a document. */
constexpr uint32_t PIECE_UNITS = 512 / PACKED_UNIT;
constexpr int PASSES = 3;

/*
 * Reads up to a piece for each thread, from a known state, and returns how many pieces it got
 * through. Only the first thread knows its starting state, so the others guess: first the known
 * state, then whatever their neighbour ended in. Machines soon forget how they started, so the
 * second guess is nearly always right. The pieces count as far as every guess has held, which
 * for a machine that never forgets is still one for each pass.
 */
template <typename Engine>
__device__ __forceinline__ uint32_t
read_pieces(const Engine &engine, typename Engine::State &known, const uint4 *units, uint32_t count)
{
	__shared__ typename Engine::State ends[REGEX_THREADS];
	__shared__ uint32_t first_wrong;
	uint32_t first = threadIdx.x * PIECE_UNITS;
	uint32_t stop = min(first + PIECE_UNITS, count);
	typename Engine::State guess = known;
	bool wrong = first < stop;

	if (threadIdx.x == 0)
		first_wrong = min((count + PIECE_UNITS - 1) / PIECE_UNITS, (uint32_t) REGEX_THREADS);
	for (int pass = 0; pass < PASSES && __syncthreads_or(wrong); pass++)
	{
		if (wrong)
		{
			typename Engine::State state = guess;

#pragma unroll 1
			for (uint32_t i = first; i < stop; i++)
				read_unit(engine, state, __ldg(units + i));
			ends[threadIdx.x] = state;
		}
		__syncthreads();
		wrong = threadIdx.x > 0 && first < stop && guess != ends[threadIdx.x - 1];
		if (wrong)
			guess = ends[threadIdx.x - 1];
	}
	if (wrong)
		atomicMin(&first_wrong, threadIdx.x);
	__syncthreads();

	uint32_t pieces = first_wrong;

	known = ends[pieces - 1];
	__syncthreads(); /* the next call reuses both */
	return pieces;
}

/* Long rows. A block takes one row, for a bounded number of rounds. */
template <typename Engine>
__device__ __forceinline__ void
search_long_row(const RegexLaunch &launch)
{
	LongRow &progress = launch.long_rows[blockIdx.x];
	auto &saved = *reinterpret_cast<typename Engine::State *>(progress.state);
	const Engine engine(launch);
	const RegexPart part = part_with(launch, &RegexPart::first_row, progress.row);
	const uint4 *units = first_unit(part.column, progress.row - part.first_row);
	uint32_t count =
		(uint32_t) (first_unit(part.column, progress.row - part.first_row + 1) - units);
	uint32_t done = progress.units_read;
	typename Engine::State state = done == 0 ? engine.first() : saved;

	for (uint32_t round = 0; round < launch.rounds && done < count && !engine.is_settled(state);
	     round++)
		done += PIECE_UNITS * read_pieces(engine, state, units + done, count - done);

	__syncthreads(); /* all have read `progress` */
	if (threadIdx.x == 0)
	{
		progress.units_read = done;
		saved = state;
		if (done < count && !engine.is_settled(state))
			*launch.unfinished = 1;
		else
			launch.matched[progress.row] = engine.verdict(state);
	}
}

/* clang-format off */
#define KERNEL extern "C" __global__ void __launch_bounds__(REGEX_THREADS)

/* Asking for room for only a few blocks keeps the compiler from spilling to fit more. */
#define ROOMY_KERNEL extern "C" __global__ void __launch_bounds__(REGEX_THREADS, 1)
#define SNUG_KERNEL extern "C" __global__ void __launch_bounds__(REGEX_THREADS, 4)

KERNEL regex_dfa_rows(RegexLaunch launch) { search_rows<SmallDfa>(launch); }
KERNEL regex_large_dfa_rows(RegexLaunch launch) { search_rows<LargeDfa>(launch); }
KERNEL regex_nfa1_rows(RegexLaunch launch) { search_rows<BitNfa<1>>(launch); }
ROOMY_KERNEL regex_nfa2_rows(RegexLaunch launch) { search_rows<BitNfa<2>>(launch); }
KERNEL regex_nfa4_rows(RegexLaunch launch) { search_rows<BitNfa<4>>(launch); }
KERNEL regex_nfa8_rows(RegexLaunch launch) { search_rows<BitNfa<8>>(launch); }

SNUG_KERNEL regex_dfa_long(RegexLaunch launch) { search_long_row<SmallDfa>(launch); }
SNUG_KERNEL regex_large_dfa_long(RegexLaunch launch) { search_long_row<LargeDfa>(launch); }
KERNEL regex_nfa1_long(RegexLaunch launch) { search_long_row<BitNfa<1>>(launch); }
KERNEL regex_nfa2_long(RegexLaunch launch) { search_long_row<BitNfa<2>>(launch); }
KERNEL regex_nfa4_long(RegexLaunch launch) { search_long_row<BitNfa<4>>(launch); }
ROOMY_KERNEL regex_nfa8_long(RegexLaunch launch) { search_long_row<BitNfa<8>>(launch); }
/* clang-format on */
