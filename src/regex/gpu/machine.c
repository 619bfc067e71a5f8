#include "regex/gpu/machine.h"
#include "regex/engine/automaton.h"

/* A DFA's round is calculated to take some 40 microseconds. */
#define DFA_ROUNDS_PER_LAUNCH 512

static bool
dfa_is_valid(const Dfa *dfa, size_t size)
{
	size_t states = dfa->machine.states;

	if (size < sizeof(Dfa) || dfa->classes > SYMBOLS || size != dfa_size(states, dfa->classes) ||
	    dfa->start >= states)
		return false;
	for (int symbol = 0; symbol < SYMBOLS; symbol++)
		if (dfa->class_of[symbol] >= dfa->classes)
			return false;
	for (size_t i = 0; i < states * dfa->classes; i++)
		if (dfa->next[i] >= states)
			return false;
	return true;
}

static bool
nfa_is_valid(const Nfa *nfa, size_t size)
{
	return size >= sizeof(Nfa) && nfa->words <= NFA_MAX_WORDS &&
	       __builtin_popcount(nfa->words) == 1 && nfa->jumps <= nfa->words * 64 &&
	       size == nfa_size(nfa->words, nfa->jumps);
}

bool
machine_is_valid(Span block)
{
	const Machine *machine = (const Machine *) block.data;

	if (block.length < sizeof(Machine) || machine->size != block.length)
		return false;
	if (machine->kind == MACHINE_DFA)
		return dfa_is_valid((const Dfa *) machine, block.length);
	return machine->kind == MACHINE_NFA && nfa_is_valid((const Nfa *) machine, block.length);
}

static void
share_table(GpuJob *job, RegexLaunch *launch, const void *table, size_t size)
{
	launch->shared_table = gpu_upload(job, table, size);
	launch->shared_bytes = (uint32_t) size;
}

static const char *
plan_dfa(GpuJob *job, RegexLaunch *launch, const Dfa *dfa)
{
	size_t states = dfa->machine.states;

	launch->rounds = DFA_ROUNDS_PER_LAUNCH;
	if (states > SHARED_DFA_STATES)
	{
		share_table(job, launch, dfa->class_of, sizeof(dfa->class_of));
		return "large_dfa";
	}

	size_t size = round_up(states * SHARED_DFA_STRIDE, PACKED_UNIT);
	uint8_t *table = arena_zeroed(&job->arena, size, 1);

	for (size_t state = 0; state < states; state++)
		for (int symbol = 0; symbol < SYMBOLS; symbol++)
			table[state * SHARED_DFA_STRIDE + symbol] =
				(uint8_t) dfa->next[state * dfa->classes + dfa->class_of[symbol]];
	share_table(job, launch, table, size);
	return "dfa";
}

static const char *
plan_nfa(GpuJob *job, RegexLaunch *launch, const Nfa *nfa)
{
	static const char *const engines[] = {"nfa1", "nfa2", "nfa4", "nfa8"};

	launch->rounds = divide_up(DFA_ROUNDS_PER_LAUNCH, (size_t) nfa->words * (1 + nfa->jumps));
	share_table(job, launch, nfa->sets, sizeof(uint64_t) * SYMBOLS * nfa->words);
	return engines[__builtin_ctz(nfa->words)];
}

const char *
machine_upload(GpuJob *job, const Machine *machine, RegexLaunch *launch)
{
	launch->machine = gpu_upload(job, machine, machine->size);
	return machine->kind == MACHINE_DFA ? plan_dfa(job, launch, (const Dfa *) machine)
	                                    : plan_nfa(job, launch, (const Nfa *) machine);
}
