/* Turns a slice's tallies into numbers for a sink, or into lists. A thread takes a row. */
#include "rules_matrix.cuh"
#include "scan.cuh"

__device__ __forceinline__ uint32_t
own_place()
{
	return blockIdx.x * RULES_THREADS + threadIdx.x;
}

__device__ __forceinline__ bool
is_beyond_rules(const RulesLaunch &launch)
{
	return launch.question.is_ascii_only &&
	       !text_of_row(launch.column, launch.first_row + own_place()).is_ascii;
}

/* For one thread of the slice. */
__device__ __forceinline__ void
note_load(const RulesLaunch &launch)
{
	uint64_t by_work = min((uint64_t) launch.counts->work / launch.units, (uint64_t) INT32_MAX);
	uint32_t &load = launch.pass->note.of.load;

	load = max(load, max(launch.counts->candidates / launch.rows, (uint32_t) by_work) + 1);
}

KERNEL
rules_conclude(RulesLaunch launch)
{
	if (own_place() >= launch.rows)
		return;

	const RulesQuestion &question = launch.question;
	RowTally tally = launch.tallies[own_place()];
	int32_t &number = launch.numbers[launch.first_row + own_place()];

	if (is_beyond_rules(launch))
		number = NUMBER_SKIPPED;
	else if (tally.matching >= question.needed)
		number = question.if_enough;
	else if (tally.unsure & ROW_SKIPPED)
		number = NUMBER_SKIPPED;
	else
		number =
			tally.matching + tally.unsure < question.needed ? question.if_too_few : NUMBER_UNSURE;
	if (own_place() == 0)
		note_load(launch);
}

struct OwnList
{
	bool is_skipped;
	uint32_t answers;
};

__device__ __forceinline__ OwnList
own_list(const RulesLaunch &launch)
{
	if (own_place() >= launch.rows)
		return {false, 0};

	RowTally tally = launch.tallies[own_place()];
	bool is_skipped = (tally.unsure & ROW_SKIPPED) || is_beyond_rules(launch);

	return {is_skipped, is_skipped ? 1 : tally.matching + tally.unsure};
}

/* compact_scan runs between this and the next. */
KERNEL
rules_count(RulesLaunch launch)
{
	uint32_t total = block_sum<RULES_THREADS>(own_list(launch).answers).total;

	if (threadIdx.x == 0)
		launch.block_counts[blockIdx.x] = total;
}

__device__ __forceinline__ Answer
own_answer(const RulesLaunch &launch, uint32_t rule)
{
	uint32_t unsure = traits_of_rule(&launch, rule) & RULE_INEXACT ? ITEM_UNSURE : 0;

	return Answer{launch.first_row + own_place(), (int32_t) (rule | unsure)};
}

/* Few of a row's slots are taken, so they are sorted as they are met. */
__device__ __forceinline__ void
list_slots(const RulesLaunch &launch, const uint32_t *slots, Answer *first, const Answer *end)
{
	Answer *next = first;

#pragma unroll 1
	for (uint32_t slot = 0; slot < SPARSE_SLOTS && next < end; slot++)
	{
		if (slots[slot] == 0)
			continue;

		Answer *place = next++;

		for (; place > first && (uint32_t) (place[-1].number & ~ITEM_UNSURE) >= slots[slot];
		     place--)
			place[0] = place[-1];
		*place = own_answer(launch, slots[slot] - 1);
	}
}

__device__ __forceinline__ void
list_rules(const RulesLaunch &launch, Answer *answer, const Answer *end)
{
	const uint32_t *words = words_of(launch, launch.first_row + own_place());

	if (launch.is_sparse)
		return list_slots(launch, words, answer, end);
#pragma unroll 1
	for (uint32_t word = 0; word < launch.row_words && answer < end; word++)
		for (uint32_t bits = words[word]; bits != 0 && answer < end; bits &= bits - 1)
			*answer++ = own_answer(launch, word * 32 + __ffs((int) bits) - 1);
}

/* The output is whole after each slice. It ends before the first row that does not fit. */
KERNEL
rules_list(RulesLaunch launch)
{
	SinkOutput *output = launch.output;
	OwnList list = own_list(launch);
	uint32_t before = launch.pass->answers[launch.slice % 2];
	uint32_t after = before + launch.counts->answers;
	uint32_t place =
		before + launch.block_counts[blockIdx.x] + block_sum<RULES_THREADS>(list.answers).before;
	Answer *answers = answers_of(output);

	if (place + list.answers <= launch.room && list.is_skipped)
		answers[place] = Answer{launch.first_row + own_place(), NUMBER_SKIPPED};
	else if (place + list.answers <= launch.room)
		list_rules(launch, answers + place, answers + place + list.answers);
	else if (place <= launch.room)
	{
		output->listed = place;
		output->rows_done = launch.first_row + own_place();
	}

	if (own_place() != 0)
		return;
	note_load(launch);
	launch.pass->answers[1 - launch.slice % 2] = min(after, launch.room + 1);
	output->bounds = Bounds{MIN_NUMBER, INT32_MAX};
	output->counted = 0;
	output->note = launch.pass->note.word;
	if (after <= launch.room)
	{
		output->listed = after;
		output->rows_done = launch.first_row + launch.rows;
	}
}
