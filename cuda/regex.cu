/*
 * Regex search over a column. Each machine has a kernel for short rows, one for those of them that
 * it cannot read as they are, and one for long rows. Between them they give every thread about the
 * same number of bytes, however the bytes are divided into rows.
 */
#include "packed.cuh"
#include "regex_machines.cuh"

/* The short rows that start in a thread's chunk of the text, as their part numbers them. */
struct Chunk
{
	ColumnPart part;
	uint32_t first;
	uint32_t stop;
};

/* Returns false, for the whole block, if that lies in the gap after a part. */
__device__ __forceinline__ bool
find_chunk(const RegexLaunch &launch, Chunk &chunk)
{
	uint64_t block = launch.first_byte + (uint64_t) blockIdx.x * REGEX_THREADS * launch.chunk_bytes;
	const ColumnPart &part = chunk.part = *part_with_byte(launch.column, block);
	uint64_t offset = block - part.first_byte + threadIdx.x * launch.chunk_bytes;

	if (block - part.first_byte >= part.packed.size)
		return false;
	chunk.first = first_row_from(part.packed, offset);
	chunk.stop = first_row_from(part.packed, offset + launch.chunk_bytes);

	/* A long row outlasts any chunk, so it can only be the last. */
	if (chunk.first < chunk.stop &&
	    packed_length(part.packed.ends, chunk.stop - 1) > LONG_ROW_BYTES)
		chunk.stop--;
	return true;
}

/* As one run of 16-byte units, so that a warp's lanes stay together when one of them ends a row. */
template <typename Engine>
__device__ __forceinline__ void
read_rows(const Engine &engine, const RegexLaunch &launch, const Chunk &chunk, int32_t match)
{
	const uint4 *units = first_unit(chunk.part.packed, chunk.first);
	uint32_t count = (uint32_t) (first_unit(chunk.part.packed, chunk.stop) - units);
	uint32_t row = chunk.part.first_row + chunk.first;
	uint32_t last = chunk.part.first_row + chunk.stop - 1;
	typename Engine::State state = engine.first();

#pragma unroll 1
	for (; count > 0; count--)
	{
		uint4 unit = __ldg(units++);

		read_unit(engine, state, unit);
		if (unit.w >> 24 == 0)
		{
			launch.numbers[row] = (int32_t) ((uint32_t) engine.verdict(state) * match);
			row = min(row + 1, last); /* stray NULs would end more rows than there are */
			state = engine.first();
		}
	}
}

/* With any code after its loop, the compiler would add the table's address for every byte. */
template <typename Engine>
__device__ __forceinline__ void
search_rows(const RegexLaunch &launch)
{
	Chunk chunk;

	if (!find_chunk(launch, chunk))
		return;

	const Engine engine(launch.regex);

	if (launch.regex.non_ascii != NON_ASCII_READ && !are_ascii(chunk.part, chunk.first, chunk.stop))
		*launch.has_mixed = true;
	else if (chunk.first < chunk.stop)
		read_rows(engine, launch, chunk, launch.regex.match);
}

/* The chunks that search_rows() has left. */
template <typename Engine>
__device__ __forceinline__ void
search_mixed_rows(const RegexLaunch &launch)
{
	Chunk chunk;

	if (!*launch.has_mixed || !find_chunk(launch, chunk))
		return;

	const Engine engine(launch.regex);
	bool doubts = launch.regex.non_ascii == NON_ASCII_UNSURE;

	if (are_ascii(chunk.part, chunk.first, chunk.stop))
		return;
	if (doubts)
		read_rows(engine, launch, chunk, 1);
	else
		read_rows(Recoding<Engine>(engine, launch.regex), launch, chunk, 1);

#pragma unroll 1
	for (uint32_t row = chunk.first; row < chunk.stop; row++)
	{
		int32_t &number = launch.numbers[chunk.part.first_row + row];

		if (doubts && !are_ascii(chunk.part, row, row + 1))
			number = NUMBER_UNSURE;
		else if (number == 1)
			number = launch.regex.match;
	}
}

/* Longer than any NFA's memory of the text, and than most lines of a document. */
constexpr uint32_t PIECE_UNITS = ROW_PIECE_BYTES / PACKED_UNIT;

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
	for (int pass = 0; pass < PASSES_PER_ROUND && __syncthreads_or(wrong); pass++)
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
	const RowText text = text_of_row(launch.column, progress.row);

	if (!text.is_ascii && launch.regex.non_ascii != NON_ASCII_READ)
	{
		if (threadIdx.x == 0)
			launch.numbers[progress.row] =
				launch.regex.non_ascii == NON_ASCII_UNSURE ? NUMBER_UNSURE : NUMBER_SKIPPED;
		return;
	}

	const Engine engine(launch.regex);
	const uint4 *units = reinterpret_cast<const uint4 *>(text.bytes);
	uint32_t count = text.length / PACKED_UNIT + 1;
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
			launch.numbers[progress.row] = engine.verdict(state) ? launch.regex.match : 0;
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

SNUG_KERNEL regex_dfa_mixed(RegexLaunch launch) { search_mixed_rows<SmallDfa>(launch); }
SNUG_KERNEL regex_large_dfa_mixed(RegexLaunch launch) { search_mixed_rows<LargeDfa>(launch); }
ROOMY_KERNEL regex_nfa1_mixed(RegexLaunch launch) { search_mixed_rows<BitNfa<1>>(launch); }
ROOMY_KERNEL regex_nfa2_mixed(RegexLaunch launch) { search_mixed_rows<BitNfa<2>>(launch); }
ROOMY_KERNEL regex_nfa4_mixed(RegexLaunch launch) { search_mixed_rows<BitNfa<4>>(launch); }
ROOMY_KERNEL regex_nfa8_mixed(RegexLaunch launch) { search_mixed_rows<BitNfa<8>>(launch); }

SNUG_KERNEL regex_dfa_long(RegexLaunch launch) { search_long_row<SmallDfa>(launch); }
SNUG_KERNEL regex_large_dfa_long(RegexLaunch launch) { search_long_row<LargeDfa>(launch); }
KERNEL regex_nfa1_long(RegexLaunch launch) { search_long_row<BitNfa<1>>(launch); }
KERNEL regex_nfa2_long(RegexLaunch launch) { search_long_row<BitNfa<2>>(launch); }
KERNEL regex_nfa4_long(RegexLaunch launch) { search_long_row<BitNfa<4>>(launch); }
ROOMY_KERNEL regex_nfa8_long(RegexLaunch launch) { search_long_row<BitNfa<8>>(launch); }
/* clang-format on */
