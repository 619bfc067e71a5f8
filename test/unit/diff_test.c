/* The CPU's diffs and edit distances against plain tables. */
#include <setjmp.h>

#include "common/simd.h"
#include "diff_samples.h"
#include "tap.h"

typedef struct Trial
{
	const char *name;
	size_t count;
	Shape shape;
} Trial;

static const Trial trials[] = {
	{"tiny pairs of two letters", 3000, {8, 2, 3}},
	{"pairs around the edges of words and lanes", 1200, {300, 90, 20}},
	{"pairs with multibyte characters", 400, {400, 300, 40}},
	{"pairs that need sweeps", 40, {3000, 8, 600}},
	{"long pairs that hardly differ", 40, {3000, 4, 25}},
	{"pairs whose band narrows", 12, {6000, 30, 400}},
	{"pairs with a large alphabet", 20, {3000, 5000, 300}},
};

static size_t
count_wrong_diffs(const Pairs *pairs, const Arena *arena)
{
	size_t wrong = 0;

	for (size_t row = 0; row < pairs->count; row++)
	{
		Span old = pairs->texts[OLD][row];
		Span new = pairs->texts[NEW][row];
		Edits script = diff_on_cpu(pairs->comparison, old, new, true, arena);
		Edits counts = diff_on_cpu(pairs->comparison, old, new, false, arena);

		wrong += script.distance != plain_distance(METRIC_INDEL, old, new, arena) ||
		         counts.distance != script.distance || counts.added != script.added ||
		         !is_script(pairs->comparison, old, new, &script, arena);
	}
	return wrong;
}

static size_t
count_wrong_distances(const Pairs *pairs, const Arena *arena)
{
	static const int32_t maxima[] = {INT32_MAX, 0, 5, 150};
	int32_t *expected = arena_allocate(arena, pairs->count, sizeof(int32_t));
	int32_t *found = arena_allocate(arena, pairs->count, sizeof(int32_t));
	size_t wrong = 0;

	for (size_t row = 0; row < pairs->count; row++)
		expected[row] = plain_distance(METRIC_LEVENSHTEIN, pairs->texts[OLD][row],
		                               pairs->texts[NEW][row], arena);
	for (size_t i = 0; i < sizeof(maxima) / sizeof(maxima[0]); i++)
	{
		distances_on_cpu(pairs, MEASURE_LEVENSHTEIN, maxima[i], found, arena);
		for (size_t row = 0; row < pairs->count; row++)
			wrong += found[row] != (expected[row] > maxima[i] ? maxima[i] + 1 : expected[row]);
	}
	return wrong;
}

static void
test_trial(const Trial *trial, const char *manner)
{
	Arena arena = malloc_arena_create();
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, trial->count, trial->shape, &arena);

	ok(count_wrong_diffs(&pairs, &arena) == 0, "shortest scripts of %s%s", trial->name, manner);
	ok(count_wrong_distances(&pairs, &arena) == 0, "distances of %s%s", trial->name, manner);
	malloc_arena_destroy(&arena);
}

/* Strips of another width narrow the band at other places. */
static void
test_same_without_avx2(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, 30, (Shape){5000, 6, 500}, arena);
	bool has_avx2 = use_avx2;
	size_t wrong = 0;

	for (size_t row = 0; row < pairs.count; row++)
	{
		Edits edits[2];

		for (int vectors = 0; vectors <= 1; vectors++)
		{
			use_avx2 = vectors && has_avx2;
			edits[vectors] =
				diff_on_cpu(&comparison, pairs.texts[OLD][row], pairs.texts[NEW][row], true, arena);
		}
		wrong += !edits_are_same(&edits[0], &edits[1]);
	}
	ok(wrong == 0, "scripts are the same with and without AVX2");
}

/* Puts each character in a line of its own, of up to 40 bytes. */
static Span
spell_out(Span text, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, text.length, 41);
	size_t size = 0;

	for (size_t i = 0; i < text.length; i++)
	{
		size_t length = 1 + text.data[i] % 40;

		memset(bytes + size, '.', length);
		bytes[size + text.data[i] * 7 % length] = text.data[i] | 0x80;
		size += length;
		bytes[size++] = '\n';
	}
	return (Span){memcpy(arena_allocate(arena, size, 1), bytes, size), size};
}

static void
test_lines(const char *manner)
{
	Arena arena = malloc_arena_create();
	Comparison lines = {UNIT_LINE, .max_cells = 1e30};
	Pairs pairs = random_pairs(&lines, 200, (Shape){200, 90, 20}, &arena);
	size_t wrong = 0;

	for (size_t row = 0; row < pairs.count; row++)
	{
		Span old = pairs.texts[OLD][row];
		Span new = pairs.texts[NEW][row];
		int32_t expected = plain_distance(METRIC_INDEL, old, new, &arena);

		old = spell_out(old, &arena);
		new = spell_out(new, &arena);

		Edits edits = diff_on_cpu(&lines, old, new, true, &arena);

		wrong += edits.distance != expected || !is_script(&lines, old, new, &edits, &arena);
	}
	ok(wrong == 0, "shortest scripts of lines%s", manner);
	malloc_arena_destroy(&arena);
}

static void
test_words(const Arena *arena)
{
	static const char spaces[] = " \t\n\v\f\r";
	static const char others[] = "a\b\x0E\x1F!\x89\xA0";
	Comparison words = {UNIT_WORD};
	size_t wrong = 0;

	for (size_t length = 1; length < 400; length++)
	{
		uint8_t *bytes = arena_allocate(arena, length, 1);
		uint32_t *starts = arena_allocate(arena, length + 1, sizeof(uint32_t));
		int32_t count = 0;

		for (size_t i = 0; i < length; i++)
		{
			if (i == 0 || random_below(1 + length % 80) == 0)
				starts[count++] = i;
			bytes[i] = (count + length) % 2 ? spaces[random_below(sizeof(spaces) - 1)]
			                                : others[random_below(sizeof(others) - 1)];
		}
		starts[count] = length;

		Tokens tokens = tokens_split(&words, (Span){bytes, length}, arena);

		wrong += tokens.count != count ||
		         memcmp(tokens.starts, starts, (count + 1) * sizeof(uint32_t)) != 0;
	}
	ok(wrong == 0, "words end at any offset in a block");
}

/* The limit is exact: (n + m) times the distance is allowed, and less is not. */
static void
test_max_cells(const Arena *arena)
{
	size_t wrong = 0;

	for (int i = 0; i < 200; i++)
	{
		Comparison comparison = by_character();
		Pairs pairs = random_pairs(&comparison, 1, (Shape){i % 4 ? 60 : 1500, 120, 200}, arena);
		Span old = pairs.texts[OLD][0];
		Span new = pairs.texts[NEW][0];
		double tokens = plain_distance(METRIC_INDEL, old, (Span){0}, arena) +
		                plain_distance(METRIC_INDEL, new, (Span){0}, arena);
		int32_t indels = plain_distance(METRIC_INDEL, old, new, arena);
		int32_t levenshtein = plain_distance(METRIC_LEVENSHTEIN, old, new, arena);

		for (int short_by = 0; short_by <= 1 && indels > 0; short_by++)
		{
			int32_t found;

			comparison.max_cells = tokens * indels - short_by;
			wrong += diff_on_cpu(&comparison, old, new, i % 3, arena).distance !=
			         (short_by ? TOO_FAR : indels);
			comparison.max_cells = tokens * levenshtein - short_by;
			distances_on_cpu(&pairs, MEASURE_LEVENSHTEIN, INT32_MAX, &found, arena);
			wrong += found != (short_by ? NUMBER_UNSURE : levenshtein);
		}
	}
	ok(wrong == 0, "max_cells refuses exactly the work that is past it");
}

static Arena uncounted;
static size_t bytes_held;
static size_t most_bytes_held;

static void *
allocate_counted(void *arena, size_t size)
{
	size_t *memory = arena_allocate(&uncounted, sizeof(size_t) + size, 1);

	bytes_held += *memory = size;
	most_bytes_held = larger(most_bytes_held, bytes_held);
	return memory + 1;
}

static void
release_counted(void *arena, void *memory)
{
	bytes_held -= ((size_t *) memory)[-1];
	arena_release(&uncounted, (size_t *) memory - 1);
}

static void
test_memory(const Arena *arena)
{
	Arena counted = {NULL, allocate_counted, release_counted, arena->check_cancel};
	Comparison comparison = by_character();

	uncounted = *arena;
	for (size_t tokens = 500; tokens <= 32000; tokens *= 8)
	{
		Span old;
		Span new;
		int32_t distance;

		random_pair((Shape){tokens, tokens / 10, tokens / 10}, &old, &new, arena);
		bytes_held = most_bytes_held = 0;
		distances_on_cpu(&(Pairs){&comparison, {&old, &new}, 1}, MEASURE_LEVENSHTEIN, INT32_MAX,
		                 &distance, &counted);
		diff_on_cpu(&comparison, old, new, true, &counted);
		ok(most_bytes_held <= 32 * (old.length + new.length),
		   "memory is linear at %zu tokens: %zu bytes", tokens, most_bytes_held);
	}
}

static jmp_buf cancelled;
static int checks_left;

static void
cancel_soon(void)
{
	if (--checks_left == 0)
		longjmp(cancelled, 1);
}

static void
test_cancel(Arena arena)
{
	Comparison comparison = by_character();
	Span old;
	Span new;

	random_pair((Shape){200000, 4, 100000}, &old, &new, &arena);
	arena.check_cancel = cancel_soon;
	checks_left = 100;
	if (setjmp(cancelled) == 0)
		diff_on_cpu(&comparison, old, new, true, &arena);
	ok(checks_left == 0, "a long search checks for cancel");
}

/* Old databases hold such text. Here a character's first byte promises three that are missing. */
static void
test_damaged_text(const Arena *arena)
{
	Comparison comparison = by_character();
	Span old = {(const uint8_t *) "\xF0xyzw\xF0xyzw", 10};
	Span new = {(const uint8_t *) "\xF0xyq", 4};
	Edits edits = diff_on_cpu(&comparison, old, new, true, arena);

	ok(edits.distance == 8 && is_script(&comparison, old, new, &edits, arena),
	   "a character that is cut short takes no ASCII with it");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	for (size_t i = 0; i < sizeof(trials) / sizeof(trials[0]); i++)
		test_trial(&trials[i], "");
	test_lines("");
	test_words(&arena);
	test_damaged_text(&arena);
	test_max_cells(&arena);
	test_memory(&arena);
	test_cancel(arena);
	test_same_without_avx2(&arena);

	use_avx2 = false;
	test_trial(&trials[1], ", without AVX2");
	test_trial(&trials[3], ", without AVX2");
	test_lines(", without AVX2");

	token_hash_bits = 0;
	test_trial(&trials[2], ", when all hashes collide");
	test_lines(", when all hashes collide");
	malloc_arena_destroy(&arena);
	return done_testing();
}
