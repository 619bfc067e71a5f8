#include "rules/gpu/request.h"
#include "rules/gpu/launch.h"

/* The room for matches starts at this, and doubles whenever it runs out. */
#define FIRST_PAIRS_PER_ROW 4
#define MAX_PAIRS ((size_t) 1 << 20)

static size_t
room_for(const RuleSet *set, size_t rows)
{
	return smaller(rows * FIRST_PAIRS_PER_ROW << set->gpu_overflows, MAX_PAIRS) + set->count + 1;
}

static const Span *
list_machines(const RuleSet *set, const Arena *scratch)
{
	Span *machines = arena_allocate(scratch, set->count, sizeof(Span));

	for (uint32_t i = 0; i < set->count; i++)
	{
		const Machine *machine = set->rules[i].machine;

		machines[i] = machine != NULL ? (Span){(const uint8_t *) machine, machine->size}
		                              : (Span){(const uint8_t *) "", 0};
	}
	return machines;
}

JobInput
rules_load(RuleSet *set, const Span *rows, size_t count, const Arena *scratch)
{
	rule_set_learn(set, rows, count, scratch);

	/* A copy, since another user of the set may replace the index before this input is packed. */
	size_t size = index_size(set->index);
	JobInput input = {{arena_copy(scratch, set->index, size, 1), size},
	                  {{rows, count}},
	                  sizeof(RulesReport) + room_for(set, count) * sizeof(Pair)};

	if (!set->is_on_gpu)
	{
		input.columns[1].values = list_machines(set, scratch);
		input.columns[1].rows = set->count;
	}
	set->is_on_gpu = set->index->set_id != 0;
	return input;
}

static uint64_t
rank_of(Pair pair)
{
	return (uint64_t) pair.row << 32 | pair.rule;
}

Unloading
rules_unload(RuleSet *set, const Span *rows, size_t count, Span output, Matches *matches,
             const Arena *scratch)
{
	const RulesReport *report = (const RulesReport *) output.data;

	if (output.length < sizeof(RulesReport) || report->rows > count)
		return UNLOAD_MALFORMED;
	if (report->lacks_machines)
	{
		set->is_on_gpu = false;
		return UNLOAD_AGAIN;
	}

	const Pair *found = (const Pair *) (report + 1);
	size_t found_count = (output.length - sizeof(RulesReport)) / sizeof(Pair);
	Pair *pairs = arena_allocate(scratch, found_count, sizeof(Pair));
	size_t kept = 0;

	for (size_t i = 0; i < found_count; i++)
	{
		Pair *pair = &pairs[kept];

		*pair = found[i];
		if (pair->row >= report->rows || pair->rule >= set->count ||
		    !set->rules[pair->rule].present || (i > 0 && rank_of(found[i - 1]) >= rank_of(*pair)))
			return UNLOAD_MALFORMED;

		const Rule *rule = &set->rules[pair->rule];
		Span row = rows[pair->row];

		kept += (rule_reads_row(rule, row) && row.length <= longest_for_thread(rule->machine)) ||
		        rule_may_match(rule, row, scratch);
	}
	if (report->rows < count && room_for(set, count) < MAX_PAIRS)
		set->gpu_overflows++;
	else if (report->candidates > kept)
		set->waste += (report->candidates - kept) * HITS_PER_CANDIDATE;
	*matches = matches_of(set, pairs, kept, report->rows, scratch);
	arena_release(scratch, pairs);
	return UNLOADED;
}
