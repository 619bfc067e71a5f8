/* How fast the alignment kernels fill cells, from text that is already on the GPU to their sink. */
#include <stdio.h>

#include "align/gpu/plan.h"
#include "align_jobs.h"
#include "tap.h"

#define POOL_SYMBOLS (1 << 22)
#define REPEATS 3

static void
measure(const char *name, const Search *search)
{
	double cells = 0;
	double best_ms = 0;

	for (size_t i = 0; i < search->count; i++)
		cells += (double) cells_of(&search->pairs[i]);

	Arena arena = malloc_arena_create();
	JobInput input = job_of(search, SPELL_PLAINLY, &arena);

	input.sink = (Sink){SINK_HIGHEST, 10, input.sink.bounds};
	for (int i = 0; i < REPEATS; i++)
	{
		Arena buffer = malloc_arena_create();

		if (gpu_run(&align_family, &input, &buffer).data == NULL)
			printf("%s\n", gpu_last_run.error);
		else if (best_ms == 0 || gpu_last_run.kernel_ms < best_ms)
			best_ms = gpu_last_run.kernel_ms;
		malloc_arena_destroy(&buffer);
	}
	malloc_arena_destroy(&arena);
	printf("%-44s %8.0f GCUPS\n", name, cells / best_ms / 1e6);
}

static Sequence
piece_of(Sequence pool, size_t length)
{
	return subsequence(pool, random_below(pool.length - length), length);
}

int
main(void)
{
	static const size_t query_lengths[] = {150, 400, 1000};
	Arena arena = malloc_arena_create();
	size_t count = is_quick() ? 40 : 400000;
	size_t long_side = is_quick() ? 1000 : 200000;
	Sequence protein = random_sequence(POOL_SYMBOLS, 20, 1, &arena);
	Sequence dna = random_sequence(POOL_SYMBOLS, 4, 1, &arena);
	Pair *pairs = arena_allocate(&arena, count, sizeof(Pair));
	Scoring plain = {.gap_open = 1, .gap_extend = 1, .highest = 2, .lowest = -1};
	Scoring blosum = {.gap_open = 11, .gap_extend = 1};
	char text[MATRIX_ERROR_SIZE];

	open_gpu();
	for (const NamedMatrix *matrix = named_matrices; matrix->name != NULL; matrix++)
		if (strcmp(matrix->name, "BLOSUM62") == 0)
			scoring_read_matrix(&blosum, matrix->text, text);
	printf("%zu random proteins of 50 to 849 residues, or pairs of reads\n", count);

	for (size_t q = 0; q < sizeof(query_lengths) / sizeof(query_lengths[0]); q++)
	{
		Sequence query = piece_of(protein, query_lengths[q]);

		for (size_t i = 0; i < count; i++)
			pairs[i] = (Pair){piece_of(protein, 50 + random_below(800)), query};
		(void) snprintf(text, sizeof(text), "BLOSUM62, a query of %u", query.length);
		measure(text, &(Search){&blosum, pairs, count, false});
	}
	for (size_t i = 0; i < count; i++)
		pairs[i] = (Pair){piece_of(dna, 150), piece_of(dna, 150)};
	measure("Pairs of 150 bases", &(Search){&plain, pairs, count, false});

	pairs[0] = (Pair){piece_of(dna, long_side), piece_of(dna, long_side)};
	(void) snprintf(text, sizeof(text), "One pair of %zu bases, in 32 bits", long_side);
	measure(text, &(Search){&plain, pairs, 1, true});
	malloc_arena_destroy(&arena);
	return 0;
}
