/* Every CPU engine against the plain matcher, on generated automata. */
#include "common/simd.h"
#include "regex/engine/matcher.h"
#include "regex_samples.h"
#include "tap.h"

#define AUTOMATA 300
#define ROWS 37

typedef struct Score
{
	const char *name;
	int runs;
	int wrong;
} Score;

enum
{
	SMALL_DFA,
	LARGE_DFA,
	NFA_1,
	NFA_2,
	NFA_4,
	NFA_8,
	PREFILTER,
	END_FILTER,
	MATCHER,
	SCORES
};

static Score scores[SCORES] = {{"small DFA"},  {"large DFA"},  {"1-word NFA"},
                               {"2-word NFA"}, {"4-word NFA"}, {"8-word NFA"},
                               {"prefilter"},  {"end filter"}, {"whole matcher"}};
static int matches;
static int rows_filtered;

static void
score(int engine, bool right)
{
	scores[engine].runs++;
	scores[engine].wrong += !right;
}

/* Both paths must pass the same rows, and among them all that match. */
static void
check_prefilter(const Prefilter *prefilter, const Span *rows, const uint8_t *expected,
                const Arena *arena)
{
	uint32_t fast[ROWS];
	uint32_t portable[ROWS];
	bool had_avx2 = use_avx2;
	size_t count = prefilter_search(prefilter, rows, ROWS, fast, arena);
	int missing = 0;

	use_avx2 = false;

	bool same = prefilter_search(prefilter, rows, ROWS, portable, arena) == count &&
	            memcmp(fast, portable, count * sizeof(uint32_t)) == 0;

	use_avx2 = had_avx2;
	for (int row = 0; row < ROWS; row++)
		missing += expected[row];
	for (size_t i = 0; i < count; i++)
		missing -= expected[fast[i]];
	rows_filtered += ROWS - (int) count;
	score(PREFILTER, same && missing == 0);
}

/* The same rows laid end to end, last first, as on an index page. More may then pass. */
static void
check_stretch(const Prefilter *prefilter, const Span *rows, const Arena *arena)
{
	const Span *packed = lay_end_to_end(rows, ROWS, arena);
	uint32_t apart[ROWS];
	uint32_t together[ROWS];
	size_t needed = prefilter_search(prefilter, rows, ROWS, apart, arena);
	size_t count = prefilter_search(prefilter, packed, ROWS, together, arena);
	size_t found = 0;
	bool ascending = true;

	for (size_t i = 0; i < count; i++)
	{
		found += found < needed && together[i] == apart[found];
		ascending &= i == 0 || together[i] > together[i - 1];
	}
	score(PREFILTER, ascending && found == needed);
}

static void
check_end_filter(const EndFilter *filter, const Span *rows, const uint8_t *expected)
{
	uint32_t passed[ROWS];
	size_t count = end_filter_search(filter, rows, ROWS, passed);
	int missing = 0;

	for (int row = 0; row < ROWS; row++)
		missing += expected[row];
	for (size_t i = 0; i < count; i++)
		missing -= expected[passed[i]];
	if (count < ROWS)
		score(END_FILTER, missing == 0);
}

static void
check_automaton(const Automaton *automaton, size_t noise, const Arena *arena)
{
	Span rows[ROWS];
	uint32_t chosen[ROWS];
	uint8_t expected[ROWS];
	uint8_t found[ROWS];
	size_t count = random_below(4) == 0 ? 1 : 1 + random_below(ROWS);
	Search search = {rows, chosen, count, found, random_below(2), arena};

	for (uint32_t row = 0; row < ROWS; row++)
	{
		rows[row] = random_row(automaton, row % 8 == 0 ? noise : 60, arena);
		expected[row] = plainly_matches(automaton, rows[row], arena);
		matches += expected[row];
		chosen[row] = row;
	}

	const Dfa *dfa = dfa_build(automaton, 4000, false, arena, arena);
	const Nfa *nfa = nfa_build(automaton, arena, arena);
	const Prefilter *prefilter = prefilter_build(automaton, arena, arena);
	Matcher *matcher = matcher_compile(automaton, NULL, arena, arena);

	if (dfa != NULL)
	{
		memset(found, 2, ROWS);
		dfa_search(dfa_link(dfa, arena), &search);
		score(dfa->machine.states < 100 ? SMALL_DFA : LARGE_DFA,
		      memcmp(found, expected, count) == 0);
	}
	if (nfa != NULL)
	{
		memset(found, 2, ROWS);
		nfa_search(nfa, &search);
		score(NFA_1 + __builtin_ctz(nfa->words), memcmp(found, expected, count) == 0);
	}
	if (matcher->end_filter != NULL)
		check_end_filter(matcher->end_filter, rows, expected);
	if (prefilter != NULL)
	{
		check_prefilter(prefilter, rows, expected, arena);
		check_stretch(prefilter, rows, arena);

		bool had_avx512 = use_avx512;

		use_avx512 = false;
		check_stretch(prefilter, rows, arena);
		use_avx512 = had_avx512;
	}
	if (matcher->machine != NULL)
	{
		matcher_search(matcher, rows, ROWS, found, arena);
		score(MATCHER, memcmp(found, expected, ROWS) == 0);
	}
}

/* A literal at every place in rows of every length, around the vector and piece boundaries. */
static bool
finds_everywhere(const char *literal, size_t shortest, size_t longest, size_t first_place)
{
	Arena arena = malloc_arena_create();
	size_t width = strlen(literal);
	SymbolSet sequence[8];
	bool right = true;

	for (size_t i = 0; i < width; i++)
		sequence[i] = symbols_between(literal[i], literal[i]);

	Matcher *matcher =
		matcher_compile(automaton_of_sequence(sequence, (int) width, &arena), NULL, &arena, &arena);

	for (size_t length = shortest; length <= longest; length++)
		for (size_t place = first_place; place + width <= length; place++)
		{
			uint8_t *text = memset(arena_allocate(&arena, length, 1), '.', length);
			uint32_t passed;
			uint8_t matched;

			memcpy(text + place, literal, width); /* NOLINT(bugprone-not-null-terminated-result) */
			matcher_search(matcher, &(Span){text, length}, 1, &matched, &arena);
			right &= matched && prefilter_search(matcher->prefilter, &(Span){text, length}, 1,
			                                     &passed, &arena) == 1;
			arena_release(&arena, text);
		}
	malloc_arena_destroy(&arena);
	return right;
}

int
main(void)
{
	for (int i = 0; i < AUTOMATA; i++)
	{
		Arena arena = malloc_arena_create();
		int length = 1 + (int) random_below(i % 6 == 0 ? 420 : i % 6 == 1 ? 100 : 12);

		check_automaton(random_automaton(length, &arena), i % 6 == 2 ? 9000 : 400, &arena);
		malloc_arena_destroy(&arena);
	}
	for (const Score *s = scores; s < scores + SCORES; s++)
		ok(s->runs >= 5 && s->wrong == 0, "%s: %d wrong in %d automata", s->name, s->wrong,
		   s->runs);
	ok(matches > AUTOMATA * ROWS / 5 && matches < AUTOMATA * ROWS * 4 / 5, "%d rows match",
	   matches);
	ok(rows_filtered > 0, "the prefilter drops %d rows", rows_filtered);

	const char *const literals[] = {"@", "qz", "qzj", "needle"};

	for (size_t i = 0; i < sizeof(literals) / sizeof(literals[0]); i++)
		ok(finds_everywhere(literals[i], 1, 140, 0) &&
		       finds_everywhere(literals[i], 4090, 4140, 4080),
		   "\"%s\" is found at every place", literals[i]);
	return done_testing();
}
