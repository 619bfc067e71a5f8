/* Checks the kernel on a few texts, with each metric and each number of words. */
#include <math.h>

#include "similarity/gpu/plan.h"
#include "similarity/gpu/request.h"

#define LENGTHS 3
#define VARIANTS 3
#define TEXTS (LENGTHS * VARIANTS)

/* Of each length there is a text, one with two letters swapped, and one with little in common. */
static Probe
make_text(size_t number, double bound, const Arena *arena)
{
	size_t length = 20 + 70 * (number / VARIANTS);
	uint8_t *letters = arena_allocate(arena, length, 1);

	for (size_t i = 0; i < length; i++)
	{
		size_t from = number % VARIANTS == 1 && i / 2 == 4 ? i ^ 1 : i;

		letters[i] = (number % VARIANTS == 2 ? 'A' : 'a') + from * 7 % 26;
	}
	return (Probe){{letters, length}, 0, bound};
}

static double
sum_of(Neighbours found)
{
	double sum = 0;

	for (size_t probe = 0; probe < found.probes; probe++)
		for (size_t i = found.starts[probe]; i < found.starts[probe + 1]; i++)
			sum += (double) (probe + 1) * (found.items[i].row + 1) * (found.items[i].value + 1);
	return sum;
}

static bool
agrees(Measure measure, double bound, Wanted wanted, const Arena *arena)
{
	Yardstick yardstick = {measure, INT32_MAX, {UNIT_CHARACTER, .max_cells = INFINITY}};
	Probe texts[TEXTS];
	JobInput input = {0};
	Neighbours found;

	for (size_t i = 0; i < TEXTS; i++)
		texts[i] = make_text(i, bound, arena);

	TextTable *table = text_table_create(&yardstick, texts, TEXTS, arena);

	similarity_load(table, texts, TEXTS, wanted, &input, arena);

	Span output = gpu_run(&similarity_family, &input, arena);

	return similarity_unload(table, texts, wanted, &input, output, &found, arena) &&
	       sum_of(found) == sum_of(text_table_search(table, texts, TEXTS, wanted, arena));
}

bool
similarity_self_check(const Arena *arena)
{
	return agrees(MEASURE_OSA, 1, (Wanted){WANTED_ALL}, arena) &&
	       agrees(MEASURE_LEVENSHTEIN, INFINITY, (Wanted){WANTED_BEST, 2}, arena);
}
