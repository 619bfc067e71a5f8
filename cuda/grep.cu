/* Line search inside one text: a scan over its bytes finds the lines, and each gets a thread. */
#include "device/compact.h"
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
__device__ __forceinline__ bool
line_matches(const Engine &engine, const uint8_t *text, uint32_t start, uint32_t length)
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

/* A thread takes a line, and a warp writes a word of the bitmap. */
template <typename Engine>
__device__ __forceinline__ void
search_lines(const GrepLaunch &launch)
{
	const Engine engine(launch.regex);
	const uint8_t *text = launch.regex.column.text;
	uint32_t line = launch.first_line + blockIdx.x * REGEX_THREADS + threadIdx.x;
	bool matches = false;

	if (line < launch.last_line)
	{
		uint32_t start = line == 0 ? 0 : launch.ends[line - 1] + 1;
		uint32_t end = launch.ends[line];

		end -= end > start && text[end] == '\n' && text[end - 1] == '\r';
		matches = end - start > longest_for_thread(launch.regex.machine) ||
		          line_matches(engine, text, start, end - start);
	}

	uint32_t ballot = __ballot_sync(WHOLE_WARP, matches);

	if (line % WARP == 0 && line < launch.last_line)
		launch.bitmap[line / WARP] = ballot;
}

/* clang-format off */
#define KERNEL extern "C" __global__ void __launch_bounds__(REGEX_THREADS)

KERNEL grep_dfa(GrepLaunch launch) { search_lines<SmallDfa>(launch); }
KERNEL grep_large_dfa(GrepLaunch launch) { search_lines<LargeDfa>(launch); }
KERNEL grep_nfa1(GrepLaunch launch) { search_lines<BitNfa<1>>(launch); }
KERNEL grep_nfa2(GrepLaunch launch) { search_lines<BitNfa<2>>(launch); }
KERNEL grep_nfa4(GrepLaunch launch) { search_lines<BitNfa<4>>(launch); }
KERNEL grep_nfa8(GrepLaunch launch) { search_lines<BitNfa<8>>(launch); }
/* clang-format on */
