/* Searches for 'a.{gap}b', with gaps that reach every kernel, in rows made to match or to miss. */
#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "regex/gpu/launch.h"

#define ROWS 70
#define LONG_ROWS 4

/* Every third row has its 'b' one place too far. The last rows are long. */
static Span
make_row(int row, int gap, const Arena *arena)
{
	size_t before = row < ROWS - LONG_ROWS ? (size_t) row : LONG_ROW_BYTES + (size_t) row * 7;
	size_t length = before + gap + 3;
	uint8_t *text = memset(arena_allocate(arena, length, 1), '.', length);

	text[before] = 'a';
	text[before + gap + (row % 3 == 0 ? 2 : 1)] = 'b';
	return (Span){text, length};
}

static bool
check_gap(MachineKind kind, int gap, const Arena *arena)
{
	SymbolSet *sequence = arena_allocate(arena, gap + 2, sizeof(SymbolSet));
	Span rows[ROWS];
	uint32_t expected[ROWS];
	size_t matches = 0;

	sequence[0] = symbols_between('a', 'a');
	for (int i = 1; i <= gap; i++)
		sequence[i] = symbols_between('.', '.');
	sequence[gap + 1] = symbols_between('b', 'b');
	for (int row = 0; row < ROWS; row++)
	{
		rows[row] = make_row(row, gap, arena);
		if (row % 3 != 0)
			expected[matches++] = row;
	}

	const Automaton *automaton = automaton_of_sequence(sequence, gap + 2, arena);
	const Machine *machine = kind == MACHINE_DFA
	                             ? &dfa_build(automaton, 2 * gap + 8, false, arena, arena)->machine
	                             : &nfa_build(automaton, arena, arena)->machine;
	JobInput input = {{(const uint8_t *) machine, machine->size}, {{rows, ROWS}}, sizeof(expected)};
	Span output = gpu_run(&regex_family, &input, arena);

	return output.data != NULL && output.length == matches * sizeof(uint32_t) &&
	       memcmp(output.data, expected, output.length) == 0;
}

bool
regex_self_check(const Arena *arena)
{
	/* The first table needs more shared memory than a block gets without asking. */
	bool right = check_gap(MACHINE_DFA, SHARED_DFA_STATES - 8, arena) &&
	             check_gap(MACHINE_DFA, SHARED_DFA_STATES, arena);

	for (int words = 1; right && words <= NFA_MAX_WORDS; words *= 2)
		right = check_gap(MACHINE_NFA, 64 * words - 8, arena);
	return right;
}
