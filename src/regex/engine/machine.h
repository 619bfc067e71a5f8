/*
 * The two machines that a pattern can be compiled to. Each is one block without pointers, which
 * the CPU runs and which is sent to the GPU as it is.
 *
 * Both read a row's symbols and then END_OF_ROW, after which they are settled: nothing more that
 * they read changes the answer. That lets rows of different lengths run in step.
 */
#ifndef GPUGREP_REGEX_MACHINE_H
#define GPUGREP_REGEX_MACHINE_H

#include "common/packed.h"

typedef enum MachineKind
{
	MACHINE_DFA = 1,
	MACHINE_NFA,
	MACHINE_WILDCARDS /* only in a rule set: see rules/engine/wildcards.h */
} MachineKind;

typedef struct Machine
{
	uint32_t kind;
	uint32_t states;
	uint64_t size; /* in bytes, with the tables that follow */
} Machine;

/* A DFA's two settled states. */
#define DFA_REJECT 0
#define DFA_ACCEPT 1

/* Symbols that no state tells apart share a class. */
typedef struct Dfa
{
	Machine machine;
	uint32_t classes;
	uint32_t start;
	uint8_t class_of[256];
	uint16_t next[]; /* [state * classes + class] */
} Dfa;

/*
 * An NFA with a bit for each position: a state together with the symbols that lead into it. All
 * of its paths advance at once. Positions are numbered so that most are followed by the next one
 * or by themselves; every other move belongs to a jump.
 */
#define NFA_MAX_WORDS 8

typedef struct Nfa
{
	Machine machine;
	uint32_t words; /* in a set of positions: 1, 2, 4 or 8 */
	uint32_t jumps;
	uint64_t start[NFA_MAX_WORDS];
	uint64_t accepting[NFA_MAX_WORDS];
	uint64_t advancing[NFA_MAX_WORDS]; /* followed by the next position */
	uint64_t looping[NFA_MAX_WORDS];   /* followed by itself */
	uint64_t jumping[NFA_MAX_WORDS];   /* a source of some jump */

	/* For each symbol, the positions that it can enter. Then each jump's sources and targets. */
	uint64_t sets[];
} Nfa;

ANY_DEVICE size_t
dfa_size(size_t states, size_t classes)
{
	return sizeof(Dfa) + states * classes * sizeof(uint16_t);
}

ANY_DEVICE size_t
nfa_size(size_t words, size_t jumps)
{
	return sizeof(Nfa) + (256 + 2 * jumps) * words * sizeof(uint64_t);
}

ANY_DEVICE bool
positions_meet(const uint64_t *a, const uint64_t *b, int words)
{
	uint64_t common = 0;

	for (int word = 0; word < words; word++)
		common |= a[word] & b[word];
	return common != 0;
}

/* Moves `active` over one symbol. `words` must be a constant, so that the sets stay in registers.
 */
ANY_DEVICE void
nfa_step(const Nfa *nfa, const uint64_t *enterable, uint64_t *active, int words)
{
	const uint64_t *jumps = &nfa->sets[(size_t) 256 * words];
	uint64_t next[NFA_MAX_WORDS];
	uint64_t carry = 0;

	for (int word = 0; word < words; word++)
	{
		uint64_t advancing = active[word] & nfa->advancing[word];

		next[word] = advancing << 1 | carry;
		next[word] |= active[word] & nfa->looping[word];
		carry = advancing >> 63;
	}
	if (positions_meet(active, nfa->jumping, words))
		for (uint32_t jump = 0; jump < nfa->jumps; jump++, jumps += 2 * (size_t) words)
		{
			uint64_t taken = positions_meet(active, jumps, words) ? UINT64_MAX : 0;

			for (int word = 0; word < words; word++)
				next[word] |= jumps[words + word] & taken;
		}
	for (int word = 0; word < words; word++)
		active[word] = next[word] & enterable[word];
}

#endif
