/* How fast the rule set kernels classify rows that are already on the GPU. */
#include <stdio.h>

#include "rules/gpu/request.h"
#include "rules/gpu/plan.h"
#include "rules_samples.h"
#include "tap.h"

#define POOL_ROWS 20000
#define REPEATS 3
#define PART_BYTES 24

/* Like a log's template: two phrases with anything between them. */
static Automaton *
template_of(const uint8_t *phrases, const Arena *arena)
{
	Automaton *automaton =
		automaton_create(2 * PART_BYTES + 1, 2 * PART_BYTES, 2 * PART_BYTES + 2, arena);

	automaton->initial[0] = true;
	for (int i = 0; i < 2 * PART_BYTES; i++)
	{
		if (i % PART_BYTES == 0)
			automaton_add_edge(automaton, i, i, symbols_between(1, SYMBOLS - 1));
		automaton_add_edge(automaton, i, i + 1, symbols_between(phrases[i], phrases[i]));
	}
	automaton_finish(automaton, arena);
	return automaton;
}

static size_t
add_random(uint8_t *text, size_t length, const char *alphabet)
{
	for (size_t i = 0; i < length; i++)
		text[i] = (uint8_t) alphabet[random_below(strlen(alphabet))];
	return length;
}

static Span
row_of(const uint8_t *phrases, const Arena *arena)
{
	uint8_t *text = arena_allocate(arena, 256, 1);
	size_t length = 0;

	for (size_t part = 0; part < 2; part++)
	{
		length += add_random(text + length, 5 + random_below(80), "0123456789 .:-_abcdef");
		memcpy(text + length, phrases + part * PART_BYTES, PART_BYTES);
		length += PART_BYTES;
	}
	return (Span){text, length};
}

static bool
measure(uint32_t rules, size_t count)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = rule_set_create(rules, &arena);
	uint8_t(*phrases)[2 * PART_BYTES] = arena_allocate(&arena, rules, sizeof(*phrases));
	Span *rows = arena_allocate(&arena, count, sizeof(Span));
	double best_ms = 0;
	bool right = true;

	for (uint32_t rule = 0; rule < rules; rule++)
	{
		Arena scratch = malloc_arena_create();

		add_random(phrases[rule], sizeof(*phrases), "aacdeeefghiilmnnooprrssttu    ");
		rule_set_add(set, rule, template_of(phrases[rule], &scratch), true, NULL, &scratch);
		malloc_arena_destroy(&scratch);
	}
	rule_set_finish(set, rules, &arena);
	for (size_t row = 0; row < count; row++)
		rows[row] = row < POOL_ROWS ? row_of(phrases[random_below(rules)], &arena)
		                            : rows[random_below(POOL_ROWS)];

	for (int i = 0; right && i < REPEATS; i++)
	{
		JobInput input = {.columns = {{rows, count}}};
		Matches matches;

		rules_load(set, (RulesQuestion){.wants_list = true}, rows, count, &input, &arena);
		right = rules_unload(set, rows, count, gpu_run(&rules_family, &input, &arena), &matches,
		                     &arena) &&
		        matches.rows == count && matches.starts[count] == count;
		if (i == 0 || gpu_last_run.kernel_ms < best_ms)
			best_ms = gpu_last_run.kernel_ms;
	}
	if (right)
		printf("%6u rules, one matching each of %zu rows %8.1f GB/s\n", rules, count,
		       (double) total_length(rows, count) / best_ms / 1e6);
	else
		printf("%u rules gave wrong matches. %s\n", rules, gpu_last_run.error);
	malloc_arena_destroy(&arena);
	return right;
}

int
main(void)
{
	open_gpu();
	if (is_quick())
		return !measure(100, 2000);
	return !(measure(1000, 1000000) && measure(10000, 1000000));
}
