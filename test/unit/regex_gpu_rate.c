/* How fast the regex kernels scan rows that are already on the GPU, compaction included. */
#include <stdio.h>

#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "tap.h"

#define POOL_BYTES (1 << 22)
#define REPEATS 3

static void
measure(const char *name, const Machine *machine, const Span *rows, size_t count, size_t bytes)
{
	JobInput input = {{(const uint8_t *) machine, machine->size},
	                  {{rows, count}},
	                  sink_output_size(count),
	                  {SINK_ROWS, 0, {1, 1}}};
	double best_ms = 0;

	for (int i = 0; i < REPEATS; i++)
	{
		Arena arena = malloc_arena_create();

		if (gpu_run(&regex_family, &input, &arena).data == NULL)
			printf("%s\n", gpu_last_run.error);
		else if (best_ms == 0 || gpu_last_run.kernel_ms < best_ms)
			best_ms = gpu_last_run.kernel_ms;
		malloc_arena_destroy(&arena);
	}
	printf("%-36s %8.1f GB/s\n", name, (double) bytes / best_ms / 1e6);
}

int
main(void)
{
	static const char alphabet[] = "0123456789abcdefghilmnoprstuERW    .:-=/_";
	Arena arena = malloc_arena_create();
	size_t count = is_quick() ? 20000 : 8000000;
	uint8_t *pool = arena_allocate(&arena, POOL_BYTES, 1);
	Span *rows = arena_allocate(&arena, count, sizeof(Span));
	SymbolSet sequence[40];
	size_t bytes = 0;

	open_gpu();
	for (size_t i = 0; i < POOL_BYTES; i++)
		pool[i] = (uint8_t) alphabet[random_below(sizeof(alphabet) - 1)];
	for (size_t row = 0; row < count; row++)
	{
		rows[row] = (Span){pool + random_below(POOL_BYTES - 256), 40 + random_below(190)};
		bytes += rows[row].length;
	}
	printf("%zu random rows of 40 to 229 bytes\n", count);

	for (int i = 0; i < 5; i++)
		sequence[i] = symbols_between("error"[i], "error"[i]);
	measure(
		"DFA for error",
		&dfa_build(automaton_of_sequence(sequence, 5, &arena), 100, false, &arena, &arena)->machine,
		rows, count, bytes);

	/* Here a warp's lanes are in many states at once, which costs bank conflicts. */
	for (int i = 0; i < 40; i++)
		sequence[i] = symbols_between('0', 'z');
	measure("DFA for [0-z]{40}",
	        &dfa_build(automaton_of_sequence(sequence, 40, &arena), 100, false, &arena, &arena)
	             ->machine,
	        rows, count, bytes);

	sequence[0] = symbols_between('a', 'f');
	sequence[21] = symbols_between('=', '=');
	measure("NFA for [a-f][0-z]{20}=",
	        &nfa_build(automaton_of_sequence(sequence, 22, &arena), &arena, &arena)->machine, rows,
	        count, bytes);
	malloc_arena_destroy(&arena);
	return 0;
}
