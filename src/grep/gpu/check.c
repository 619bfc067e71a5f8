/* Searches for 'a.{gap}b$', with gaps that reach every kernel, in lines made to match or to miss.
 */
#include "grep/gpu/plan.h"
#include "grep/gpu/launch.h"
#include "regex/engine/engines.h"

#define LINES 40

/* Every third line has one character too many at its end, and every other ends in CRLF. */
static Span
make_text(int gap, const Arena *arena)
{
	uint8_t *text = arena_allocate(arena, LINES, gap + LINES + 5);
	size_t length = 0;

	for (int line = 0; line < LINES; line++)
	{
		memset(text + length, '.', line + gap + 3);
		text[length + line] = 'a';
		text[length + line + gap + 1] = 'b';
		length += line + gap + 2 + (line % 3 == 0);
		if (line % 2 == 0)
			text[length++] = '\r';
		text[length++] = '\n';
	}
	return (Span){text, length - 1};
}

static bool
check_gap(MachineKind kind, int gap, const Arena *arena)
{
	SymbolSet *sequence = arena_allocate(arena, gap + 3, sizeof(SymbolSet));
	Span text = make_text(gap, arena);

	sequence[0] = symbols_between('a', 'a');
	for (int i = 1; i <= gap; i++)
		sequence[i] = symbols_between('.', '.');
	sequence[gap + 1] = symbols_between('b', 'b');
	sequence[gap + 2] = symbols_between(END_OF_ROW, END_OF_ROW);

	const Automaton *automaton = automaton_of_sequence(sequence, gap + 3, arena);
	const Machine *machine = kind == MACHINE_DFA
	                             ? &dfa_build(automaton, 2 * gap + 8, false, arena, arena)->machine
	                             : &nfa_build(automaton, arena, arena)->machine;
	JobInput input = {
		{(const uint8_t *) machine, machine->size}, {{&text, 1}}, sink_output_size(LINES)};
	const SinkOutput *output = (const SinkOutput *) gpu_run(&grep_family, &input, arena).data;
	bool right = output != NULL && output->counted == LINES && output->listed == LINES * 2 / 3;

	for (uint32_t i = 0; right && i < output->listed; i++)
	{
		Answer hit = answers_of(output)[i];

		right = hit.row == i + i / 2 + 1 && (size_t) hit.number + hit.row < text.length &&
		        text.data[hit.number + hit.row] == 'a';
	}
	return right;
}

bool
grep_self_check(const Arena *arena)
{
	bool right =
		check_gap(MACHINE_DFA, 3, arena) && check_gap(MACHINE_DFA, SHARED_DFA_STATES, arena);

	for (int words = 1; right && words <= NFA_MAX_WORDS; words *= 2)
		right = check_gap(MACHINE_NFA, 64 * words - 8, arena);
	return right;
}
