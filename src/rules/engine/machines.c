/*
 * A rule's automaton gets its machine only once that pays.
 *
 * Building a DFA takes from 50 microseconds to a tenth of a second, and most rules of a large set
 * are seldom candidates. So at first a row is put to the automaton itself, which is some twenty
 * times slower. A machine is built when that has cost about what building it should, so a rule
 * never takes much more than twice the time that foresight would have.
 */
#include "regex/engine/matcher.h"
#include "rules/engine/candidates.h"

/* A set that has outgrown this allowance gives further rules only machines of their own size. */
#define SPARE_MACHINE_BYTES ((size_t) 32 * 1024 * 1024)
#define MACHINE_BYTES_PER_RULE 8192

/* In edges looked at: the least that a machine costs, and what a large DFA may. */
#define LEAST_BUILDING_WORK 10000
#define LARGE_BUILDING_WORK 20000000

#define CANCEL_BYTES ((size_t) 256 * 1024)
#define CANCEL_WORK ((size_t) 1 << 20)

static size_t
work_to_build(const RegexRule *regex)
{
	size_t edges = regex->automaton->edge_count;

	return regex->attempts == 0
	           ? smaller(LEAST_BUILDING_WORK + 4 * edges * edges, LARGE_BUILDING_WORK)
	           : LARGE_BUILDING_WORK;
}

/* The first attempt is at a small DFA or an NFA, and the second at a large DFA. */
static void
attempt_machine(RuleSet *set, Rule *rule, const Arena *scratch)
{
	RegexRule *regex = rule->regex;
	bool frugal = set->machine_bytes > SPARE_MACHINE_BYTES + set->built * MACHINE_BYTES_PER_RULE;
	int states = frugal ? (int) smaller(2 * (size_t) regex->automaton->states, LARGE_DFA_STATES)
	             : regex->attempts == 0 ? SMALL_DFA_STATES
	                                    : LARGE_DFA_STATES;
	Arena building = nested_arena_create(scratch);

	rule->machine = machine_build(regex->automaton, states, states, &set->keep, &building);
	nested_arena_destroy(&building);
	regex->attempts = rule->machine != NULL || frugal ? MAX_ATTEMPTS : regex->attempts + 1;
	regex->work = 0;
	if (rule->machine == NULL)
		return;
	if (!machine_needs_recoder(rule->machine, regex->automaton))
		regex->recoder = NULL;
	set->machine_bytes += rule->machine->size;
	set->built++;
}

void
rule_build_machine(RuleSet *set, Rule *rule, const Arena *scratch)
{
	while (rule->regex != NULL && rule->regex->attempts < MAX_ATTEMPTS)
		attempt_machine(set, rule, scratch);
}

/* Follows all paths at once. Returns -1 if it is time for a machine. */
static int
automaton_matches(RegexRule *regex, Span symbols, const Arena *scratch)
{
	const Automaton *automaton = regex->automaton;
	size_t limit = regex->attempts < MAX_ATTEMPTS ? work_to_build(regex) : SIZE_MAX;
	size_t states = automaton->states;
	uint32_t *memory = arena_allocate(scratch, 3 * states, sizeof(uint32_t));
	uint32_t *entered_at = memset(memory, 0, states * sizeof(uint32_t));
	uint32_t *active = memory + states;
	uint32_t *next = active + states;
	size_t count = 0;
	size_t done = regex->work + states;
	size_t checked = done;
	int matched = automaton->initial[automaton->final];

	for (size_t state = 0; state < states; state++)
		if (automaton->initial[state])
			active[count++] = state;
	for (uint32_t step = 1; step <= symbols.length + 1 && count > 0 && matched == 0; step++)
	{
		int symbol = step <= symbols.length ? symbols.data[step - 1] : END_OF_ROW;
		uint32_t *sources = active;
		size_t entered = 0;

		if (regex->reads_raw_utf8 && (symbol & 0xC0) == 0x80)
			continue;
		for (size_t i = 0; i < count; i++)
		{
			const Edge *edge = &automaton->edges[automaton->first_edge[sources[i]]];
			const Edge *end = &automaton->edges[automaton->first_edge[sources[i] + 1]];

			for (done += end - edge + 1; edge < end; edge++)
				if (symbols_contain(&edge->symbols, symbol) && entered_at[edge->to] != step)
				{
					entered_at[edge->to] = step;
					next[entered++] = edge->to;
				}
		}
		active = next;
		next = sources;
		count = entered;
		matched = entered_at[automaton->final] == step ? 1 : done > limit ? -1 : 0;
		if (done - checked > CANCEL_WORK)
		{
			checked = done;
			scratch->check_cancel();
		}
	}
	regex->work = done;
	arena_release(scratch, memory);
	return matched;
}

static bool
dfa_matches(const Dfa *dfa, Span symbols, const Arena *arena)
{
	size_t state = dfa->start;

	for (size_t i = 0; i < symbols.length && state > DFA_ACCEPT; i++)
	{
		if (i % CANCEL_BYTES == 0)
			arena->check_cancel();
		state = dfa->next[state * dfa->classes + dfa->class_of[symbols.data[i]]];
	}
	return dfa->next[state * dfa->classes + dfa->class_of[END_OF_ROW]] == DFA_ACCEPT;
}

/* Returns -1 if it is time for a machine. */
static int
try_row(const Rule *rule, Span row, const Arena *scratch)
{
	RegexRule *regex = rule->regex;
	bool is_raw = regex->recoder == NULL || (rule->machine == NULL && regex->reads_raw_utf8);
	Span symbols = !is_raw ? recode(regex->recoder, row, scratch) : row;
	uint8_t matched_nfa;
	int matched;

	if (rule->machine == NULL)
		matched = automaton_matches(regex, symbols, scratch);
	else if (rule->machine->kind == MACHINE_DFA)
		matched = dfa_matches((const Dfa *) rule->machine, symbols, scratch);
	else
	{
		nfa_search((const Nfa *) rule->machine,
		           &(Search){&symbols, &(uint32_t){0}, 1, &matched_nfa, false, scratch});
		matched = matched_nfa;
	}
	if (symbols.data != row.data)
		arena_release(scratch, (void *) symbols.data);
	return matched;
}

bool
regex_rule_may_match(RuleSet *set, Rule *rule, Span row, const Arena *scratch)
{
	int matched;

	if (rule->regex == NULL || rule->regex->automaton == NULL)
		return true;
	while ((matched = try_row(rule, row, scratch)) < 0)
		attempt_machine(set, rule, scratch);
	return matched;
}
