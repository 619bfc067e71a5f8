/* The rule set kernels against the plain matcher, and against rows made to match. */
#include <stdio.h>

#include "rules/gpu/request.h"
#include "rules/gpu/plan.h"
#include "rules/gpu/launch.h"
#include "rules_samples.h"
#include "tap.h"

static Unloading
search(RuleSet *set, const Span *rows, size_t count, Matches *matches, const Arena *arena)
{
	JobInput input = rules_load(set, rows, count, arena);

	return rules_unload(set, rows, count, gpu_run(&rules_family, &input, arena), matches, arena);
}

static void
test_generated(void)
{
	int wrong = 0;
	int overflows = 0;
	uint32_t traits = 0;

	for (int i = 0; i < (is_quick() ? 4 : 12); i++)
	{
		Arena arena = malloc_arena_create();
		RulesSample sample = random_rules(i == 0 ? 1 : 10 + random_below(60), 1 + random_below(100),
		                                  i == 1 ? 50 : 100000, i % 2 * (1000 + i), &arena);
		Matches matches = {0};

		for (size_t first = 0; wrong == 0 && first < sample.row_count; first += matches.rows)
			wrong += search(sample.set, sample.rows + first, sample.row_count - first, &matches,
			                &arena) != UNLOADED ||
			         matches.rows == 0 || !sample_agrees(&sample, first, &matches);
		overflows += sample.set->gpu_overflows;
		traits |= sample.set->index->traits;
		malloc_arena_destroy(&arena);
	}
	ok(wrong == 0, "generated rule sets agree with the plain matcher");
	ok(is_quick() || (traits == (RULE_DFA | RULE_NFA) && overflows > 0),
	   "they reach both machines, and a full output");
}

/* Row r names `each` rules, from rule r on. */
static bool
finds_numbers(RuleSet *set, size_t count, uint32_t each, const Arena *arena)
{
	Span *rows = arena_allocate(arena, count, sizeof(Span));
	Matches matches;

	for (size_t row = 0; row < count; row++)
	{
		char *text = arena_allocate(arena, each, 16);

		rows[row] = (Span){(uint8_t *) text, 0};
		for (uint32_t i = each; i-- > 0;)
			rows[row].length += sprintf(text + rows[row].length, "rule%zu.", row + i);
	}

	bool right = search(set, rows, count, &matches, arena) == UNLOADED && matches.rows == count &&
	             matches.starts[count] == count * each;

	for (size_t i = 0; right && i < count * each; i++)
		right = matches.rules[i] == i / each + i % each;
	return right;
}

static void
test_store(void)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = numbered_rules(300, 1, &arena);
	Span row = {(const uint8_t *) "rule7.", 6};
	Matches matches;

	ok(finds_numbers(set, 200, 2, &arena) && gpu_last_run.copied_bytes > set->machine_bytes,
	   "the first batch brings the machines");
	ok(finds_numbers(set, 200, 2, &arena) && gpu_last_run.copied_bytes < set->machine_bytes,
	   "the next finds them there");
	set->gpu_overflows = 4;
	ok(finds_numbers(set, 100, 50, &arena), "too many candidates for one slice are split up");
	if (!is_quick())
	{
		for (int other = 2; other < 70; other++)
			search(numbered_rules(1, other, &arena), &row, 1, &matches, &arena);
		ok(search(set, &row, 1, &matches, &arena) == UNLOAD_AGAIN, "other sets push them out");
		ok(finds_numbers(set, 10, 1, &arena), "and they are then sent again");
	}
	malloc_arena_destroy(&arena);
}

static void
test_malformed(void)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = numbered_rules(3, 0, &arena);
	Span row = {(const uint8_t *) "rule1.", 6};
	JobInput input = rules_load(set, &row, 1, &arena);
	RuleIndex *index = (RuleIndex *) input.program.data;

	index_view(index, index).entries[0].rule = 3;
	ok(gpu_run(&rules_family, &input, &arena).data == NULL, "an entry for no rule is refused");

	input = rules_load(set, &row, 1, &arena);
	((Dfa *) set->rules[2].machine)->next[0] = UINT16_MAX;
	ok(gpu_run(&rules_family, &input, &arena).data == NULL, "a move to no state is refused");

	struct
	{
		RulesReport report;
		Pair pair;
	} output = {{1}, {0, 3}};
	Matches matches;

	ok(rules_unload(set, &row, 1, (Span){(uint8_t *) &output, sizeof(output)}, &matches, &arena) ==
	       UNLOAD_MALFORMED,
	   "a match of no rule is refused");
	malloc_arena_destroy(&arena);
}

/* The store knows a set by its id alone, so a request can describe machines that it does not hold.
 */
static void
test_misdescribed(void)
{
	Arena arena = malloc_arena_create();
	RuleSet *set = numbered_rules(3, 999, &arena);
	Span row = {(const uint8_t *) "RULE2.", 6};
	Matches matches;

	search(set, &row, 1, &matches, &arena);
	index_view(set->index, set->index).traits[2] = RULE_NFA;
	set->index->traits |= RULE_NFA;
	ok(search(set, &row, 1, &matches, &arena) == UNLOADED && matches.starts[1] == 0,
	   "a stored DFA is not run as an NFA");
	malloc_arena_destroy(&arena);
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	ok(rules_self_check(&arena), "the self-check passes");
	malloc_arena_destroy(&arena);
	test_generated();
	test_store();
	test_malformed();
	test_misdescribed();
	return done_testing();
}
