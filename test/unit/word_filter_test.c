/* The word filter keeps every row that matches, and drops those without the word. */
#include "common/simd.h"
#include "regex/engine/matcher.h"
#include "regex_samples.h"
#include "tap.h"

#define AUTOMATA 2000
#define ROWS 20
#define STRETCH_ROWS 900
#define LONGEST_SEQUENCE 48

static int cancel_checks;

static void
count_check(void)
{
	cancel_checks++;
}

/* For so many digits in a row. */
static Automaton *
digits(int length, const Arena *arena)
{
	SymbolSet sequence[LONGEST_SEQUENCE];

	for (int i = 0; i < length; i++)
		sequence[i] = symbols_between('0', '9');
	return automaton_of_sequence(sequence, length, arena);
}

static WordFilter *
filter_of_digits(int length, const Arena *arena)
{
	return word_filter_build(digits(length, arena), arena, arena);
}

static bool
passes(const WordFilter *filter, Span row, const Arena *arena)
{
	return word_filter_search(filter, &row, &(uint32_t){0}, 1, arena) == 1;
}

/* A word one byte too short passes only in a row that is too short for a vector. */
static bool
is_exact_everywhere(size_t needed, const Arena *arena)
{
	const WordFilter *filter = filter_of_digits((int) needed, arena);
	bool right = true;

	for (size_t length = needed; length <= 140; length++)
		for (size_t place = 0; place + needed <= length; place++)
		{
			uint8_t *text =
				memset(arena_allocate(arena, length, 1), place % 2 ? 'p' : 0xB0, length);

			memset(text + place, '0' + (int) (place % 10), needed);
			right &= passes(filter, (Span){text, length}, arena);
			text[place + random_below(needed)] = ' ';
			right &= passes(filter, (Span){text, length}, arena) == (length < 32 || !use_avx2);
			arena_release(arena, text);
		}
	return right;
}

/* Rows that end in a letter, so that no word runs on into the next. One in three has its word. */
static bool
is_exact_in_stretches(size_t needed, const Arena *arena)
{
	const WordFilter *filter = filter_of_digits((int) needed, arena);
	Span rows[STRETCH_ROWS];
	uint32_t chosen[STRETCH_ROWS];
	bool right = true;

	for (uint32_t row = 0; row < STRETCH_ROWS; row++)
	{
		size_t length = MAX_WORD_BYTES + 1 + random_below(140);
		uint8_t *text = memset(arena_allocate(arena, length, 1), row % 2 ? 'p' : 0xB0, length);

		memset(text + random_below(length - needed), '7', needed - (row % 3 > 0));
		rows[row] = (Span){text, length};
		chosen[row] = row;
	}

	size_t count = word_filter_search(filter, lay_end_to_end(rows, STRETCH_ROWS, arena), chosen,
	                                  STRETCH_ROWS, arena);

	for (size_t i = 0; i < count; i++)
		right &= chosen[i] == 3 * i;
	return !use_avx2 || (right && count == STRETCH_ROWS / 3);
}

static void
check_generated(void)
{
	int kept = 0;
	int dropped = 0;
	int lost = 0;

	for (int i = 0; i < AUTOMATA; i++)
	{
		Arena arena = malloc_arena_create();
		const Automaton *automaton = random_automaton(8 + (int) random_below(60), &arena);
		const WordFilter *filter = word_filter_build(automaton, &arena, &arena);

		for (int row = 0; filter != NULL && row < ROWS; row++)
		{
			Span text = random_row(automaton, 80, &arena);
			bool matches = plainly_matches(automaton, text, &arena);
			bool passed = passes(filter, text, &arena);

			kept += matches && passed;
			lost += matches && !passed;
			dropped += !passed;
		}
		malloc_arena_destroy(&arena);
	}
	ok(lost == 0 && kept > AUTOMATA, "%d matching rows are kept and %d lost", kept, lost);
	ok(dropped > AUTOMATA / 10 || !use_avx2, "%d rows are dropped", dropped);
}

/* Searches `text` so many times, or until the filter starts or ends a rest. Returns how many. */
static int
rows_until_change(Matcher *matcher, const char *text, int most, const Arena *arena)
{
	bool resting = matcher->word_record.rows_to_skip > 0;
	int rows = 0;

	for (; rows < most && (matcher->word_record.rows_to_skip > 0) == resting; rows++)
		matcher_search(matcher, &(Span){(const uint8_t *) text, strlen(text)}, 1, &(uint8_t){0},
		               arena);
	return rows;
}

static void
check_resting(const Arena *arena)
{
	const char *with_word = "a row of some length that ends in 123456789012";
	const char *without = "a row of some length that ends in 12345678901";
	Matcher *matcher = matcher_compile(digits(12, arena), NULL, arena, arena);

	matcher->prefilter = NULL;
	ok(!use_avx2 || rows_until_change(matcher, without, 4096, arena) == 4096,
	   "a matcher keeps using a filter that drops rows");
	ok(!use_avx2 || rows_until_change(matcher, with_word, 4096, arena) == 1024,
	   "rests one that passes them");
	ok(!use_avx2 || rows_until_change(matcher, without, 100000, arena) == 65536,
	   "and tries it again");
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	bool right = true;

	ok(filter_of_digits(MIN_WORD_BYTES - 1, &arena) == NULL, "a short word gives no filter");
	ok(filter_of_digits(LONGEST_SEQUENCE, &arena)->length == MAX_WORD_BYTES, "a long one is cut");
	for (size_t needed = MIN_WORD_BYTES; needed <= MAX_WORD_BYTES; needed++)
		right &= is_exact_everywhere(needed, &arena);
	ok(right, "words of every length are found at every place");
	for (int path = 0; path < 2; path++, use_avx512 = false)
		for (size_t needed = MIN_WORD_BYTES; needed <= MAX_WORD_BYTES; needed++)
			right &= is_exact_in_stretches(needed, &arena);
	ok(right, "and in rows that lie end to end");
	check_generated();
	check_resting(&arena);

	const WordFilter *filter = filter_of_digits(MIN_WORD_BYTES, &arena);
	Span blank = {arena_zeroed(&arena, 1 << 20, 1), 1 << 20};

	arena.check_cancel = count_check;
	ok(!use_avx2 || (!passes(filter, blank, &arena) && cancel_checks >= 15),
	   "a long row can be cancelled");
	malloc_arena_destroy(&arena);
	return done_testing();
}
