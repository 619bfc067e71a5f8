#include "regex/gpu/machine.h"
#include "regex/engine/automaton.h"

/* Estimates, from the instructions for a byte and where their loads go. */
#define LARGE_DFA_WEIGHT 4
#define NFA_WORD_WEIGHT 2
#define RECODING_WEIGHT 8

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

size_t
machine_weight(const Machine *machine)
{
	const Nfa *nfa = (const Nfa *) machine;

	if (machine->kind == MACHINE_NFA)
		return (size_t) NFA_WORD_WEIGHT * nfa->words * (1 + nfa->jumps);
	return machine->states > SHARED_DFA_STATES ? LARGE_DFA_WEIGHT : 1;
}

static void
share_table(GpuJob *job, DeviceRegex *regex, const void *table, size_t size)
{
	regex->shared_table = gpu_upload(job, table, size);
	regex->shared_bytes = (uint32_t) size;
}

static const char *
share_dfa(GpuJob *job, DeviceRegex *regex, const Dfa *dfa)
{
	size_t states = dfa->machine.states;

	if (states > SHARED_DFA_STATES)
	{
		share_table(job, regex, dfa->class_of, sizeof(dfa->class_of));
		return "large_dfa";
	}

	size_t size = round_up(states * SHARED_DFA_STRIDE, PACKED_UNIT);
	uint8_t *table = arena_zeroed(&job->arena, size, 1);

	for (size_t state = 0; state < states; state++)
		for (int symbol = 0; symbol < SYMBOLS; symbol++)
			table[state * SHARED_DFA_STRIDE + symbol] =
				(uint8_t) dfa->next[state * dfa->classes + dfa->class_of[symbol]];
	share_table(job, regex, table, size);
	return "dfa";
}

static const char *
share_nfa(GpuJob *job, DeviceRegex *regex, const Nfa *nfa)
{
	static const char *const engines[] = {"nfa1", "nfa2", "nfa4", "nfa8"};

	share_table(job, regex, nfa->sets, sizeof(uint64_t) * SYMBOLS * nfa->words);
	return engines[__builtin_ctz(nfa->words)];
}

static bool
upload_options(GpuJob *job, UploadedRegex *regex, size_t offset)
{
	if (job->program.length < offset + sizeof(RegexOptions))
		return false;

	const RegexOptions *options = (const RegexOptions *) (job->program.data + offset);
	size_t size = job->program.length - offset;

	if (options->non_ascii > NON_ASCII_OTHER_MULTIBYTE ||
	    size != sizeof(RegexOptions) + options->known_codes + 1)
		return false;
	regex->device.match = options->is_inexact ? NUMBER_UNSURE : 1;
	regex->device.non_ascii = options->non_ascii;
	if (options->non_ascii >= NON_ASCII_UTF8)
	{
		regex->weight += RECODING_WEIGHT;
		regex->device.options = gpu_upload(job, options, size);
		regex->device.unknown_blocks = gpu_allocate(job, sizeof(uint64_t));
		gpu_fill(job, regex->device.unknown_blocks, 0, sizeof(uint64_t));
	}
	return true;
}

bool
regex_upload(GpuJob *job, UploadedRegex *regex)
{
	const Machine *machine = (const Machine *) job->program.data;

	if (job->program.length < sizeof(Machine) || machine->size > job->program.length ||
	    !machine_is_valid((Span){job->program.data, machine->size}))
		return false;
	*regex = (UploadedRegex){{gpu_upload(job, machine, machine->size), .match = 1}};
	regex->weight = machine_weight(machine);
	regex->engine = machine->kind == MACHINE_DFA
	                    ? share_dfa(job, &regex->device, (const Dfa *) machine)
	                    : share_nfa(job, &regex->device, (const Nfa *) machine);
	return machine->size == job->program.length ||
	       upload_options(job, regex, round_up(machine->size, PACKED_UNIT));
}
