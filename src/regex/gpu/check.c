/*
 * Searches for 'a.{gap}b', with gaps that reach every kernel, in rows made to match or to miss.
 * The gap's characters are dots, or in some rows two-byte characters that are recoded to dots.
 */
#include "regex/gpu/launch.h"
#include "regex/gpu/plan.h"
#include "regex/gpu/request.h"

#define ROWS 70
#define LONG_ROWS 4

/* Every third row has its 'b' one place too far. The last rows are long. */
static Span
make_row(int row, int gap, const Arena *arena)
{
	bool is_long = row >= ROWS - LONG_ROWS;
	size_t length = is_long ? LONG_ROW_BYTES + (size_t) row * 7 : (size_t) row;
	uint8_t *text = memset(arena_allocate(arena, length + 2 * (size_t) gap + 5, 1), '.', length);

	text[length++] = 'a';
	for (int i = 0; i < gap + (row % 3 == 0); i++)
	{
		bool is_wide = !is_long && row >= ROWS / 2;

		if (is_wide)
			text[length++] = 0xD0;
		text[length++] = is_wide ? 0xB6 : '.';
	}
	text[length++] = 'b';
	return (Span){text, length};
}

static uint8_t
always_dot(void *unused, Span character)
{
	return '.';
}

static bool
check_gap(MachineKind kind, int gap, Recoder *recoder, const Arena *arena)
{
	SymbolSet *sequence = arena_allocate(arena, gap + 2, sizeof(SymbolSet));
	Span rows[ROWS];
	Answer expected[ROWS];
	size_t matches = 0;

	sequence[0] = symbols_between('a', 'a');
	for (int i = 1; i <= gap; i++)
		sequence[i] = symbols_between('.', '.');
	sequence[gap + 1] = symbols_between('b', 'b');
	for (int row = 0; row < ROWS; row++)
	{
		rows[row] = make_row(row, gap, arena);
		if (row % 3 != 0)
			expected[matches++] = (Answer){row, 1};
	}

	const Automaton *automaton = automaton_of_sequence(sequence, gap + 2, arena);
	Matcher matcher = {kind == MACHINE_DFA
	                       ? &dfa_build(automaton, 2 * gap + 8, false, arena, arena)->machine
	                       : &nfa_build(automaton, arena, arena)->machine,
	                   .recoder = recoder};
	JobInput input = {regex_program(&matcher, true, rows, ROWS, arena),
	                  {{rows, ROWS}},
	                  sink_output_size(ROWS),
	                  {SINK_ROWS, 0, {1, 1}}};
	const SinkOutput *output = (const SinkOutput *) gpu_run(&regex_family, &input, arena).data;

	return output != NULL && output->listed == matches && output->rows_done == ROWS &&
	       memcmp(answers_of(output), expected, matches * sizeof(Answer)) == 0;
}

bool
regex_self_check(const Arena *arena)
{
	Recoder recoder = {ENCODING_UTF8, .symbol_of = always_dot, .arena = *arena};

	for (int byte = 0; byte < SYMBOLS; byte++)
		recoder.length_of[byte] = 1 + (byte >= 0xC0);

	/* The first table needs more shared memory than a block gets without asking. */
	bool right = check_gap(MACHINE_DFA, SHARED_DFA_STATES - 8, &recoder, arena) &&
	             check_gap(MACHINE_DFA, SHARED_DFA_STATES, &recoder, arena);

	for (int words = 1; right && words <= NFA_MAX_WORDS; words *= 2)
		right = check_gap(MACHINE_NFA, 64 * words - 8, &recoder, arena);
	return right;
}
