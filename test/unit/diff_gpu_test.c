/* The GPU's scripts must be the CPU's, which diff_test.c judges. */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"
#include "diff_samples.h"
#include "tap.h"

static bool
diffs_agree(const Pairs *pairs, bool with_scripts, const Arena *arena)
{
	JobInput input = {0};
	PairsJob *sent = diffs_load(pairs, with_scripts, &input, arena);
	Edits *found = arena_allocate(arena, pairs->count, sizeof(Edits));
	bool right = diffs_unload(sent, gpu_run(&diff_family, &input, arena), found, arena);

	for (size_t row = 0; row < pairs->count && right; row++)
	{
		Edits expected = diff_on_cpu(pairs->comparison, pairs->texts[OLD][row],
		                             pairs->texts[NEW][row], with_scripts, arena);

		right = edits_are_same(&found[row], &expected);
	}
	return right;
}

static void
test_batch(const char *name, size_t count, Shape shape, double max_cells)
{
	Arena arena = malloc_arena_create();
	Comparison comparison = by_character();
	Pairs pairs =
		random_pairs(&comparison, is_quick() ? divide_up(count, 8) : count, shape, &arena);

	comparison.max_cells = max_cells;
	ok(diffs_agree(&pairs, true, &arena), "scripts of %s", name);
	ok(diffs_agree(&pairs, false, &arena), "lengths of %s", name);
	malloc_arena_destroy(&arena);
}

static Pairs
one_pair(const Comparison *comparison, Shape shape, const Arena *arena)
{
	Span *texts = arena_allocate(arena, SIDES, sizeof(Span));

	random_pair(shape, &texts[OLD], &texts[NEW], arena);
	return (Pairs){comparison, {&texts[OLD], &texts[NEW]}, 1};
}

static void
test_large_pairs(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs near = one_pair(&comparison, (Shape){20000, 4, 12}, arena);
	Pairs far = one_pair(&comparison, (Shape){is_quick() ? 4500 : 9000, 20, 250}, arena);
	int32_t usual_steps = search_steps_per_launch;

	ok(diffs_agree(&near, true, arena), "a large pair that is searched by blocks");

	int steps = gpu_last_run.steps;

	search_steps_per_launch = 5;
	ok(diffs_agree(&near, true, arena) && gpu_last_run.steps > 2 * steps,
	   "and with searches that are interrupted within their turns");
	search_steps_per_launch = usual_steps;
	ok(diffs_agree(&far, true, arena), "a large pair that is swept in a band");

	near.texts[NEW] = &(Span){(const uint8_t *) "\"!$#\"!$#", 8};
	ok(diffs_agree(&near, true, arena), "a large text against a small one");
}

/* The CPU gives up Myers' search at these ends, and must come back to it for the same script. */
static void
test_changed_ends(const Arena *arena)
{
	Comparison comparison = by_character();
	size_t length = 60000;
	uint8_t *old = arena_allocate(arena, SIDES, length);
	uint8_t *new = old + length;

	for (size_t i = 0; i < length; i++)
	{
		old[i] = 'a' + random_below(16);
		new[i] = i < 600 || i >= length - 600 ? 'a' + random_below(16) : old[i];
	}
	ok(diffs_agree(&(Pairs){&comparison, {&(Span){old, length}, &(Span){new, length}}, 1}, true,
	               arena),
	   "a large pair that differs only at its ends");
}

static void
test_bad_requests(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, 3, (Shape){50, 4, 5}, arena);
	int refused = 0;

	for (int flaw = 0; flaw < 5; flaw++)
	{
		JobInput input = {0};

		diffs_load(&pairs, flaw != 4, &input, arena);
		input.columns[OLD].rows = flaw == 4 ? 1 : pairs.count;
		((PairsRequest *) input.program.data)->goal += flaw == 0 ? GOALS : 0;
		input.program.length -= flaw == 1 ? sizeof(int32_t) : 0;
		input.columns[NEW].rows -= flaw == 2;
		input.output_capacity = flaw == 3 ? 1 : input.output_capacity;
		refused += gpu_run(&diff_family, &input, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 5, "damaged requests are refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	ok(diff_self_check(&arena), "the start-up self-check");
	test_batch("tiny pairs", 200, (Shape){8, 2, 3}, 1e30);
	test_batch("short pairs", 40, (Shape){400, 300, 20}, 1e30);
	test_batch("pairs of wide characters", 8, (Shape){600, 60000, 150}, 1e30);
	test_batch("pairs that need sweeps", 6, (Shape){2500, 6, 300}, 1e30);
	test_batch("pairs on both sides of max_cells", 24, (Shape){600, 10, 100}, 1e5);
	test_large_pairs(&arena);
	if (!is_quick())
		test_changed_ends(&arena);
	test_bad_requests(&arena);

	token_hash_bits = 0;
	test_batch("pairs whose hashes all collide", 8, (Shape){400, 300, 20}, 1e30);
	malloc_arena_destroy(&arena);
	return done_testing();
}
