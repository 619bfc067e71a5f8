/*
 * A rule set over a packed column: nominate candidates, verify them, and list those that are left.
 * A matrix with a bit for each row and rule both drops repeated nominations and puts the matches in
 * order, so nothing is ever sorted.
 */
#include "packed.cuh"
#include "regex_machines.cuh"
#include "rules/gpu/launch.h"
#include "scan.cuh"

#define KERNEL extern "C" __global__ void __launch_bounds__(RULES_THREADS)

__device__ __forceinline__ uint32_t *
word_of(const RulesLaunch &launch, Pair pair)
{
	return &launch.matrix[(pair.row - launch.first_row) * launch.row_words + pair.rule / 32];
}

__device__ __forceinline__ void
nominate(const RulesLaunch &launch, Pair pair)
{
	uint32_t bit = 1u << pair.rule % 32;

	if (atomicOr(word_of(launch, pair), bit) & bit)
		return;

	uint32_t place = atomicAdd(launch.candidate_count, 1);

	if (place < launch.capacity)
		launch.candidates[place] = pair;
}

/* A thread for each row and each keyless rule. Neighbours get the same rule, and run alike. */
KERNEL
rules_keyless(RulesLaunch launch)
{
	uint32_t thread = blockIdx.x * RULES_THREADS + threadIdx.x;
	uint32_t which = thread / launch.rows;

	if (which < launch.index->keyless)
		nominate(launch, Pair{launch.first_row + thread % launch.rows, launch.view.keyless[which]});
}

/* A unit of folded text, after the eight bytes before it. */
struct Stretch
{
	uint32_t words[6];

	/* The place must be a constant. */
	__device__ uint32_t last_four(int place) const
	{
		int first = place + 5;

		return first % 4 == 0
		           ? words[first / 4]
		           : __funnelshift_r(words[first / 4], words[first / 4 + 1], first % 4 * 8);
	}

	__device__ uint64_t eight(int i) const { return (uint64_t) words[i + 1] << 32 | words[i]; }

	__device__ uint64_t window(uint32_t place) const
	{
		uint64_t low = place < 8 ? eight(0) : eight(2);
		uint64_t high = place < 8 ? eight(2) : eight(4);

		return low >> 8 >> place % 8 * 8 | high << (56 - place % 8 * 8);
	}
};

__device__ __forceinline__ void
look_up(const RulesLaunch &launch, uint64_t window, uint32_t tier, uint32_t offset)
{
	uint32_t bucket = hash_of((uint32_t) (window >> 32), tier) >> (32 - launch.index->bucket_bits);
	uint32_t row = UINT32_MAX;

	for (uint32_t i = launch.view.buckets[bucket]; i < launch.view.buckets[bucket + 1]; i++)
		if (key_fits(launch.view.entries[i].key, window))
		{
			if (row == UINT32_MAX)
				row = first_row_from(launch.column, offset + 1) - 1;
			nominate(launch, Pair{row, launch.view.entries[i].rule});
		}
}

/* A thread tests the 16 places of a unit against the filter, with no regard for rows. */
KERNEL
rules_scan(RulesLaunch launch)
{
	__shared__ uint32_t filter[FILTER_WORDS];
	const uint4 *units = reinterpret_cast<const uint4 *>(launch.column.text);
	uint32_t first = packed_start(launch.column.ends, launch.first_row) / PACKED_UNIT;
	uint32_t stop = packed_start(launch.column.ends, launch.first_row + launch.rows) / PACKED_UNIT;
	uint32_t all_tiers = launch.index->tiers;

	for (uint32_t i = threadIdx.x; i < FILTER_WORDS; i += RULES_THREADS)
		filter[i] = launch.index->filter[i];
	__syncthreads();

	for (uint32_t unit = first + blockIdx.x * RULES_THREADS + threadIdx.x; unit < stop;
	     unit += gridDim.x * RULES_THREADS)
	{
		uint4 before = __ldg(units + unit - (unit > 0));
		uint4 own = __ldg(units + unit);
		Stretch stretch = {{fold_word(before.z), fold_word(before.w), fold_word(own.x),
		                    fold_word(own.y), fold_word(own.z), fold_word(own.w)}};

		for (uint32_t tiers = all_tiers; tiers != 0; tiers &= tiers - 1)
		{
			uint32_t tier = __ffs((int) tiers) - 1;
			uint32_t passed = 0;

#pragma unroll
			for (int place = 0; place < (int) PACKED_UNIT; place++)
				passed |= filter_passes(filter, hash_of(stretch.last_four(place), tier)) << place;
			for (; passed != 0; passed &= passed - 1)
				look_up(launch, stretch.window(__ffs((int) passed) - 1), tier, unit * PACKED_UNIT);
		}
	}
}

/* Reads until the machine is settled, as the row's padding ensures. */
template <typename Engine>
__device__ __forceinline__ bool
may_match(const RulesLaunch &launch, const Machine *machine, Pair pair)
{
	const Engine engine(machine);
	const uint4 *units = first_unit(launch.column, pair.row);
	uint32_t count = packed_length(launch.column.ends, pair.row) / PACKED_UNIT + 1;
	typename Engine::State state = engine.first();
	uint32_t seen = 0;

#pragma unroll 1
	for (uint32_t i = 0; i < count && !engine.is_settled(state); i++)
	{
		uint4 unit = __ldg(units + i);

		seen |= unit.x | unit.y | unit.z | unit.w;
		read_unit(engine, state, unit);
	}
	return engine.verdict(state) ||
	       ((seen & 0x80808080) != 0 && (launch.view.traits[pair.rule] & RULE_READS_ASCII));
}

/* A thread takes one candidate, if its rule has this kind of machine. */
template <MachineKind KIND>
__device__ __forceinline__ void
verify(const RulesLaunch &launch)
{
	uint32_t place = launch.first_candidate + blockIdx.x * RULES_THREADS + threadIdx.x;

	if (place >= launch.last_candidate)
		return;

	Pair pair = launch.candidates[place];
	auto *machine = reinterpret_cast<const Machine *>(first_unit(launch.machines, pair.rule));
	bool stays;

	/* Not by the traits: they come with each request, and stored machines came with another. */
	if (machine->kind != KIND ||
	    packed_length(launch.column.ends, pair.row) > longest_for_thread(machine))
		return;
	if constexpr (KIND == MACHINE_DFA)
		stays = may_match<LargeDfa>(launch, machine, pair);
	else
	{
		uint32_t words = reinterpret_cast<const Nfa *>(machine)->words;

		stays = words == 1   ? may_match<BitNfa<1>>(launch, machine, pair)
		        : words == 2 ? may_match<BitNfa<2>>(launch, machine, pair)
		        : words == 4 ? may_match<BitNfa<4>>(launch, machine, pair)
		                     : may_match<BitNfa<8>>(launch, machine, pair);
	}
	if (!stays)
		atomicAnd(word_of(launch, pair), ~(1u << pair.rule % 32));
}

/* clang-format off */
KERNEL rules_verify_dfa(RulesLaunch launch) { verify<MACHINE_DFA>(launch); }
KERNEL rules_verify_nfa(RulesLaunch launch) { verify<MACHINE_NFA>(launch); }
/* clang-format on */

static_assert(WORDS_PER_THREAD * sizeof(uint32_t) == sizeof(uint4));

__device__ __forceinline__ uint4
own_words(const RulesLaunch &launch)
{
	return reinterpret_cast<const uint4 *>(launch.matrix)[blockIdx.x * RULES_THREADS + threadIdx.x];
}

__device__ __forceinline__ BlockSum
sum_bits(uint4 words)
{
	return block_sum<RULES_THREADS>(__popc(words.x) + __popc(words.y) + __popc(words.z) +
	                                __popc(words.w));
}

/* A block counts the bits in its part of the matrix. compact_scan runs between this and the next.
 */
KERNEL
rules_count(RulesLaunch launch)
{
	uint32_t total = sum_bits(own_words(launch)).total;

	if (threadIdx.x == 0)
		launch.block_counts[blockIdx.x] = total;
}

/* A thread lists the matches in its words. */
KERNEL
rules_list(RulesLaunch launch)
{
	uint4 words = own_words(launch);
	uint32_t place = launch.block_counts[blockIdx.x] + sum_bits(words).before;

	for (uint32_t word = (blockIdx.x * RULES_THREADS + threadIdx.x) * WORDS_PER_THREAD;
	     (words.x | words.y | words.z | words.w) != 0;
	     word++, words = make_uint4(words.y, words.z, words.w, 0))
		for (uint32_t bits = words.x; bits != 0 && place < launch.room; bits &= bits - 1)
			launch.matches[place++] = Pair{launch.first_row + word / launch.row_words,
			                               word % launch.row_words * 32 + __ffs((int) bits) - 1};
}
