/*
 * A rule set over a slice of a column: nominate candidates and verify them. rules_answers.cu goes
 * on. A matrix with a bit for each row and rule both drops repeated nominations and puts the
 * matches in order, so nothing is ever sorted. Counts stay on the card, where the next kernel reads
 * them.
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

__device__ __forceinline__ RowTally &
tally_of(const RulesLaunch &launch, uint32_t row)
{
	return launch.tallies[row - launch.first_row];
}

__device__ __forceinline__ void
skip_row(const RulesLaunch &launch, uint32_t row)
{
	atomicOr(&tally_of(launch, row).unsure, ROW_SKIPPED);
}

/* Then this slice's rows will not be listed, and need no candidates. */
__device__ __forceinline__ bool
is_output_full(const RulesLaunch &launch)
{
	return launch.pass->answers[launch.slice % 2] > launch.room;
}

__device__ __forceinline__ void
nominate(const RulesLaunch &launch, Pair pair)
{
	uint32_t bit = 1u << pair.rule % 32;

	if (atomicOr(word_of(launch, pair), bit) & bit)
		return;

	uint32_t place = atomicAdd(&launch.counts->candidates, 1);

	if (place < launch.capacity)
		launch.candidates[place] = pair;
	else
		skip_row(launch, pair.row);
}

/* A thread for each row and each keyless rule. Neighbours get the same rule, and run alike. */
KERNEL
rules_keyless(RulesLaunch launch)
{
	uint32_t thread = blockIdx.x * RULES_THREADS + threadIdx.x;
	uint32_t which = thread / launch.rows;

	if (which < launch.index->keyless && !is_output_full(launch))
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
look_up(const RulesLaunch &launch, const ColumnPart &part, uint64_t window, uint32_t tier,
        uint32_t offset)
{
	uint32_t bucket = hash_of((uint32_t) (window >> 32), tier) >> (32 - launch.index->bucket_bits);
	uint32_t row = UINT32_MAX;

	for (uint32_t i = launch.view.buckets[bucket]; i < launch.view.buckets[bucket + 1]; i++)
		if (key_fits(launch.view.entries[i].key, window))
		{
			if (row == UINT32_MAX)
				row = part.first_row + first_row_from(part.packed, offset + 1) - 1;
			nominate(launch, Pair{row, launch.view.entries[i].rule});
		}
}

/* Tests the 16 places of a unit against the filter, with no regard for rows. */
__device__ __forceinline__ void
scan_unit(const RulesLaunch &launch, const uint32_t *filter, uint32_t tiers, const ColumnPart &part,
          uint32_t unit)
{
	const uint4 *units = reinterpret_cast<const uint4 *>(part.packed.text);
	uint4 before = __ldg(units + unit - (unit > 0));
	uint4 own = __ldg(units + unit);
	Stretch stretch = {{fold_word(before.z), fold_word(before.w), fold_word(own.x),
	                    fold_word(own.y), fold_word(own.z), fold_word(own.w)}};

	for (; tiers != 0; tiers &= tiers - 1)
	{
		uint32_t tier = __ffs((int) tiers) - 1;
		uint32_t passed = 0;

#pragma unroll
		for (int place = 0; place < (int) PACKED_UNIT; place++)
			passed |= filter_passes(filter, hash_of(stretch.last_four(place), tier)) << place;
		for (; passed != 0; passed &= passed - 1)
			look_up(launch, part, stretch.window(__ffs((int) passed) - 1), tier,
			        unit * PACKED_UNIT);
	}
}

/* Where a row starts among the column's bytes, or the last one ends. */
__device__ __forceinline__ uint64_t
start_of_row(DeviceColumn column, uint32_t row)
{
	const ColumnPart *part = part_with_row(column, row);

	return part->first_byte + packed_start(part->packed.ends, row - part->first_row);
}

static_assert(PART_ALIGNMENT % SCAN_BYTES == 0);

/* A block takes SCAN_BYTES at a time, and a thread a unit of those. */
KERNEL
rules_scan(RulesLaunch launch)
{
	__shared__ uint32_t filter[FILTER_WORDS];
	uint64_t first = start_of_row(launch.column, launch.first_row);
	uint64_t stop = start_of_row(launch.column, launch.first_row + launch.rows);
	uint32_t tiers = launch.index->tiers;

	if (is_output_full(launch))
		return;
	for (uint32_t i = threadIdx.x; i < FILTER_WORDS; i += RULES_THREADS)
		filter[i] = launch.index->filter[i];
	__syncthreads();

	for (uint64_t byte = (first / SCAN_BYTES + blockIdx.x) * SCAN_BYTES; byte < stop;
	     byte += (uint64_t) gridDim.x * SCAN_BYTES)
	{
		const ColumnPart &part = *part_with_byte(launch.column, byte);
		uint64_t end = min(min(byte + SCAN_BYTES, stop), part.first_byte + part.packed.size);
		uint32_t unit = (uint32_t) ((max(byte, first) - part.first_byte) / PACKED_UNIT);
		uint32_t end_unit = (uint32_t) ((end - part.first_byte) / PACKED_UNIT);

		for (unit += threadIdx.x; unit < end_unit; unit += RULES_THREADS)
			scan_unit(launch, filter, tiers, part, unit);
	}
}

/* Reads until the machine is settled, as the row's padding ensures. */
template <typename Engine>
__device__ __forceinline__ int32_t
read_row(const Machine *machine, RowText text, uint32_t traits)
{
	const Engine engine(machine);
	const uint4 *units = reinterpret_cast<const uint4 *>(text.bytes);
	uint32_t count = text.length / PACKED_UNIT + 1;
	typename Engine::State state = engine.first();
	uint32_t seen = 0;

#pragma unroll 1
	for (uint32_t i = 0; i < count && !engine.is_settled(state); i++)
	{
		uint4 unit = __ldg(units + i);

		seen |= unit.x | unit.y | unit.z | unit.w;
		read_unit(engine, state, unit);
	}
	return (seen & 0x80808080) != 0 && (traits & RULE_READS_ASCII) ? NUMBER_SKIPPED
	                                                               : engine.verdict(state);
}

template <MachineKind KIND>
__device__ __forceinline__ int32_t
verdict_of(const Machine *machine, RowText text, uint32_t traits)
{
	if constexpr (KIND == MACHINE_DFA)
		return read_row<LargeDfa>(machine, text, traits);

	uint32_t words = reinterpret_cast<const Nfa *>(machine)->words;

	return words == 1   ? read_row<BitNfa<1>>(machine, text, traits)
	       : words == 2 ? read_row<BitNfa<2>>(machine, text, traits)
	       : words == 4 ? read_row<BitNfa<4>>(machine, text, traits)
	                    : read_row<BitNfa<8>>(machine, text, traits);
}

/* For the whole warp. Returns whether its candidates' work is within the slice's. */
__device__ __forceinline__ bool
charge(const RulesLaunch &launch, uint32_t work)
{
	uint32_t sum = warp_inclusive_sum(work);
	bool fits = true;

	if (threadIdx.x % WARP == WARP - 1 && sum > 0)
		fits = atomicAdd(&launch.counts->work, (unsigned long long) sum) < launch.max_work;
	return __ballot_sync(WHOLE_WARP, !fits) == 0;
}

__device__ __forceinline__ void
record(const RulesLaunch &launch, Pair pair, int32_t verdict, uint32_t traits)
{
	RowTally &tally = tally_of(launch, pair.row);

	if (verdict == NUMBER_SKIPPED)
		skip_row(launch, pair.row);
	else if (verdict != 0)
		atomicAdd(traits & RULE_INEXACT ? &tally.unsure : &tally.matching, 1);
	else
	{
		atomicAnd(word_of(launch, pair), ~(1u << pair.rule % 32));
		atomicAdd(&launch.pass->note.of.false_candidates, 1);
	}
}

/* A thread takes a candidate at a time, if its rule has this kind of machine. None is a DFA's. */
template <MachineKind KIND>
__device__ __forceinline__ void
verify(const RulesLaunch &launch)
{
	uint32_t count = min(launch.counts->candidates, launch.capacity);

#pragma unroll 1
	for (uint32_t place = blockIdx.x * RULES_THREADS + threadIdx.x; place / WARP * WARP < count;
	     place += gridDim.x * RULES_THREADS)
	{
		Pair pair = launch.candidates[min(place, count - 1)];
		auto *machine = reinterpret_cast<const Machine *>(first_unit(launch.machines, pair.rule));
		auto *nfa = reinterpret_cast<const Nfa *>(machine);
		RowText text = text_of_row(launch.column, pair.row);
		uint32_t traits = launch.view.traits[pair.rule];

		/* Not by the traits: they come with each request, and cached machines came with another. */
		bool is_ours = place < count && (machine->kind == MACHINE_NFA) == (KIND == MACHINE_NFA);
		bool runs = is_ours && machine->kind == KIND && text.length <= longest_for_thread(machine);
		uint32_t weight = !runs ? 0 : KIND == MACHINE_NFA ? nfa->words * (1 + nfa->jumps) : 1;

		if (charge(launch, weight * (text.length / PACKED_UNIT + 1)) && runs)
			record(launch, pair, verdict_of<KIND>(machine, text, traits), traits);
		else if (is_ours)
			record(launch, pair, machine->kind == KIND ? NUMBER_SKIPPED : 1, traits);
	}
}

/* clang-format off */
KERNEL rules_verify_dfa(RulesLaunch launch) { verify<MACHINE_DFA>(launch); }
KERNEL rules_verify_nfa(RulesLaunch launch) { verify<MACHINE_NFA>(launch); }
/* clang-format on */
