/* Compiles a rule set, and keeps its index suited to the text. */
#include "rules/engine/rule_set.h"
#include "regex/engine/matcher.h"

/* A set that has outgrown this allowance gives further rules only machines of their own size. */
#define SPARE_MACHINE_BYTES ((size_t) 32 * 1024 * 1024)
#define MACHINE_BYTES_PER_RULE 8192

/* For all the rules' memory of non-ASCII characters. */
#define MAX_RECODER_BYTES ((size_t) 64 * 1024 * 1024)

/* So few anchored rules read less of a row than a search for their keys would. */
#define FEW_RULES 4

#define SAMPLE_BYTES ((size_t) 256 * 1024)

/* In hits of the filter, what it costs to take a sample and to choose each rule's keys again. */
#define SAMPLE_COST 100000
#define CHOICE_COST 300

/* Where new keys do not help, looking for them takes at most one part in this many. */
#define MAX_PATIENCE 64

RuleSet *
rule_set_create(uint32_t count, const Arena *keep)
{
	RuleSet *set = arena_allocate(keep, 1, sizeof(RuleSet));

	*set = (RuleSet){*keep, count, arena_zeroed(keep, count, sizeof(Rule)), .patience = 1};
	set->recoder_allowance = MAX_RECODER_BYTES;
	set->last_row = arena_zeroed(keep, count, sizeof(uint64_t));
	return set;
}

void
rule_set_add(RuleSet *set, uint32_t number, const Automaton *automaton, bool exact,
             Recoder *recoder, const Arena *scratch)
{
	Rule *rule = &set->rules[number];

	rule->present = true;
	if (automaton == NULL)
		return;

	bool frugal =
		set->machine_bytes > SPARE_MACHINE_BYTES + (size_t) number * MACHINE_BYTES_PER_RULE;
	int own_size = (int) smaller(2 * (size_t) automaton->states, LARGE_DFA_STATES);

	rule->machine = machine_build(automaton, frugal ? own_size : SMALL_DFA_STATES,
	                              frugal ? own_size : LARGE_DFA_STATES, &set->keep, scratch);
	if (set->count > FEW_RULES || rule->machine == NULL || !automaton_is_anchored(automaton))
		rule->keys = key_graph_of(automaton, &set->keep, scratch);
	if (rule->machine == NULL)
		return;
	rule->exact = exact;
	rule->recoder = machine_needs_recoder(rule->machine, automaton) ? recoder : NULL;
	if (rule->recoder != NULL)
		rule->recoder->allowance = &set->recoder_allowance;
	set->machine_bytes += rule->machine->size;
}

static uint8_t
traits_of(const Rule *rule)
{
	if (rule->machine == NULL)
		return RULE_INEXACT;
	return (rule->machine->kind == MACHINE_DFA ? RULE_DFA : RULE_NFA) |
	       (rule->recoder != NULL ? RULE_READS_ASCII : 0) | (rule->exact ? 0 : RULE_INEXACT);
}

typedef struct Choice
{
	Key *keys;
	int count; /* -1 if the rule is keyless */
} Choice;

static uint32_t
hash_of_key(Key key)
{
	return hash_of((uint32_t) (key.value >> 32), key_tier(key));
}

static void
fill_index(RuleIndex *index, const RuleSet *set, const Choice *choices)
{
	IndexView view = index_view(index, index);
	uint32_t shift = 32 - index->bucket_bits;
	uint32_t keyless = 0;

	for (uint32_t rule = 0; rule < set->count; rule++)
	{
		index->traits |= view.traits[rule] = traits_of(&set->rules[rule]);
		if (choices[rule].count < 0)
			view.keyless[keyless++] = rule;
		for (int k = 0; k < choices[rule].count; k++)
			view.buckets[hash_of_key(choices[rule].keys[k]) >> shift]++;
	}
	for (size_t bucket = 1; bucket <= (size_t) 1 << index->bucket_bits; bucket++)
		view.buckets[bucket] += view.buckets[bucket - 1];

	for (uint32_t rule = set->count; rule-- > 0;)
		for (int k = 0; k < choices[rule].count; k++)
		{
			Key key = choices[rule].keys[k];
			uint32_t hash = hash_of_key(key);

			view.entries[--view.buckets[hash >> shift]] = (IndexEntry){key, rule, key_tier(key)};
			index->filter[filter_word(hash)] |=
				1u << (hash >> FIRST_BIT_SHIFT & 31) | 1u << (hash >> SECOND_BIT_SHIFT & 31);
			index->tiers |= 1u << key_tier(key);
		}
}

/* The set is not touched until nothing can fail, so that it survives a cancel. */
static void
build_index(RuleSet *set, const Arena *scratch)
{
	Choice *choices = arena_zeroed(scratch, set->count, sizeof(Choice));
	RuleIndex *shape = arena_zeroed(scratch, 1, sizeof(RuleIndex));

	for (uint32_t rule = 0; rule < set->count; rule++)
	{
		Choice *choice = &choices[rule];

		scratch->check_cancel();
		if (set->rules[rule].keys != NULL)
			choice->count = keys_choose(set->rules[rule].keys, set->census, &choice->keys, scratch);
		else if (set->rules[rule].present)
			choice->count = -1;
		shape->entries += choice->count > 0 ? choice->count : 0;
		shape->keyless += choice->count < 0;
	}
	shape->rules = set->count;
	shape->bucket_bits = 33 - __builtin_clz(shape->entries | 1);

	RuleIndex *index = arena_zeroed(&set->keep, 1, index_size(shape));

	*index = *shape;
	fill_index(index, set, choices);
	if (set->index != NULL)
		arena_release(&set->keep, set->index);
	set->index = index;
}

void
rule_set_finish(RuleSet *set, uint64_t id, const Arena *scratch)
{
	set->id = id;
	build_index(set, scratch);
}

/* New keys are sought once the old ones have wasted what that costs, and then ever less often. */
void
rule_set_learn(RuleSet *set, const Span *rows, size_t count, bool is_all, const Arena *scratch)
{
	if (count == 0 ||
	    set->waste < set->patience * (SAMPLE_COST + (size_t) set->count * CHOICE_COST))
		return;
	if (set->census == NULL)
		set->census = census_create(&set->keep);
	if (set->bytes_to_sample == 0)
		set->bytes_to_sample = SAMPLE_BYTES;

	/* A large batch is sampled from end to end. */
	size_t stride = total_length(rows, count) / SAMPLE_BYTES + 1;

	for (size_t row = 0; row < count && set->bytes_to_sample > 0; row += stride)
	{
		census_add(set->census, rows[row]);
		set->bytes_to_sample -= smaller(rows[row].length + 1, set->bytes_to_sample);
	}
	if (set->bytes_to_sample > 0 && stride == 1 && !is_all)
		return;
	set->bytes_to_sample = 0;
	build_index(set, scratch);
	set->waste = 0;
	set->patience = smaller(2 * set->patience, MAX_PATIENCE);
}
