/* Puts each of a slice's candidates to its rule. rules_answers.cu goes on. */
#include "regex_machines.cuh"
#include "rules_matrix.cuh"
#include "scan.cuh"

/* Wildcards may compare so many bytes for each of a row's. Past that it is left to the CPU. */
#define WILDCARDS_WORK 8
#define WILDCARDS_WEIGHT 2
#define WILDCARDS_ROW_BYTES (8 * LONG_ROW_BYTES)

/* A row's words are aligned, so each is loaded once, and tested for four places of the piece's
 * start. */
__device__ __forceinline__ size_t
find_piece(Reading *reading, const Piece *piece, size_t from)
{
	const uint32_t *words = reinterpret_cast<const uint32_t *>(reading->row.data);
	uint32_t length = (uint32_t) reading->row.length;
	uint32_t head = min((uint32_t) piece->length, 4u);
	uint32_t mask = (piece->folds ? 0xDFDFDFDFu : UINT32_MAX) << (32 - 8 * head);
	uint32_t wanted = *reinterpret_cast<const uint32_t *>(piece + 1) << (32 - 8 * head);
	uint32_t before = 0;

#pragma unroll 1
	for (uint32_t word = (uint32_t) from / 4; 4 * word + piece->length < length + head; word++)
	{
		uint32_t own = __ldg(words + word);
		uint32_t hits = ((own ^ wanted) & mask) == 0 ? 8 : 0;

#pragma unroll
		for (uint32_t i = 0; i < 3; i++)
			hits |= ((__funnelshift_r(before, own, 8 * (i + 1)) ^ wanted) & mask) == 0 ? 1 << i : 0;
		for (before = own; hits != 0; hits &= hits - 1)
		{
			uint32_t end = 4 * word + __ffs((int) hits);

			reading->has_given_up |= reading->work > WILDCARDS_WORK * (length + PACKED_UNIT);
			if (reading->has_given_up)
				return NOT_FOUND;
			if (end >= from + head && end - head + piece->length <= length &&
			    has_bytes_at(reading, piece, end - head))
				return end - head;
		}
	}
	return NOT_FOUND;
}

__device__ __forceinline__ size_t
character_length(const Reading *reading, size_t place)
{
	size_t length = 1;

	while (reading->is_utf8 && place + length < reading->row.length &&
	       (reading->row.data[place + length] & 0xC0) == 0x80)
		length++;
	return length;
}

__device__ __forceinline__ bool
give_up(Reading *reading, size_t)
{
	return reading->has_given_up = true;
}

__device__ __forceinline__ int32_t
verdict_of_wildcards(const RulesLaunch &launch, const Wildcards *wildcards, RowText text)
{
	Reading reading = {{text.bytes, text.length}, launch.index->is_utf8, 0, false, nullptr};
	bool matches =
		wildcards_match(wildcards, Reader{find_piece, character_length, give_up}, &reading);

	return reading.has_given_up ? NUMBER_SKIPPED : matches;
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
verdict_of(const RulesLaunch &launch, const Machine *machine, RowText text, uint32_t traits)
{
	if constexpr (KIND == MACHINE_WILDCARDS)
		return verdict_of_wildcards(launch, machine, text);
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
		remove_pair(launch, pair);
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
		uint32_t traits = traits_of_rule(&launch, pair.rule);

		/* Not by the traits: they come with each request, and cached machines came with another. */
		bool is_ours = place < count && max(machine->kind, (uint32_t) MACHINE_DFA) == KIND;
		bool runs = is_ours && machine->kind == KIND &&
		            text.length <= (KIND == MACHINE_WILDCARDS ? WILDCARDS_ROW_BYTES
		                                                      : longest_for_thread(machine));
		uint32_t weight = !runs                 ? 0
		                  : KIND == MACHINE_NFA ? nfa->words * (1 + nfa->jumps)
		                  : KIND == MACHINE_DFA ? 1
		                                        : WILDCARDS_WEIGHT;

		if (charge(launch, weight * (text.length / PACKED_UNIT + 1)) && runs)
			record(launch, pair, verdict_of<KIND>(launch, machine, text, traits), traits);
		else if (is_ours)
			record(launch, pair, machine->kind == KIND ? NUMBER_SKIPPED : 1, traits);
	}
}

/* clang-format off */
KERNEL rules_verify_dfa(RulesLaunch launch) { verify<MACHINE_DFA>(launch); }
KERNEL rules_verify_nfa(RulesLaunch launch) { verify<MACHINE_NFA>(launch); }
KERNEL rules_verify_wildcards(RulesLaunch launch) { verify<MACHINE_WILDCARDS>(launch); }
/* clang-format on */
