/* Line search inside one text: a scan over its bytes finds the lines, and each gets a thread. */
#include "grep/gpu/launch.h"
#include "regex_machines.cuh"
#include "scan.cuh"

/* A bit for each of the four bytes that is 0. */
__device__ __forceinline__ uint32_t
zero_bytes(uint32_t word)
{
	uint32_t tops = ~(((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080;

	return tops * 0x00204081 >> 28;
}

__device__ __forceinline__ uint32_t
ends_in(uint32_t word)
{
	return zero_bytes(word ^ 0x0A0A0A0A) | zero_bytes(word);
}

/* The first launch of a compaction. A thread makes a word of the bitmap from 32 bytes of text. */
extern "C" __global__ void
__launch_bounds__(COMPACT_THREADS) grep_line_ends(Compaction job)
{
	uint32_t word = blockIdx.x * COMPACT_THREADS + threadIdx.x;
	uint32_t count = min(job.rows - min(word * 32, job.rows), 32u);
	uint32_t bits = 0;

	for (uint32_t i = 0; i * PACKED_UNIT < count; i++)
	{
		uint4 unit = __ldg(reinterpret_cast<const uint4 *>(job.flags) + 2 * word + i);

		bits |=
			(ends_in(unit.x) | ends_in(unit.y) << 4 | ends_in(unit.z) << 8 | ends_in(unit.w) << 12)
			<< i * PACKED_UNIT;
	}
	bits &= (uint32_t) ((UINT64_C(1) << count) - 1);
	job.bitmap[word] = bits;

	uint32_t total = block_sum<COMPACT_THREADS>(__popc(bits)).total;

	if (threadIdx.x == 0)
		job.block_counts[blockIdx.x] = total;
}

/* A line starts anywhere, so it is read in aligned words that are shifted into place. */
template <typename Engine>
__device__ __forceinline__ int32_t
read_line(const Engine &engine, const uint8_t *text, uint32_t start, uint32_t length)
{
	const uint32_t *words = reinterpret_cast<const uint32_t *>(text) + start / 4;
	uint32_t shift = start % 4 * 8;
	uint32_t low = __ldg(words);
	typename Engine::State state = engine.first();

#pragma unroll 1
	for (; length >= PACKED_UNIT && !engine.is_settled(state); length -= PACKED_UNIT, words += 4)
	{
		uint4 high =
			make_uint4(__ldg(words + 1), __ldg(words + 2), __ldg(words + 3), __ldg(words + 4));

		read_unit(engine, state,
		          make_uint4(__funnelshift_r(low, high.x, shift),
		                     __funnelshift_r(high.x, high.y, shift),
		                     __funnelshift_r(high.y, high.z, shift),
		                     __funnelshift_r(high.z, high.w, shift)));
		low = high.w;
	}

	const uint8_t *rest = reinterpret_cast<const uint8_t *>(words) + start % 4;

	/* The rest and then END_OF_ROW, unless the machine has settled early. */
#pragma unroll 1
	for (uint32_t i = 0; length < PACKED_UNIT && i <= length; i++)
		engine.step(state, i < length ? rest[i] : 0);
	return engine.verdict(state);
}

__device__ __forceinline__ uint32_t
start_of_line(const GrepLaunch &launch, uint32_t line)
{
	return line == 0 ? 0 : launch.ends.numbers[line - 1] + 1;
}

__device__ __forceinline__ uint32_t
lines_before_block(const Compaction &ends, uint32_t block)
{
	return block < ends.blocks ? ends.block_counts[block] : *ends.count;
}

constexpr uint8_t LINE_SKIPPED = 2;

/* A thread takes a line at a time. */
template <typename Engine>
__device__ __forceinline__ void
read_lines(const Engine &engine, const GrepLaunch &launch, const uint8_t *text, uint32_t line,
           uint32_t stop)
{
#pragma unroll 1
	for (; line < stop; line += gridDim.x * REGEX_THREADS)
	{
		uint32_t start = start_of_line(launch, line);
		uint32_t end = launch.ends.numbers[line];

		end -= end > start && text[end] == '\n' && text[end - 1] == '\r';

		int32_t verdict = end - start > longest_for_thread(launch.regex.machine)
		                      ? NUMBER_SKIPPED
		                      : read_line(engine, text, start, end - start);

		launch.verdicts[line] = verdict == NUMBER_SKIPPED ? LINE_SKIPPED : verdict != 0;
	}
}

template <typename Engine>
__device__ __forceinline__ void
search_lines(const GrepLaunch &launch)
{
	uint32_t first =
		lines_before_block(launch.ends, launch.first_block) + blockIdx.x * REGEX_THREADS;
	uint32_t stop = lines_before_block(launch.ends, launch.last_block);

	if (first >= stop)
		return;

	const Engine engine(launch.regex);
	const RowText text = text_of_row(launch.column, 0);
	uint32_t line = first + threadIdx.x;

	if (text.is_ascii || launch.regex.non_ascii < NON_ASCII_UTF8)
		read_lines(engine, launch, text.bytes, line, stop);
	else
		read_lines(Recoding<Engine>(engine, launch.regex), launch, text.bytes, line, stop);
}

/* A thread lists the lines of one word of the bitmap. */
extern "C" __global__ void
__launch_bounds__(COMPACT_THREADS) grep_list(GrepLaunch launch)
{
	SinkOutput *output = launch.output;
	uint32_t word = blockIdx.x * COMPACT_THREADS + threadIdx.x;
	uint32_t bits = launch.hits.bitmap[word];
	uint32_t place =
		launch.hits.block_counts[blockIdx.x] + block_sum<COMPACT_THREADS>(__popc(bits)).before;

	for (; bits != 0 && place <= launch.room; bits &= bits - 1, place++)
	{
		uint32_t line = word * WARP + __ffs((int) bits) - 1;
		int32_t offset = (int32_t) start_of_line(launch, line);

		if (place == launch.room)
			output->rows_done = line;
		else
			answers_of(output)[place] =
				Answer{line, launch.verdicts[line] == LINE_SKIPPED ? skipped_line(offset) : offset};
	}
	if (word == 0)
	{
		output->listed = min(*launch.hits.count, launch.room);
		output->bounds = Bounds{0, 0};
		output->counted = *launch.ends.count;
		output->note = launch.regex.unknown_blocks != NULL ? *launch.regex.unknown_blocks : 0;
		if (*launch.hits.count <= launch.room)
			output->rows_done = *launch.ends.count;
	}
}

/* clang-format off */
#define KERNEL extern "C" __global__ void __launch_bounds__(REGEX_THREADS, 1)

KERNEL grep_dfa(GrepLaunch launch) { search_lines<SmallDfa>(launch); }
KERNEL grep_large_dfa(GrepLaunch launch) { search_lines<LargeDfa>(launch); }
KERNEL grep_nfa1(GrepLaunch launch) { search_lines<BitNfa<1>>(launch); }
KERNEL grep_nfa2(GrepLaunch launch) { search_lines<BitNfa<2>>(launch); }
KERNEL grep_nfa4(GrepLaunch launch) { search_lines<BitNfa<4>>(launch); }
KERNEL grep_nfa8(GrepLaunch launch) { search_lines<BitNfa<8>>(launch); }
/* clang-format on */
