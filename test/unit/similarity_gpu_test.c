/* The similarity join's kernel and launch plan, against whole tables of distances. */
#include "similarity/gpu/launch.h"
#include "similarity/gpu/plan.h"
#include "similarity/gpu/request.h"
#include "similarity_samples.h"
#include "tap.h"

/* Returns how many jobs it took, or 0 if a list was wrong. */
static size_t
run_join(SampleJoin *join, Wanted wanted, const Arena *arena)
{
	size_t jobs = 0;

	for (size_t done = 0; done < join->count; jobs++)
	{
		const Probe *probes = join->probes + done;
		JobInput input = {0};
		Neighbours found;

		similarity_load(join->table, probes, similarity_quota(join->table, join->count - done),
		                wanted, &input, arena);

		Span output = gpu_run(&similarity_family, &input, arena);

		if (!similarity_unload(join->table, probes, wanted, &input, output, &found, arena) ||
		    !lists_are_right(join, done, wanted, found))
			return 0;
		done += found.probes;
	}
	return jobs;
}

static void
test_population(const Population *population, Measure measure)
{
	Arena arena = malloc_arena_create();
	SampleJoin join = sample_join(population, measure, &arena);
	bool agrees = true;

	for (WantedKind kind = 0; kind < WANTED_KINDS; kind++)
	{
		draw_bounds(&join,
		            wants_best((Wanted){kind}) && random_below(2) ? -1 : 3 << random_below(3));
		agrees &= run_join(&join, (Wanted){kind, 1 + random_below(5)}, &arena) > 0;
	}
	ok(agrees, "%s, measure %d", population->name, measure);
	malloc_arena_destroy(&arena);
}

static void
test_large_jobs(const Arena *arena)
{
	SampleJoin join = sample_join(&(Population){"", "ab", 1, 2, 2500, 34, 1}, MEASURE_OSA, arena);
	SampleJoin one = sample_join(&(Population){"", "abc", 4, 6, 2500, 1, 1}, MEASURE_OSA, arena);

	draw_bounds(&join, -1);
	ok(run_join(&join, (Wanted){WANTED_ALL, 1}, arena) > 1, "probes that overflow are sent again");
	draw_bounds(&one, -1);
	ok(run_join(&one, (Wanted){WANTED_BEST, 20}, arena) == 1, "blocks share one probe");

	join = sample_join(populations, MEASURE_LEVENSHTEIN, arena);
	draw_bounds(&join, 4);
	similarity_step_words = 1000;
	ok(run_join(&join, (Wanted){WANTED_BEST, 2}, arena) == 1 && gpu_last_run.steps > 1,
	   "a job takes several steps");
}

static void
test_bad_requests(const Arena *arena)
{
	SampleJoin join = sample_join(populations, MEASURE_LEVENSHTEIN, arena);
	JobInput input = {0};

	draw_bounds(&join, 3);
	similarity_load(join.table, join.probes, join.count, (Wanted){WANTED_ALL}, &input, arena);

	SimilarityRequest *request = (SimilarityRequest *) input.program.data;

	request->plane_words *= 2;

	Span output = gpu_run(&similarity_family, &input, arena);

	ok(output.length == sizeof(SinkOutput), "planes that the table lacks are not read");
	((ProbeTask *) (request + 1))->end = join.table->places + 1;
	ok(gpu_run(&similarity_family, &input, arena).data == NULL, "a place too many is refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	ok(similarity_self_check(&arena), "the self-check passes");
	for (const Population *population = populations; population->name != NULL; population++)
		for (Measure measure = 0; measure < MEASURES; measure++)
			if (!is_quick() || measure == (population - populations) % MEASURES)
				test_population(population, measure);
	if (!is_quick())
	{
		test_population(&(Population){"long texts", "abcdefghij", 4090, 4100, 2, 1, 1},
		                MEASURE_OSA);
		test_population(&(Population){"many features", "acgt", 700, 800, 6, 2, 1},
		                MEASURE_SIMILARITY);
		test_large_jobs(&arena);
	}
	test_bad_requests(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
