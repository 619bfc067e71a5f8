/* The GPU's scripts must be the CPU's, which diff_test.c judges. */
#include "diff/engine/script.h"
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"
#include "diff_samples.h"
#include "tap.h"

/* The pairs of the last job that the GPU left to the CPU. */
static size_t skipped;

static JobInput
input_of(const Pairs *pairs, bool with_scripts, const Arena *arena)
{
	JobInput input = {0};

	for (int side = OLD; side < SIDES; side++)
	{
		const Span *texts = pairs->texts[side];
		bool is_constant = pairs->count > 1 && texts[0].data == texts[1].data;

		input.columns[side] = (ColumnInput){texts, is_constant ? 1 : pairs->count};
	}
	diffs_load(pairs, with_scripts, &input, arena);
	return input;
}

static bool
are_diffs_right(const Pairs *pairs, bool with_scripts, const Arena *arena)
{
	JobInput input = input_of(pairs, with_scripts, arena);
	Span output = gpu_run(&diff_family, &input, arena);
	Edits *found = arena_allocate(arena, pairs->count, sizeof(Edits));
	bool right = diffs_unload(pairs, with_scripts, output, found, arena);

	skipped = 0;
	for (size_t row = 0; row < pairs->count && right; row++)
	{
		Edits expected = diff_on_cpu(pairs->comparison, pairs->texts[OLD][row],
		                             pairs->texts[NEW][row], with_scripts, arena);

		right = edits_are_same(&found[row], &expected);
		skipped += ((const DiffReply *) output.data)[row].middle.distance == NOT_KNOWN;
	}
	return right;
}

static bool
diffs_agree(const Pairs *pairs, bool with_scripts, const Arena *arena)
{
	return are_diffs_right(pairs, with_scripts, arena) && skipped == 0;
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

/* Two texts of these bytes, which have common ends and a few edits between. */
static void
random_texts(const char *choices, size_t length, Span *old, Span *new, const Arena *arena)
{
	uint8_t *before = arena_allocate(arena, length, 1);
	uint8_t *after = arena_allocate(arena, length, 2);
	uint32_t rarity = 10 << random_below(8);
	size_t size = 0;

	for (size_t i = 0; i < length; i++)
	{
		before[i] = choices[random_below(strlen(choices))];
		if (random_below(rarity) == 0)
			after[size++] = choices[random_below(strlen(choices))];
		if (random_below(rarity) != 0)
			after[size++] = before[i];
	}
	*old = (Span){before, length};
	*new = (Span){after, size};
}

/* Texts end on both sides of a unit's end and of a piece's. */
static Pairs
pairs_of(const Comparison *comparison, const char *choices, size_t count, const Arena *arena)
{
	Span *texts = arena_allocate(arena, SIDES * count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
		random_texts(choices,
		             row % 2 ? random_below(40)
		                     : (1 + random_below(3)) * PIECE_BYTES + 1 - random_below(3),
		             &texts[row], &texts[count + row], arena);
	return (Pairs){comparison, {texts, texts + count}, count};
}

static void
test_tokens(const Arena *arena)
{
	static const char *const names[] = {"lines", "words", "characters"};
	static const char *const choices[] = {"aA \t\r\n\n", "abAZ[@  \n\n\xC3\xA9",
	                                      "aA\x80\x8F\xC3\xE2\xF0", "\x80\xC3\xC4\xE2"};
	size_t count = is_quick() ? 2 : 10;

	for (Unit unit = UNIT_LINE; unit <= UNIT_CHARACTER; unit++)
	{
		bool right = true;

		for (int options = 0; options < 16; options++)
		{
			Comparison comparison = by_character();
			Pairs pairs = pairs_of(
				&comparison, choices[options % 2 + (unit == UNIT_CHARACTER ? 2 : 0)], count, arena);

			comparison.unit = unit;
			comparison.ignore_case = options / 2 % 2;
			comparison.spacing = unit != UNIT_CHARACTER ? options / 4 : IGNORE_NO_SPACE;
			comparison.character_lengths = options < 12 ? comparison.character_lengths : NULL;
			comparison.max_cells = options % 5 == 0 ? 5000 : 1e30;
			comparison.spare_cells = options % 7 == 0 ? 5000 : 0;
			right &= diffs_agree(&pairs, true, arena);
		}
		ok(right, "scripts of %s, with each flag and limit, from any bytes", names[unit]);
	}
}

/* No byte shows where a character starts, so each piece depends on all those before it. */
static void
test_many_pieces(const Arena *arena)
{
	uint8_t lengths[256];
	Comparison comparison = {UNIT_CHARACTER, .character_lengths = lengths, .max_cells = 1e30};
	size_t length = 600 * (size_t) PIECE_BYTES;
	uint8_t *old = arena_allocate(arena, SIDES, length);
	uint8_t *new = old + length;

	memset(lengths, 3, sizeof(lengths));
	for (size_t i = 0; i < length; i++)
	{
		old[i] = 0xA0 + random_below(4);
		new[i] = old[i] ^ (i % 30000 == 0);
	}
	ok(diffs_agree(&(Pairs){&comparison, {&(Span){old, length}, &(Span){new, length}}, 1}, true,
	               arena),
	   "long texts whose characters do not show where they start");
}

static void
test_waits(const Arena *arena)
{
	Comparison comparison = {UNIT_LINE, .max_cells = 1e30};
	Pairs pairs = pairs_of(&comparison, "ab\n", 12, arena);
	Span same[12];
	size_t usual_bytes = max_uncounted_bytes;

	/* The last step only reads what the one before it downloaded. */
	ok(diffs_agree(&pairs, true, arena) && gpu_last_run.steps == 2, "small boxes take one wait");
	max_uncounted_bytes = 100;
	ok(diffs_agree(&pairs, true, arena) && gpu_last_run.steps == 3,
	   "and one more if their tokens must be counted first");
	max_uncounted_bytes = usual_bytes;
	for (size_t row = 0; row < pairs.count; row++)
		same[row] = pairs.texts[OLD][0];
	pairs.texts[OLD] = same;
	ok(diffs_agree(&pairs, true, arena), "a constant text");
}

static void
test_skipped(const Arena *arena)
{
	Comparison comparison = {UNIT_LINE, .max_cells = 1e30};
	Pairs pairs = pairs_of(&comparison, "ab\n", 3, arena);
	Span *old = (Span *) pairs.texts[OLD];
	Span *new = (Span *) pairs.texts[NEW];

	random_texts("abc", MAX_TOKEN_BYTES + 1, &old[1], &new[1], arena);
	ok(are_diffs_right(&pairs, true, arena) && skipped == 1, "a huge line is left to the CPU");

	random_texts("abcdefghijk\n", 10000, &old[1], &new[1], arena);
	token_hash_bits = 0;
	ok(are_diffs_right(&pairs, true, arena) && skipped == 1, "and so are too many collisions");
	token_hash_bits = UINT64_MAX;
}

/* Whatever a faulty GPU says, it is refused or leads to no stray access. */
static void
test_bad_replies(const Arena *arena)
{
	Comparison comparison = {UNIT_WORD, .max_cells = 1e30};
	Span old = {(const uint8_t *) "one two three four five", 23};
	Span new = {(const uint8_t *) "one 2 three five six", 20};
	Pairs pairs = {&comparison, {&old, &new}, 1};
	JobInput input = input_of(&pairs, true, arena);
	Span output = gpu_run(&diff_family, &input, arena);
	size_t refused = 0;
	size_t unfitting = 0;

	for (size_t bit = 0; bit < 8 * output.length; bit++)
	{
		uint8_t *copy = arena_copy(arena, output.data, output.length, 1);
		Edits edits;

		copy[bit / 8] ^= 1 << bit % 8;
		if (!diffs_unload(&pairs, true, (Span){copy, output.length}, &edits, arena))
			refused++;
		else if (edits.distance != TOO_FAR)
			unfitting += script_of(&comparison, old, new, &edits, arena).changed[OLD] == NULL;
	}
	ok(refused > 0 && unfitting > 0, "damaged replies are refused");
}

static void
test_bad_requests(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, 3, (Shape){50, 4, 5}, arena);
	int refused = 0;

	for (int flaw = 0; flaw < 7; flaw++)
	{
		JobInput input = input_of(&pairs, true, arena);
		DiffOptions *options = &((DiffRequest *) input.program.data)->options;

		options->unit += flaw == 0;
		options->spacing -= flaw == 1;
		options->max_cells *= flaw == 2 ? -1 : 1;
		input.program.length -= flaw == 3;
		input.columns[NEW].rows = flaw == 4 ? 2 : flaw == 5 ? 0 : 3;
		input.output_capacity -= flaw == 6;
		refused += gpu_run(&diff_family, &input, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 7, "damaged requests are refused");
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
	test_tokens(&arena);
	if (!is_quick())
		test_many_pieces(&arena);
	test_waits(&arena);
	test_skipped(&arena);
	test_bad_replies(&arena);
	test_bad_requests(&arena);

	token_hash_bits = 0;
	test_batch("pairs whose hashes all collide", 8, (Shape){400, 300, 20}, 1e30);
	malloc_arena_destroy(&arena);
	return done_testing();
}
