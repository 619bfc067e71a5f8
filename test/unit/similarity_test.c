/* The similarity join's CPU engines, against whole tables of distances. */
#include "common/simd.h"
#include "similarity/engine/pieces.h"
#include "similarity_samples.h"
#include "tap.h"

static const Population long_texts = {"long texts", "abcdefghij", 4090, 4100, 2, 1, 1};
static const Population many_features = {"many features", "acgt", 700, 800, 6, 2, 1};

/* Returns whether an index of pieces was built. */
static bool
test_population(const Population *population, Measure measure, const char *engine)
{
	static const int32_t reaches[] = {1, 3, 6, 40, -1};
	Arena arena = malloc_arena_create();
	SampleJoin join = sample_join(population, measure, &arena);
	bool agrees = true;

	for (size_t i = 0; i < sizeof(reaches) / sizeof(reaches[0]); i++)
		for (WantedKind kind = 0; kind < WANTED_KINDS; kind++)
		{
			Wanted wanted = {kind, 1 + random_below(5)};

			draw_bounds(&join, reaches[i]);

			Neighbours found =
				text_table_search(join.table, join.probes, join.count, wanted, &arena);

			agrees &= found.probes == join.count && lists_are_right(&join, 0, wanted, found);
		}
	ok(agrees, "%s, measure %d, %s", population->name, measure, engine);

	bool has_pieces = join.table->piece_bytes > 0;

	malloc_arena_destroy(&arena);
	return has_pieces;
}

static size_t
test_all(const char *engine)
{
	size_t with_pieces = 0;

	for (const Population *population = populations; population->name != NULL; population++)
		for (Measure measure = 0; measure < MEASURES; measure++)
			with_pieces += test_population(population, measure, engine);
	return with_pieces;
}

static void
test_room(void)
{
	Arena arena = malloc_arena_create();
	SampleJoin join = sample_join(&(Population){"", "ab", 1, 2, 1000, 200, 1}, MEASURE_OSA, &arena);
	Wanted all = {WANTED_ALL, 1};

	draw_bounds(&join, -1);

	Neighbours found = text_table_search(join.table, join.probes, join.count, all, &arena);

	ok(found.probes > 0 && found.starts[found.probes] < ROOM_FOR_NEIGHBOURS + join.rows &&
	       lists_are_right(&join, 0, all, found),
	   "a search stops when it has found enough to return");
	malloc_arena_destroy(&arena);
}

int
main(void)
{
	test_all("planes");
	test_population(&long_texts, MEASURE_SIMILARITY, "planes");
	test_population(&many_features, MEASURE_OSA, "planes");
	test_room();
	piece_costs = (PieceCosts){.crowd = 6};
	ok(test_all("pieces") >= 4 * MEASURES, "pieces are used where they cost nothing");
	use_avx2 = false;
	for (const Population *population = populations; population->name != NULL; population++)
		test_population(population, (population - populations) % MEASURES, "portable code");
	return done_testing();
}
