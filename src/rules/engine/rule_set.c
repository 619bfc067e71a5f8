/* Compiles a rule set, and keeps its index suited to the text. */
#include "common/dynarray.h"
#include "rules/engine/candidates.h"

/* For all the rules' memory of non-ASCII characters. */
#define MAX_RECODER_BYTES ((size_t) 64 * 1024 * 1024)

/* So few anchored rules read less of a row than a search for their keys would. */
#define FEW_RULES 4

/*
 * Up to here, keys that a census has chosen find rules sooner than a LiteralTable does. Templates,
 * which have gaps inside, gain the most, since whole pieces of them can be common in the text.
 */
#define FEW_LITERALS 2048
#define FEW_TEMPLATES 100000

/* The keys of more words would fill the filter. */
#define MAX_KEYED_WORDS 20000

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
	set->few_literals = FEW_LITERALS;
	set->last_row = arena_zeroed(keep, count, sizeof(uint64_t));
	return set;
}

static const Automaton *
copy_automaton(const Automaton *automaton, const Arena *keep)
{
	Automaton *copy = arena_copy(keep, automaton, 1, sizeof(Automaton));

	copy->initial = arena_copy(keep, copy->initial, copy->states, sizeof(bool));
	copy->edges = arena_copy(keep, copy->edges, copy->edge_count, sizeof(Edge));
	copy->first_edge = arena_copy(keep, copy->first_edge, copy->states + 1, sizeof(int));
	return copy;
}

void
rule_set_add(RuleSet *set, uint32_t number, const Automaton *automaton, bool exact,
             Recoder *recoder, const Arena *scratch)
{
	Rule *rule = &set->rules[number];

	rule->present = true;
	if (automaton == NULL)
		return;

	RegexRule regex = {copy_automaton(automaton, &set->keep), recoder,
	                   automaton->encoding == ENCODING_UTF8 && automaton_ignores_groups(automaton)};

	if (set->count > FEW_RULES || !automaton_is_anchored(automaton))
		regex.keys = key_graph_of(automaton, &set->keep, scratch);
	if (recoder != NULL)
		recoder->allowance = &set->recoder_allowance;
	rule->regex = arena_copy(&set->keep, &regex, 1, sizeof(regex));
	rule->exact = exact;
}

static uint32_t
count_pieces(const Wildcards *wildcards, PieceKind kind)
{
	uint32_t count = 0;

	for (const Piece *piece = first_piece(wildcards); piece < end_of_pieces(wildcards);
	     piece = next_piece(piece))
		count += piece->kind == kind;
	return count;
}

static bool
is_literal(const Wildcards *wildcards)
{
	return count_pieces(wildcards, PIECE_FIND) <= 1;
}

void
rule_set_add_wildcards(RuleSet *set, uint32_t number, const Wildcards *wildcards)
{
	set->rules[number] = (Rule){bump_copy(&set->wildcards, wildcards, wildcards->size, &set->keep),
	                            .present = true, .exact = true};
	set->wildcards_count++;
	set->literal_count += is_literal(wildcards);
}

void
rule_set_add_words(RuleSet *set, uint32_t number, const RuleSet *words)
{
	RegexRule regex = {.attempts = MAX_ATTEMPTS, .words = words};

	set->rules[number] = (Rule){NULL, arena_copy(&set->keep, &regex, 1, sizeof(regex)), true};
}

static uint8_t
traits_of(const Rule *rule)
{
	if (rule->machine == NULL)
		return rule->present ? RULE_INEXACT : 0;
	if (rule_is_wildcards(rule))
		return RULE_WILDCARDS | (rule->is_in_table ? RULE_IN_TABLE : 0);
	return (rule->machine->kind == MACHINE_DFA ? RULE_DFA : RULE_NFA) |
	       (rule->regex->recoder != NULL ? RULE_READS_ASCII : 0) | (rule->exact ? 0 : RULE_INEXACT);
}

static void
describe_rules(RuleIndex *index, const RuleSet *set)
{
	uint8_t *traits = index_view(index, index).traits;

	index->traits = (set->wildcards_count > 0 ? RULE_WILDCARDS : 0) |
	                (set->literals != NULL ? RULE_IN_TABLE : 0);
	for (uint32_t rule = 0; rule < index->described; rule++)
		index->traits |= traits[rule] = traits_of(&set->rules[rule]);
}

typedef struct Choice
{
	uint32_t rule;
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

	for (const Choice *choice = choices; choice < choices + set->indexed; choice++)
	{
		if (choice->count < 0)
			view.keyless[keyless++] = choice->rule;
		for (int k = 0; k < choice->count; k++)
			view.buckets[hash_of_key(choice->keys[k]) >> shift]++;
	}
	for (size_t bucket = 1; bucket <= (size_t) 1 << index->bucket_bits; bucket++)
		view.buckets[bucket] += view.buckets[bucket - 1];

	for (uint32_t i = set->indexed; i-- > 0;)
		for (int k = 0; k < choices[i].count; k++)
		{
			Key key = choices[i].keys[k];
			uint32_t hash = hash_of_key(key);

			view.entries[--view.buckets[hash >> shift]] =
				(IndexEntry){key, choices[i].rule, key_tier(key)};
			index->filter[filter_word(hash, FILTER_WORD_BITS)] |=
				filter_bits(hash, FILTER_WORD_BITS);
			index->tiers |= 1u << key_tier(key);
		}
	describe_rules(index, set);
}

static int
choose_keys(const RuleSet *set, const Rule *rule, Key **keys, const Arena *scratch)
{
	if (rule_is_wildcards(rule) &&
	    (set->count > FEW_RULES || count_pieces(rule->machine, PIECE_FIND) > 0))
		return keys_choose_one(rule->machine, set->census, keys, scratch);
	if (rule->regex != NULL && rule->regex->keys != NULL)
		return keys_choose(rule->regex->keys, set->census, keys, scratch);
	return -1;
}

static int
choose_keys_of_words(const RuleSet *set, const RuleSet *words, Key **keys, const Arena *scratch)
{
	DynArray all = {0};

	if (words->count > MAX_KEYED_WORDS)
		return -1;
	for (const Rule *word = words->rules; word < words->rules + words->count; word++)
	{
		int count = choose_keys(set, word, keys, scratch);

		if (count < 0)
			return -1;
		for (int k = 0; k < count; k++)
			dynarray_add(&all, &(*keys)[k], sizeof(Key), scratch);
	}
	*keys = all.items;
	return (int) all.count;
}

/* The set is not touched until nothing can fail, so that it survives a cancel. */
static void
build_index(RuleSet *set, const Arena *scratch)
{
	Choice *choices = arena_zeroed(scratch, set->indexed, sizeof(Choice));
	RuleIndex *shape = arena_zeroed(scratch, 1, sizeof(RuleIndex));
	Choice *choice = choices;

	for (uint32_t number = 0; number < set->count; number++)
	{
		const Rule *rule = &set->rules[number];

		if (!rule->present || rule->is_in_table)
			continue;
		scratch->check_cancel();
		choice->rule = number;
		choice->count = rule->regex != NULL && rule->regex->words != NULL
		                    ? choose_keys_of_words(set, rule->regex->words, &choice->keys, scratch)
		                    : choose_keys(set, rule, &choice->keys, scratch);
		shape->entries += choice->count > 0 ? choice->count : 0;
		shape->keyless += choice->count < 0;
		shape->described = rule_is_wildcards(rule) ? shape->described : number + 1;
		choice++;
	}
	shape->rules = set->count;
	shape->is_utf8 = set->characters.encoding == ENCODING_UTF8;
	shape->bucket_bits = 33 - __builtin_clz(shape->entries | 1);

	RuleIndex *index = arena_zeroed(&set->keep, 1, index_size(shape));

	*index = *shape;
	fill_index(index, set, choices);
	if (set->index != NULL)
		arena_release(&set->keep, set->index);
	set->index = index;
}

/* One character past the last piece tells whether the row or a word ends there. */
static size_t
reach_of(const Rule *rule)
{
	size_t reach = MAX_CHARACTER_BYTES;

	if (!rule_is_wildcards(rule))
		return rule->present ? SIZE_MAX : 0;
	for (const Piece *piece = first_piece(rule->machine); piece < end_of_pieces(rule->machine);
	     piece = next_piece(piece))
	{
		if (piece->kind == PIECE_FIND)
			return SIZE_MAX;
		reach += (size_t) piece->length * (piece->kind == PIECE_SKIP ? MAX_CHARACTER_BYTES : 1);
	}
	return reach;
}

void
rule_set_finish(RuleSet *set, uint64_t id, const Arena *scratch)
{
	bool has_many_templates = set->wildcards_count - set->literal_count > FEW_TEMPLATES;
	bool has_table = has_many_templates || set->literal_count > set->few_literals;

	set->id = id;
	for (Rule *rule = set->rules; rule < set->rules + set->count; rule++)
	{
		rule->is_in_table =
			has_table && rule_is_wildcards(rule) &&
			(has_many_templates || is_literal(rule->machine)) &&
			count_pieces(rule->machine, PIECE_FIND) + count_pieces(rule->machine, PIECE_HERE) > 0;
		set->reach = larger(set->reach, reach_of(rule));
		set->indexed += rule->present && !rule->is_in_table;
	}
	if (has_table)
		literal_table_build(set, scratch);
	build_index(set, scratch);
}

void
rule_set_build_machines(RuleSet *set, const Arena *scratch)
{
	for (uint32_t rule = 0; rule < set->index->described; rule++)
		rule_build_machine(set, &set->rules[rule], scratch);
	describe_rules(set->index, set);
}

/* New keys are sought once the old ones have wasted what that costs, and then ever less often. */
void
rule_set_learn(RuleSet *set, const Span *rows, size_t count, bool is_all, const Arena *scratch)
{
	if (count == 0 || set->indexed == 0 ||
	    set->waste <
	        set->patience * (SAMPLE_COST + (size_t) set->indexed * CHOICE_COST + set->count))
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
