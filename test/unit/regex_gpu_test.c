/* The regex kernels against the plain matcher, and against rows made to match. */
#include "device/compact.h"
#include "gpu_resident.h"
#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "regex/gpu/launch.h"
#include "regex_samples.h"
#include "tap.h"

static Span
run(const Machine *machine, ColumnInput column, size_t count, const Arena *arena)
{
	JobInput input = {{(const uint8_t *) machine, machine->size},
	                  {column},
	                  sink_output_size(count),
	                  {SINK_ROWS, 0, {1, 1}}};

	return gpu_run(&regex_family, &input, arena);
}

static bool
finds_in(const Machine *machine, ColumnInput column, size_t count, const bool *expected,
         const Arena *arena)
{
	const SinkOutput *output = (const SinkOutput *) run(machine, column, count, arena).data;
	size_t place = 0;

	for (size_t row = 0; output != NULL && row < count; row++)
		if (expected[row] && (place == output->listed || answers_of(output)[place++].row != row))
			return false;
	return output != NULL && place == output->listed;
}

/* Half of the searches are of resident parts. */
static bool
finds(const Machine *machine, const Span *rows, size_t count, const bool *expected,
      const Arena *arena)
{
	ColumnInput column =
		random_below(2) == 0 ? (ColumnInput){rows, count} : resident_column(rows, count, arena);

	return finds_in(machine, column, count, expected, arena);
}

static void
test_generated(void)
{
	static const char *const names[] = {"small DFA",  "large DFA",  "1-word NFA",
	                                    "2-word NFA", "4-word NFA", "8-word NFA"};
	static const int lengths[] = {2, 6, 12, 40, 80, 160, 330};
	int runs[6] = {0};
	int wrong[6] = {0};

	for (int i = 0; i < (is_quick() ? 7 : 70); i++)
	{
		Arena arena = malloc_arena_create();
		const Automaton *automaton = random_automaton(lengths[i % 7], &arena);
		const Dfa *dfa = dfa_build(automaton, 8000, false, &arena, &arena);
		const Nfa *nfa = nfa_build(automaton, &arena, &arena);
		size_t count = 1 + random_below(100);
		Span *rows = arena_allocate(&arena, count, sizeof(Span));
		bool *expected = arena_allocate(&arena, count, sizeof(bool));

		for (size_t row = 0; row < count; row++)
		{
			rows[row] = random_row(automaton, row % 40 == 0 ? 2 * LONG_ROW_BYTES : 100, &arena);
			expected[row] = plainly_matches(automaton, rows[row], &arena);
		}
		if (dfa != NULL)
		{
			int kernel = dfa->machine.states > SHARED_DFA_STATES;

			runs[kernel]++;
			wrong[kernel] += !finds(&dfa->machine, rows, count, expected, &arena);
		}
		if (nfa != NULL)
		{
			int kernel = 2 + __builtin_ctz(nfa->words);

			runs[kernel]++;
			wrong[kernel] += !finds(&nfa->machine, rows, count, expected, &arena);
		}
		malloc_arena_destroy(&arena);
	}
	for (int k = 0; k < 6; k++)
		ok((runs[k] > 0 || is_quick()) && wrong[k] == 0, "%s: %d wrong in %d automata", names[k],
		   wrong[k], runs[k]);
}

/* '^(...)*$' never forgets where it started, so every guess about a long row's pieces is wrong. */
static void
test_unforgetting(const Arena *arena)
{
	Automaton *automaton = automaton_create(4, 3, 4, arena);
	size_t longest = is_quick() ? 20000 : 810000;
	const uint8_t *text = memset(arena_allocate(arena, longest, 1), 'x', longest);
	size_t lengths[] = {0,     15,   16, LONG_ROW_BYTES - 1, LONG_ROW_BYTES, LONG_ROW_BYTES + 1,
	                    18000, 18001};
	Span rows[8];
	bool expected[8];

	automaton->initial[0] = true;
	for (int state = 0; state < 3; state++)
		automaton_add_edge(automaton, state, (state + 1) % 3, symbols_between(1, SYMBOLS - 1));
	automaton_add_edge(automaton, 0, 3, symbols_between(END_OF_ROW, END_OF_ROW));
	automaton_finish(automaton, arena);
	for (int row = 0; row < 8; row++)
	{
		rows[row] = (Span){text, lengths[row]};
		expected[row] = lengths[row] % 3 == 0;
	}

	const Machine *dfa = &dfa_build(automaton, 10, false, arena, arena)->machine;

	ok(finds(dfa, rows, 8, expected, arena), "a DFA that never forgets");
	ok(finds(&nfa_build(automaton, arena, arena)->machine, rows, 8, expected, arena),
	   "an NFA that never forgets");
	if (!is_quick())
		ok(finds(dfa, &(Span){text, longest}, 1, &(bool){true}, arena) && gpu_last_run.steps > 1,
		   "a slow row is spread over several launches");
}

/* Enough rows for the compaction's scan to go round twice. */
static void
test_many_rows(const Machine *finds_a, const Arena *arena)
{
	size_t count = is_quick() ? 20000 : COMPACT_THREADS * COMPACT_THREADS * 32 + 4321;
	Span *rows = arena_allocate(arena, count, sizeof(Span));
	bool *expected = arena_allocate(arena, count, sizeof(bool));

	for (size_t row = 0; row < count; row++)
	{
		expected[row] = row / 9000 % 3 == 0 || (row / 9000 % 3 == 1 && random_below(50) == 0);
		rows[row] = (Span){(const uint8_t *) "a", expected[row]};
	}
	ok(finds(finds_a, rows, count, expected, arena) && gpu_last_run.steps == 1,
	   "%zu rows are listed in order, in one step", count);
}

/* With jumps that it never takes, an NFA counts as so slow that a little text is a long pass. */
static void
test_long_pass(const Automaton *finds_a, const Arena *arena)
{
	const Nfa *quick = nfa_build(finds_a, arena, arena);
	Nfa *slow = memcpy(arena_zeroed(arena, nfa_size(1, 64), 1), quick, quick->machine.size);
	size_t count = (size_t) gpu_info()->multiprocessors * 500;
	uint8_t *text = memset(arena_allocate(arena, LONG_ROW_BYTES + 3, 1), 'x', LONG_ROW_BYTES + 3);
	Span *rows = arena_allocate(arena, count, sizeof(Span));
	bool *expected = arena_allocate(arena, count, sizeof(bool));

	slow->jumps = 64;
	slow->machine.size = nfa_size(1, 64);
	text[LONG_ROW_BYTES + 2] = 'a';
	for (size_t row = 0; row < count; row++)
	{
		size_t length = row % 20 == 0 ? LONG_ROW_BYTES + 2 : random_below(1000);

		expected[row] = length > 0 && random_below(2);
		rows[row] = (Span){text + LONG_ROW_BYTES + 2 + expected[row] - length, length};
	}
	ok(finds_in(&slow->machine, resident_column(rows, count, arena), count, expected, arena) &&
	       gpu_last_run.steps > 3,
	   "a long pass over short and long rows takes several steps");
}

/* Each unit of the one row looks like the end of a row. */
static void
test_stray_nuls(const Machine *finds_a, const Arena *arena)
{
	Span row = {arena_zeroed(arena, 1000, 1), 1000};

	ok(finds(finds_a, &row, 1, &(bool){false}, arena), "stray NULs write no other row's number");
}

static void
test_bad_programs(const Dfa *good, const Arena *arena)
{
	Span row = {(const uint8_t *) "a", 1};
	Dfa *bad = arena_allocate(arena, good->machine.size, 1);
	int refused = 0;

	for (int flaw = 0; flaw < 5; flaw++)
	{
		memcpy(bad, good, good->machine.size);
		bad->machine.kind += flaw == 0;
		bad->machine.states += flaw == 1;
		bad->start += flaw == 2 ? 100 : 0;
		bad->class_of['z'] += flaw == 3 ? 100 : 0;
		bad->next[2] += flaw == 4 ? 100 : 0;
		refused += run(&bad->machine, (ColumnInput){&row, 1}, 1, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 5, "damaged programs are refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	SymbolSet a = symbols_between('a', 'a');
	const Automaton *automaton = automaton_of_sequence(&a, 1, &arena);
	const Dfa *finds_a = dfa_build(automaton, 10, false, &arena, &arena);

	open_gpu();
	ok(regex_self_check(&arena), "the start-up self-check");
	test_generated();
	test_unforgetting(&arena);
	test_many_rows(&finds_a->machine, &arena);
	test_long_pass(automaton, &arena);
	test_stray_nuls(&finds_a->machine, &arena);
	test_bad_programs(finds_a, &arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
