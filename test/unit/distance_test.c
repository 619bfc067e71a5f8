/* Swaps, similarities and nearest parts on the CPU, against plain tables. */
#include "common/simd.h"
#include "distance_samples.h"
#include "tap.h"

/* On both sides of the ends of words of 8 and 64 columns, and of the longest needle. */
static const size_t lengths[] = {0,  1,  2,  7,  8,   9,   12,  16,  17,  24,
                                 25, 50, 64, 65, 128, 129, 200, 255, 256, 513};

static const uint32_t alphabets[] = {2, 26, 120, 5000};

static size_t
count_wrong_starts(const Pairs *pairs, const Arena *arena)
{
	size_t wrong = 0;

	for (size_t row = 0; row < pairs->count; row++)
	{
		Span text = pairs->texts[OLD][row];
		Span needle = pairs->texts[NEW][row];
		PlainPart plain = plain_part(text, needle, arena);
		PartStart part = part_ending_at(pairs->comparison, text, needle, plain.nearest.end, arena);

		wrong += part.distance != plain.nearest.distance || part.start != plain.start;
	}
	return wrong;
}

static void
test_constants(const char *manner)
{
	Comparison comparison = by_character();
	size_t wrong[3] = {0};

	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++)
		for (size_t j = 0; j < sizeof(alphabets) / sizeof(alphabets[0]); j++)
		{
			Arena arena = malloc_arena_create();
			Shape shape = {lengths[i], alphabets[j], 4};
			size_t count = lengths[i] > 100 ? 17 : 100;
			Pairs near = pairs_near_constant(&comparison, count, shape, &arena);
			Pairs around = pairs_around_needle(&comparison, count, shape, j % 2 ? 200 : 12, &arena);

			((Span *) around.texts[OLD])[2].length = 0;
			if (i % 2 == 0)
				near = (Pairs){&comparison, {near.texts[NEW], near.texts[OLD]}, count};
			wrong[0] += count_wrong_wholes(distances_on_cpu, &near, &arena);
			wrong[1] += count_wrong_parts(distances_on_cpu, &around, &arena);
			wrong[2] += count_wrong_starts(&around, &arena);
			malloc_arena_destroy(&arena);
		}
	ok(wrong[0] == 0, "each measure from constants%s", manner);
	ok(wrong[1] == 0, "the parts nearest to constants%s", manner);
	ok(wrong[2] == 0, "where they start%s", manner);
}

static void
test_pairs(const char *name, size_t count, Shape shape, const char *manner)
{
	Arena arena = malloc_arena_create();
	Comparison comparison = by_character();
	Pairs pairs = swapped_pairs(&comparison, count, shape, &arena);

	ok(count_wrong_wholes(distances_on_cpu, &pairs, &arena) == 0, "each measure of %s%s", name,
	   manner);
	ok(count_wrong_parts(distances_on_cpu, &pairs, &arena) + count_wrong_starts(&pairs, &arena) ==
	       0,
	   "the nearest parts of %s%s", name, manner);
	malloc_arena_destroy(&arena);
}

/* With the bound at the distance itself, a script has no room to stray from its band. */
static void
test_tight_bands(const char *manner)
{
	Arena arena = malloc_arena_create();
	Comparison comparison = by_character();
	Pairs pairs = swapped_pairs(&comparison, 60, (Shape){4000, 20, 400}, &arena);
	size_t wrong = 0;

	for (size_t row = 0; row < pairs.count; row++)
	{
		Span texts[SIDES] = {pairs.texts[OLD][row], pairs.texts[NEW][row]};
		Numbered pair = number_tokens(&comparison, texts, &arena);
		Sweeper sweeper = {&pair, &arena};
		int32_t distance = search_levenshtein(&pair, METRIC_OSA, INT32_MAX - 2, &arena);

		wrong += !is_one_sided(pair.box) &&
		         sweep_distance(&sweeper, METRIC_OSA, pair.box, distance) != distance;
	}
	ok(wrong == 0, "swaps at the edge of a band%s", manner);
	malloc_arena_destroy(&arena);
}

static void
test_long_texts(const char *manner)
{
	Arena arena = malloc_arena_create();
	Comparison comparison = by_character();
	Pairs words = pairs_around_needle(&comparison, 40, (Shape){12, 100, 3}, 3000, &arena);
	Pairs documents = pairs_around_needle(&comparison, 3, (Shape){20, 26, 3}, 200000, &arena);

	ok(count_wrong_parts(distances_on_cpu, &words, &arena) == 0 &&
	       count_wrong_parts(distances_on_cpu, &documents, &arena) == 0,
	   "parts of long texts%s", manner);
	comparison.max_cells = 30000;
	ok(count_wrong_parts(distances_on_cpu, &words, &arena) == 0,
	   "max_cells refuses a search by its characters%s", manner);
	malloc_arena_destroy(&arena);
}

int
main(void)
{
	for (int vectors = use_avx2; vectors >= 0; vectors--)
	{
		const char *manner = vectors ? "" : ", without AVX2";

		use_avx2 = vectors;
		test_constants(manner);
		test_pairs("tiny pairs", 3000, (Shape){8, 3, 3}, manner);
		test_pairs("short pairs", 200, (Shape){280, 100, 12}, manner);
		test_pairs("long pairs", 12, (Shape){2500, 8, 150}, manner);
		test_pairs("long and close pairs", 12, (Shape){2000, 200, 3}, manner);
		test_tight_bands(manner);
		test_long_texts(manner);
	}
	return done_testing();
}
