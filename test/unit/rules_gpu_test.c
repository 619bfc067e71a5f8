/* The rule set kernels against the plain matcher, and against rows made to match. */
#include <stdio.h>

#include "device/cache.h"
#include "gpu_resident.h"
#include "rules/gpu/plan.h"
#include "rules/gpu/request.h"
#include "rules_samples.h"
#include "tap.h"

#define IF_ENOUGH 7
#define IF_TOO_FEW 8

static const RulesQuestion lists = {.wants_list = true};

/* With no room given, the sender's own. */
static Span
ask(RuleSet *set, RulesQuestion question, ColumnInput column, size_t room, const Arena *arena)
{
	JobInput input = {{0}, {column}, sink_output_size(room), sink_of_all_rows()};

	rules_load(set, question, column.values, column.rows, &input, arena);
	return gpu_run(&rules_family, &input, arena);
}

static uint32_t
skipped_in(Span bytes)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	uint32_t count = 0;

	for (uint32_t i = 0; output != NULL && i < output->listed; i++)
		count += answers_of(output)[i].number == NUMBER_SKIPPED;
	return count;
}

/* Only a row that is too long for a thread may be skipped. */
static bool
skips_rightly(const Span *rows, Span bytes)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	bool right = output != NULL;

	for (uint32_t i = 0; right && i < output->listed; i++)
		right = answers_of(output)[i].number != NUMBER_SKIPPED ||
		        rows[answers_of(output)[i].row].length > LONG_ROW_BYTES;
	return right;
}

static bool
lists_agree(const RulesSample *sample, bool is_resident, const Arena *arena)
{
	Matches matches = {0};

	for (size_t first = 0; first < sample->row_count; first += matches.rows)
	{
		const Span *rows = sample->rows + first;
		size_t count = sample->row_count - first;
		Span output = is_resident ? ask(sample->set, lists, resident_column(rows, count, arena),
		                                sample->set->count + 100, arena)
		                          : ask(sample->set, lists, (ColumnInput){rows, count}, 0, arena);

		if (!skips_rightly(rows, output) || gpu_last_run.steps != 1 ||
		    !rules_unload(sample->set, rows, count, output, &matches, arena) || matches.rows == 0 ||
		    !sample_agrees(sample, first, &matches))
			return false;
	}
	return true;
}

/* Counts the rows of each outcome in `seen`: too few, enough, and unsure. */
static bool
numbers_agree(const RulesSample *sample, uint32_t needed, int *seen, const Arena *arena)
{
	const RuleSet *set = sample->set;
	RulesQuestion question = {.needed = needed, .if_enough = IF_ENOUGH, .if_too_few = IF_TOO_FEW};
	Span bytes = ask(sample->set, question, resident_column(sample->rows, sample->row_count, arena),
	                 sample->row_count, arena);
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	bool right = skips_rightly(sample->rows, bytes) && output->listed == sample->row_count;

	for (size_t row = 0; right && row < sample->row_count; row++)
	{
		int32_t number = answers_of(output)[row].number;
		uint32_t possible = 0;
		uint32_t sure = 0;

		for (uint32_t rule = 0; rule < set->count; rule++)
		{
			possible += sample->expected[row * set->count + rule];
			sure += sample->expected[row * set->count + rule] && set->rules[rule].exact;
		}

		int outcome = possible < needed ? 0 : sure >= needed ? 1 : 2;

		right = number == NUMBER_SKIPPED ||
		        number == (int32_t[]){IF_TOO_FEW, IF_ENOUGH, NUMBER_UNSURE}[outcome];
		seen[outcome]++;
	}
	return right;
}

static void
test_generated(void)
{
	int wrong[3] = {0};
	int seen[3] = {0};
	int overflows = 0;
	uint32_t traits = 0;

	for (int i = 0; i < (is_quick() ? 4 : 12); i++)
	{
		Arena arena = malloc_arena_create();
		RulesSample sample = random_rules(i == 0 ? 1 : 10 + random_below(60), 1 + random_below(100),
		                                  i == 1 ? 50 : 100000, i % 2 * (1000 + i), &arena);

		wrong[0] += !lists_agree(&sample, false, &arena);
		overflows += sample.set->gpu_overflows;
		wrong[1] += !lists_agree(&sample, true, &arena);
		wrong[2] += !numbers_agree(&sample, 1 + i / 2, seen, &arena);
		traits |= sample.set->index->traits;
		malloc_arena_destroy(&arena);
	}
	ok(wrong[0] == 0, "generated rule sets agree with the plain matcher, in one step");
	ok(wrong[1] == 0, "so they do over resident parts");
	ok(wrong[2] == 0, "and so do their numbers");
	ok(is_quick() || (traits == (RULE_DFA | RULE_NFA | RULE_INEXACT) && overflows > 0 &&
	                  seen[0] > 0 && seen[1] > 0 && seen[2] > 0),
	   "they reach both machines, a full output and every number");
}

/* Every other set has a table of literals, and every third a sparse matrix. */
static void
test_wildcards(void)
{
	int wrong = 0;
	int seen[3] = {0};

	for (int i = 0; i < (is_quick() ? 2 : 6); i++)
	{
		Arena arena = malloc_arena_create();
		RulesSample sample = random_wildcards(60, i % 3 == 1 ? 80 : 1, 40, i % 2, 2000 + i, &arena);

		wrong += !lists_agree(&sample, i > 2, &arena);
		wrong += !numbers_agree(&sample, 12, seen, &arena);
		malloc_arena_destroy(&arena);
	}
	ok(wrong == 0 && seen[0] + seen[1] > 0, "wildcards agree with the textbook's LIKE");
}

/* Row r names `each` rules, from rule r on. */
static const Span *
numbered_rows(size_t count, uint32_t each, const Arena *arena)
{
	Span *rows = arena_allocate(arena, count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
	{
		char *text = arena_allocate(arena, each, 16);

		rows[row] = (Span){(uint8_t *) text, 0};
		for (uint32_t i = each; i-- > 0;)
			rows[row].length += sprintf(text + rows[row].length, "rule%zu.", row + i);
	}
	return rows;
}

static bool
has_numbers(Span bytes, size_t count, uint32_t each)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	bool right = output != NULL && output->rows_done == count && output->listed == count * each;

	for (uint32_t i = 0; right && i < count * each; i++)
		right = answers_of(output)[i].row == i / each &&
		        answers_of(output)[i].number == (int32_t) (i / each + i % each);
	return right;
}

static void
test_cache(const Arena *arena)
{
	RuleSet *set = numbered_rules(300, 1, arena);
	ColumnInput column = {numbered_rows(200, 2, arena), 200};
	ColumnInput missing = {.parts = &(CachedPart){{5}, 1}, .part_count = 1};

	ok(has_numbers(ask(set, lists, column, 0, arena), 200, 2) &&
	       gpu_last_run.copied_bytes > set->machine_bytes,
	   "the first batch brings the machines");
	ok(has_numbers(ask(set, lists, column, 0, arena), 200, 2) &&
	       gpu_last_run.copied_bytes < set->machine_bytes,
	   "the next finds them there");
	cache_empty_and_limit(UINT64_MAX);
	ok(has_numbers(ask(set, lists, column, 0, arena), 200, 2), "once lost, they are sent again");
	cache_empty_and_limit(UINT64_MAX);
	ok(ask(set, lists, missing, 1000, arena).length == 0 &&
	       has_numbers(ask(set, lists, column, 0, arena), 200, 2),
	   "a job that never ran leaves no unchecked machines");
}

/* A great expected load makes slices of a few rows, and steps of a few slices. */
static void
test_slices(const Arena *arena)
{
	RuleSet *set = numbered_rules(300, 2, arena);
	ColumnInput column = resident_column(numbered_rows(200, 5, arena), 200, arena);

	set->gpu_load = 1 << 20;
	ok(has_numbers(ask(set, lists, column, 1000, arena), 200, 5) && gpu_last_run.steps > 3,
	   "a heavy pass takes several steps");

	int steps = gpu_last_run.steps;

	ok(has_numbers(ask(set, lists, column, 204, arena), 40, 5) && gpu_last_run.steps < steps,
	   "it ends early, with a whole row, once the output is full");
	ok(has_numbers(ask(set, lists, column, 240, arena), 48, 5), "or exactly full");
}

/* How many of so many equal rows are skipped, if all must match every rule. */
static uint32_t
skipped_of(RuleSet *set, Span row, size_t count, const Arena *arena)
{
	RulesQuestion all = {.needed = set->count, .if_enough = IF_ENOUGH, .if_too_few = IF_TOO_FEW};
	Span *rows = arena_allocate(arena, count, sizeof(Span));
	int32_t expected = row.data[0] == 'n' ? IF_ENOUGH : IF_TOO_FEW;

	for (size_t i = 0; i < count; i++)
		rows[i] = row;

	Span bytes = ask(set, all, (ColumnInput){rows, count}, count, arena);
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	uint32_t right = 0;

	for (uint32_t i = 0; i < output->listed; i++)
		right += answers_of(output)[i].number == expected;
	rules_review(set, output);
	return right + skipped_in(bytes) == count ? skipped_in(bytes) : UINT32_MAX;
}

/* Every row is a candidate for all of many rules, whose machines settle it at once. */
static void
test_overload(const Arena *arena)
{
	Automaton *automaton = automaton_of_literal("needle", arena);
	RuleSet *set = rule_set_create(1100, arena);
	Span row = {memcpy(memset(arena_allocate(arena, 60000, 1), '.', 60000), "needle", 6), 60000};

	for (uint32_t rule = 0; rule < set->count; rule++)
		rule_set_add(set, rule, automaton, true, NULL, arena);
	rule_set_finish(set, 3, arena);
	ok(skipped_of(set, row, 40, arena) - 1 < 40, "rows past a step's work are skipped");
	ok(skipped_of(set, row, 40, arena) == 0 && gpu_last_run.steps > 1, "the next job expects them");

	set->gpu_load = 0;
	ok(skipped_of(set, (Span){(const uint8_t *) "NEEDLE", 6}, 3900, arena) - 1 < 3900,
	   "rows past the room for candidates are skipped");
	ok(set->waste > 0 && set->gpu_load > set->count, "those candidates are reported");
}

static void
test_learning(const Arena *arena)
{
	RuleSet *set = numbered_rules(20, 7, arena);
	const Span *rows = numbered_rows(10, 1, arena);
	JobInput input = {{0}, {resident_column(rows, 10, arena)}, sink_output_size(10)};

	rules_review(set, &(SinkOutput){.note = (RulesNote){.of = {100000}}.word});
	rules_load(set, lists, rows, 2, &input, arena);
	ok(set->census != NULL && set->waste == 0 &&
	       has_numbers(gpu_run(&rules_family, &input, arena), 10, 1),
	   "after a wasteful pass, a resident column's small sample is enough for new keys");
}

static void
test_non_ascii(const Arena *arena)
{
	RuleSet *set = numbered_rules(3, 4, arena);
	Span rows[] = {{(const uint8_t *) "rule1.", 6}, {(const uint8_t *) "\u0436 rule1.", 9}};
	ColumnInput column = resident_column(rows, 2, arena);
	RulesQuestion any = {true, .needed = 1, .if_enough = 1};
	const Answer *answers = answers_of((const SinkOutput *) ask(set, any, column, 2, arena).data);

	ok(answers[0].number == 1 && answers[1].number == NUMBER_SKIPPED,
	   "rules for ASCII leave other rows to the CPU");
	ok(skipped_in(ask(set, (RulesQuestion){true, true}, column, 2, arena)) == 1,
	   "and their lists too");
	ok(skipped_in(ask(set, lists, column, 2, arena)) == 0, "other rules read them as they are");
	index_view(set->index, set->index).traits[1] |= RULE_READS_ASCII;
	ok(skipped_in(ask(set, lists, column, 2, arena)) == 1, "unless they need recoding");
}

static void
test_malformed(const Arena *arena)
{
	RuleSet *set = numbered_rules(3, 5, arena);
	ColumnInput column = {&(Span){(const uint8_t *) "RULE2.", 6}, 1};
	IndexView view = index_view(set->index, set->index);
	uint32_t rule = view.entries[0].rule;
	Matches matches;

	view.entries[0].rule = 3;
	ok(ask(set, lists, column, 0, arena).data == NULL, "an entry for no rule is refused");
	view.entries[0].rule = rule;

	/* The cache knows machines by a name alone, so a request can describe others. */
	ask(set, lists, column, 0, arena);
	view.traits[2] = RULE_NFA;
	set->index->traits |= RULE_NFA;
	ok(has_numbers(ask(set, lists, column, 0, arena), 1, 0), "a cached DFA is not run as an NFA");

	set = numbered_rules(3, 6, arena);
	((Dfa *) set->rules[2].machine)->next[0] = UINT16_MAX;
	ok(ask(set, lists, column, 0, arena).data == NULL, "a move to no state is refused");

	RuleSet *literals = random_wildcards(9, 1, 5, true, 0, arena).set;

	literal_view(literals->literals).entries[0].rule = literals->count;
	ok(ask(literals, lists, column, 0, arena).data == NULL, "a literal of no rule is refused");
	literals = random_wildcards(9, 1, 5, false, 0, arena).set;
	*(Piece *) first_piece(literals->rules[0].machine) = (Piece){1000, PIECE_HERE};
	ok(ask(literals, lists, column, 0, arena).data == NULL,
	   "and so is a piece that runs past its end");

	JobInput input = {.columns = {column}};

	rules_load(set, lists, column.values, 1, &input, arena);
	gpu_run(NULL, &input, arena);
	ok(gpu_run(&rules_family, &input, arena).data == NULL, "also if another job has cached it");

	struct
	{
		SinkOutput head;
		Answer answer;
	} output = {{1, 1}, {0, 3}};

	ok(!rules_unload(set, column.values, 1, (Span){(uint8_t *) &output, sizeof(output)}, &matches,
	                 arena),
	   "a match of no rule is refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	ok(rules_self_check(&arena), "the self-check passes");
	test_generated();
	test_wildcards();
	test_cache(&arena);
	test_slices(&arena);
	if (!is_quick())
		test_overload(&arena);
	test_learning(&arena);
	test_non_ascii(&arena);
	test_malformed(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
