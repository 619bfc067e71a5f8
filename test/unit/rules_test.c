/* Rule sets on the CPU, against the plain matcher. */
#include "common/simd.h"
#include "regex/engine/engines.h"
#include "rules_samples.h"
#include "tap.h"

static bool
search_agrees(const RulesSample *sample, const Arena *arena)
{
	for (size_t first = 0; first < sample->row_count;)
	{
		Matches matches =
			rule_set_search(sample->set, sample->rows + first, sample->row_count - first, arena);

		if (matches.rows == 0 || !sample_agrees(sample, first, &matches))
			return false;
		first += matches.rows;
	}
	return true;
}

/* Each set is searched as it is made, and again with its machines and a census's keys. */
static void
test_generated(const char *name)
{
	int wrong = 0;
	int relearnt = 0;
	int unbuilt = 0;
	uint32_t tiers = 0;
	uint32_t traits = 0;
	uint32_t keyless = 0;

	for (int i = 0; i < 10; i++)
	{
		Arena arena = malloc_arena_create();
		RulesSample sample = random_rules(i == 0 ? 1 : 1 + random_below(40), 1 + random_below(120),
		                                  i == 1 ? 60 : 100000, 0, &arena);
		RuleSet *set = sample.set;

		wrong += !search_agrees(&sample, &arena);
		tiers |= set->index->tiers;
		unbuilt += set->built < set->indexed / 2;
		rule_set_build_machines(set, &arena);
		traits |= set->index->traits;
		keyless += set->index->keyless;
		set->waste = SIZE_MAX / 2;
		set->bytes_to_sample = 1000;
		wrong += !search_agrees(&sample, &arena);
		relearnt += set->patience > 1;
		malloc_arena_destroy(&arena);
	}
	ok(wrong == 0, "%s: generated rule sets agree with the plain matcher", name);
	ok(tiers == (1 << TIERS) - 1 && traits == (RULE_DFA | RULE_NFA | RULE_INEXACT) && keyless > 0 &&
	       relearnt > 4 && unbuilt > 0,
	   "%s: they reach every tier and machine, no machine, keyless rules and new keys", name);
}

static void
test_wildcards(const char *name)
{
	int wrong = 0;
	uint32_t tiers = 0;

	for (int i = 0; i < 12; i++)
	{
		Arena arena = malloc_arena_create();
		RulesSample sample =
			random_wildcards(1 + random_below(i < 2 ? 4 : 150), 1, 40, i % 2, 0, &arena);

		wrong += !search_agrees(&sample, &arena);
		tiers |= sample.set->literals != NULL ? sample.set->literals->tiers : 0;
		malloc_arena_destroy(&arena);
	}
	ok(wrong == 0 && tiers == (2 << WIDE_TIER) - 1,
	   "%s: wildcards agree with the textbook's LIKE, in every tier of the table and without it",
	   name);
}

static Span
span_of(const char *text)
{
	return (Span){(const uint8_t *) text, strlen(text)};
}

/* Nothing but the text can tell which half of the rule is the rare one. */
static void
test_learning(const char *row)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = rule_set_create(1, &arena);
	Span rows[4000];

	rule_set_add(set, 0, automaton_of_literal("first half, second half", &arena), true, NULL,
	             &arena);
	rule_set_finish(set, 0, &arena);
	for (size_t i = 0; i < 4000; i++)
		rows[i] = span_of(row);
	for (int round = 0; round < 20; round++)
		rule_set_search(set, rows, 4000, &arena);
	set->waste = 0;
	rule_set_search(set, rows, 4000, &arena);
	ok(set->waste < 4000 * HITS_PER_CANDIDATE / 2, "a rule learns to look for what \"%s\" lacks",
	   row);
	malloc_arena_destroy(&arena);
}

static void
test_many_matches(void)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = rule_set_create(2000, &arena);
	const Automaton *automaton = automaton_of_literal("x", &arena);
	Span rows[400];

	for (uint32_t rule = 0; rule < set->count; rule++)
		rule_set_add(set, rule, rule % 2 ? automaton : NULL, true, NULL, &arena);
	rule_set_finish(set, 0, &arena);
	for (size_t i = 0; i < 400; i++)
		rows[i] = span_of("x");

	Matches matches = rule_set_search(set, rows, 400, &arena);
	bool right = matches.starts[matches.rows] == matches.rows * set->count;

	for (uint32_t i = 0; right && i < matches.starts[matches.rows]; i++)
		right = matches.rules[i] == (i % set->count | (i % 2 ? 0 : ITEM_UNSURE));
	ok(right && matches.rows > 0 && matches.rows < 400, "a search stops early on too many matches");
	malloc_arena_destroy(&arena);
}

/* 'ab.*ab.*ab...' would otherwise need a state for each way to be part of the way into each 'ab'.
 */
static void
test_havens(void)
{
	Arena arena = malloc_arena_create();
	Automaton *automaton = automaton_create(61, 60, 90, &arena);

	automaton->initial[0] = true;
	for (int state = 0; state < 60; state++)
	{
		if (state % 3 == 0)
			automaton_add_edge(automaton, state, state, symbols_between(1, SYMBOLS - 1));
		automaton_add_edge(automaton, state, state + 1,
		                   symbols_between('a' + state % 7, 'a' + state % 7));
	}
	automaton_finish(automaton, &arena);

	const Dfa *dfa = dfa_build(automaton, 1000, false, &arena, &arena);

	ok(dfa != NULL && dfa->machine.states == 62, "literals joined by .* take a state a letter");
	malloc_arena_destroy(&arena);
}

int
main(void)
{
	test_generated("best code");
	test_wildcards("best code");
	test_learning("the first half, second hal");
	test_learning("irst half, second half at last");
	test_many_matches();
	test_havens();
	use_avx2 = false;
	test_generated("portable code");
	test_wildcards("portable code");
	return done_testing();
}
