#include "regex/engine/matcher.h"
#include "regex/engine/lanes.h"

/* A filter is judged after so many rows, and rests if it passed more than this share. */
#define TRIAL_ROWS 1024
#define USEFUL_PASS_RATE 0.5
#define END_PASS_RATE 0.1 /* for the end filter, where a prefilter could have its turn */
#define RESTING_ROWS (64 * TRIAL_ROWS)

static bool
can_read_raw_utf8(const Automaton *automaton)
{
	return automaton->encoding == ENCODING_UTF8 && automaton_ignores_groups(automaton);
}

const Machine *
machine_build(const Automaton *automaton, int small_states, int large_states, const Arena *keep,
              const Arena *scratch)
{
	bool raw_utf8 = can_read_raw_utf8(automaton);
	const Machine *machine =
		(Machine *) dfa_build(automaton, small_states, raw_utf8, keep, scratch);

	if (machine == NULL)
		machine = (Machine *) nfa_build(automaton, keep, scratch);
	if (machine == NULL && large_states > small_states)
		machine = (Machine *) dfa_build(automaton, large_states, raw_utf8, keep, scratch);
	return machine;
}

bool
machine_needs_recoder(const Machine *machine, const Automaton *automaton)
{
	return automaton->encoding != ENCODING_SINGLE_BYTE &&
	       !(machine != NULL && machine->kind == MACHINE_DFA && can_read_raw_utf8(automaton));
}

Matcher *
matcher_compile(const Automaton *automaton, Recoder *recoder, const Arena *keep,
                const Arena *scratch)
{
	Matcher *matcher = arena_zeroed(keep, 1, sizeof(Matcher));

	matcher->machine = machine_build(automaton, SMALL_DFA_STATES, LARGE_DFA_STATES, keep, scratch);
	if (matcher->machine != NULL && matcher->machine->kind == MACHINE_DFA)
		matcher->linked = dfa_link((const Dfa *) matcher->machine, keep);
	if (machine_needs_recoder(matcher->machine, automaton))
		matcher->recoder = recoder;

	if (matcher->machine != NULL)
		matcher->end_filter = end_filter_build(automaton, keep, scratch);

	/* An anchored machine reads less of a row than the other filters would. */
	matcher->anchored = automaton_is_anchored(automaton);
	if (!matcher->anchored || matcher->machine == NULL)
	{
		matcher->prefilter = prefilter_build(automaton, keep, scratch);
		matcher->word_filter = word_filter_build(automaton, keep, scratch);
	}
	return matcher;
}

void
matcher_limit_to_ascii(Matcher *matcher)
{
	matcher->ascii_only = true;
	matcher->recoder = NULL;
	matcher->end_filter = NULL;
	matcher->word_filter = NULL;
	if (matcher->prefilter != NULL)
		matcher->prefilter->passes_non_ascii = true;
}

/* Counts these rows off the filter's rest, if it is having one. */
static bool
is_resting(FilterRecord *record, size_t rows)
{
	bool resting = record->rows_to_skip > 0;

	record->rows_to_skip -= smaller(rows, record->rows_to_skip);
	return resting;
}

/* Without a machine the rows go on to the server, beside which any filter is cheap. */
static size_t
judge(const Matcher *matcher, FilterRecord *record, size_t tried, size_t passed)
{
	double useful_rate = record == &matcher->end_record && matcher->prefilter != NULL
	                         ? END_PASS_RATE
	                         : USEFUL_PASS_RATE;

	record->rows_tried += tried;
	record->rows_passed += passed;
	if (record->rows_tried >= TRIAL_ROWS)
	{
		if ((double) record->rows_passed > useful_rate * (double) record->rows_tried &&
		    matcher->machine != NULL)
			record->rows_to_skip = RESTING_ROWS;
		record->rows_tried = record->rows_passed = 0;
	}
	return passed;
}

/* Lists the rows that may match, and returns their number. */
static size_t
choose_rows(Matcher *matcher, const Span *rows, size_t count, uint32_t *chosen, const Arena *arena)
{
	if (matcher->end_filter != NULL && !is_resting(&matcher->end_record, count))
		count = judge(matcher, &matcher->end_record, count,
		              end_filter_search(matcher->end_filter, rows, count, chosen));
	else if (matcher->prefilter != NULL && !is_resting(&matcher->prefilter_record, count))
		count = judge(matcher, &matcher->prefilter_record, count,
		              prefilter_search(matcher->prefilter, rows, count, chosen, arena));
	else
		for (size_t row = 0; row < count; row++)
			chosen[row] = (uint32_t) row;

	if (matcher->word_filter != NULL && !is_resting(&matcher->word_record, count))
		count = judge(matcher, &matcher->word_record, count,
		              word_filter_search(matcher->word_filter, rows, chosen, count, arena));
	return count;
}

static void
run_machine(const Matcher *matcher, Search search)
{
	if (search.count > MAX_LANES && !search.anchored)
	{
		uint32_t *ordered = arena_allocate(search.arena, search.count, sizeof(uint32_t));

		lanes_order(search.rows, search.chosen, search.count, ordered);
		search.chosen = ordered;
	}
	if (search.count == 0)
		return;
	if (matcher->machine->kind == MACHINE_DFA)
		dfa_search(matcher->linked, &search);
	else
		nfa_search((const Nfa *) matcher->machine, &search);
}

/*
 * ASCII is its own symbols. So unless many rows have lately been otherwise, run them all as they
 * are, and recode only those in which the machine met something else.
 */
static void
recode_and_run(Matcher *matcher, Search search, uint32_t *chosen, size_t row_count)
{
	size_t all = search.count;
	size_t recoded = 0;

	if (!matcher->often_recodes)
	{
		search.non_ascii = arena_zeroed(search.arena, row_count, sizeof(bool));
		run_machine(matcher, search);
		if (memchr(search.non_ascii, true, row_count) == NULL)
			return;
		search.count = 0;
		for (size_t i = 0; i < all; i++)
			if (search.non_ascii[chosen[i]])
				chosen[search.count++] = chosen[i];
	}

	Span *symbols = arena_allocate(search.arena, row_count, sizeof(Span));

	for (size_t i = 0; i < search.count; i++)
	{
		symbols[chosen[i]] = recode(matcher->recoder, search.rows[chosen[i]], search.arena);
		recoded += symbols[chosen[i]].data != search.rows[chosen[i]].data;
	}
	matcher->often_recodes = recoded > all / 4;
	search.rows = symbols;
	run_machine(matcher, search);
}

void
matcher_search(Matcher *matcher, const Span *rows, size_t count, uint8_t *matched,
               const Arena *scratch)
{
	uint32_t *chosen = arena_allocate(scratch, count, sizeof(uint32_t));
	size_t chosen_count = choose_rows(matcher, rows, count, chosen, scratch);
	Search search = {rows, chosen, chosen_count, matched, matcher->anchored, scratch};

	memset(matched, 0, count);
	if (matcher->machine == NULL)
		for (size_t i = 0; i < chosen_count; i++)
			matched[chosen[i]] = 1;
	else if (matcher->recoder == NULL)
		run_machine(matcher, search);
	else if (chosen_count > 0)
		recode_and_run(matcher, search, chosen, count);
	for (size_t i = 0; matcher->ascii_only && i < chosen_count; i++)
		if (!is_ascii(rows[chosen[i]]))
			matched[chosen[i]] = MATCHED_NON_ASCII;
}
