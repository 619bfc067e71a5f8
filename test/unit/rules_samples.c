#include <stdio.h>

#include "regex_samples.h"
#include "rules_samples.h"
#include "tap.h"

/* 'a.{gap}b' needs an NFA. */
static Automaton *
automaton_with_gap(int gap, const Arena *arena)
{
	SymbolSet *sequence = arena_allocate(arena, gap + 3, sizeof(SymbolSet));

	for (int i = 0; i < gap + 3; i++)
		sequence[i] = i < 2 ? symbols_between('a', 'a') : symbols_between(1, SYMBOLS - 1);
	sequence[gap + 1] = symbols_between('b', 'b');
	return automaton_of_sequence(sequence, gap + 3, arena);
}

RulesSample
random_rules(uint32_t rules, size_t rows, size_t long_share, uint64_t id, const Arena *arena)
{
	static const int lengths[] = {1, 2, 3, 5, 8, 12, 20, 40, 100};
	const Automaton **automata = arena_allocate(arena, rules, sizeof(Automaton *));
	bool *blind = arena_allocate(arena, rules, sizeof(bool));
	RulesSample sample = {rule_set_create(rules, arena), arena_allocate(arena, rows, sizeof(Span)),
	                      rows, arena_allocate(arena, rows, rules)};

	for (uint32_t rule = 0; rule < rules; rule++)
	{
		uint32_t kind = random_below(30);

		automata[rule] = rule % 16 == 3 ? automaton_with_gap(30 << random_below(5), arena)
		                                : random_automaton(lengths[random_below(9)], arena);
		blind[rule] = kind == 1;
		if (kind > 0)
			rule_set_add(sample.set, rule, blind[rule] ? NULL : automata[rule], true, NULL, arena);
	}
	rule_set_finish(sample.set, id, arena);
	for (size_t row = 0; row < rows; row++)
	{
		sample.rows[row] =
			random_row(automata[random_below(rules)], random_below(long_share) ? 40 : 70000, arena);
		for (uint32_t rule = 0; rule < rules; rule++)
			sample.expected[row * rules + rule] =
				sample.set->rules[rule].present &&
				(blind[rule] || plainly_matches(automata[rule], sample.rows[row], arena));
	}
	return sample;
}

bool
sample_agrees(const RulesSample *sample, size_t first, const Matches *matches)
{
	const RuleSet *set = sample->set;

	for (size_t row = 0; row < matches->rows; row++)
	{
		uint32_t next = matches->starts[row];

		for (uint32_t rule = 0; rule < set->count; rule++)
		{
			uint32_t unsure = set->rules[rule].exact ? 0 : ITEM_UNSURE;
			bool found = next < matches->starts[row + 1] && matches->rules[next] == (rule | unsure);
			bool expected = sample->expected[(first + row) * set->count + rule];

			if (expected ? !found : found && !unsure)
				return false;
			next += found;
		}
		if (next != matches->starts[row + 1])
			return false;
	}
	return true;
}

Automaton *
automaton_of_literal(const char *literal, const Arena *arena)
{
	int length = (int) strlen(literal);
	SymbolSet *sequence = arena_allocate(arena, length, sizeof(SymbolSet));

	for (int i = 0; i < length; i++)
		sequence[i] = symbols_between(literal[i], literal[i]);
	return automaton_of_sequence(sequence, length, arena);
}

RuleSet *
numbered_rules(uint32_t rules, uint64_t id, const Arena *arena)
{
	RuleSet *set = rule_set_create(rules, arena);

	for (uint32_t rule = 0; rule < rules; rule++)
	{
		Arena scratch = malloc_arena_create();
		char literal[32];

		(void) snprintf(literal, sizeof(literal), "rule%u.", rule);
		rule_set_add(set, rule, automaton_of_literal(literal, &scratch), true, NULL, &scratch);
		malloc_arena_destroy(&scratch);
	}
	rule_set_finish(set, id, arena);
	rule_set_build_machines(set, arena);
	return set;
}
