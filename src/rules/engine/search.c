/* A rule set on the CPU. Rows are packed as for the GPU, a slice at a time. */
#include "regex/engine/engines.h"
#include "rules/engine/candidates.h"

/* A slice stays in the cache between the filter and the machines. */
#define SLICE_BYTES ((size_t) 32 * 1024)
#define SLICE_ROWS 1024

/* Bounds the memory for one search at some 20 MB, even if every row matches every rule. */
#define MAX_PAIRS ((size_t) 1 << 19)

/* Each lane takes two registers. */
#define LANES 6
#define CANCEL_UNITS 16384

#define REJECTED UINT32_MAX

/* Several candidates' DFAs run in step, each over its own row, a unit at a time. */
typedef struct Lanes
{
	const Dfa *dfa[LANES];
	size_t state[LANES];
	const uint8_t *text[LANES];
	Pair *pair[LANES]; /* NULL in a lane that is idle */
} Lanes;

static void
read_units(Lanes *lanes)
{
	uint8_t units[LANES][PACKED_UNIT];
	const Dfa *dfa[LANES];
	size_t state[LANES];

#pragma GCC unroll 8
	for (int lane = 0; lane < LANES; lane++)
	{
		memcpy(units[lane], lanes->text[lane], PACKED_UNIT);
		dfa[lane] = lanes->dfa[lane];
		state[lane] = lanes->state[lane];
	}
	for (size_t i = 0; i < PACKED_UNIT; i++)
	{
#pragma GCC unroll 8
		for (int lane = 0; lane < LANES; lane++)
			state[lane] = dfa[lane]->next[(uint32_t) state[lane] * dfa[lane]->classes +
			                              dfa[lane]->class_of[units[lane][i]]];
	}
#pragma GCC unroll 8
	for (int lane = 0; lane < LANES; lane++)
		lanes->state[lane] = state[lane];
}

/* Whether a rule has a DFA that can read a row as it is. */
static inline bool
suits_lane(const Rule *rule, Span row)
{
	return rule->regex != NULL && rule->machine != NULL && rule->machine->kind == MACHINE_DFA &&
	       (rule->regex->recoder == NULL || is_ascii(row));
}

/* Returns false if a candidate is sure not to match. */
static inline bool
rule_may_match(RuleSet *set, Rule *rule, Span row, const Arena *scratch)
{
	if (!rule_is_wildcards(rule))
		return regex_rule_may_match(set, rule, row, scratch);
	scratch->check_cancel();
	return rule->is_found_whole || wildcards_search(rule->machine, row, &set->characters, scratch);
}

typedef struct Queue
{
	RuleSet *set;
	const PackedColumn *column;
	Pair *next;
	Pair *end;
	const Arena *arena;
} Queue;

/* A DFA's classes and first state, which a row spends most of its bytes in. */
static inline void
prefetch_start(const Rule *rule)
{
	__builtin_prefetch(rule->machine);
	if (rule->regex == NULL)
		return;
#pragma GCC unroll 8
	for (uintptr_t offset = 64; offset < 8 * 64; offset += 64)
		__builtin_prefetch((const void *) ((uintptr_t) rule->machine + offset));
}

/* Gives a lane the next candidate that suits one, and settles those before it that do not. */
static inline bool
refill(Lanes *lanes, int lane, Queue *queue)
{
	const PackedColumn *column = queue->column;

	while (queue->next < queue->end)
	{
		Pair *pair = queue->next++;
		Rule *rule = &queue->set->rules[pair->rule];
		Span row = {column->text + packed_start(column->ends, pair->row),
		            packed_length(column->ends, pair->row)};

		if (queue->end - pair > LANES)
			prefetch_start(&queue->set->rules[pair[LANES].rule]);
		if (suits_lane(rule, row))
		{
			lanes->dfa[lane] = (const Dfa *) rule->machine;
			lanes->state[lane] = lanes->dfa[lane]->start;
			lanes->text[lane] = row.data;
			lanes->pair[lane] = pair;
			return true;
		}
		if (!rule_may_match(queue->set, rule, row, queue->arena))
			pair->rule = REJECTED;
	}
	lanes->pair[lane] = NULL;
	return false;
}

/* Marks the candidates that fail. A row's padding settles its DFA, so lanes need no lengths. */
static void
verify_all(Queue queue)
{
	Lanes lanes;
	int busy = 0;

	for (int lane = 0; lane < LANES; lane++)
	{
		if (refill(&lanes, lane, &queue))
			busy++;
		else if (busy == 0)
			return;
		else
		{
			lanes.dfa[lane] = lanes.dfa[0];
			lanes.state[lane] = DFA_REJECT;
			lanes.text[lane] = lanes.text[0];
		}
	}
	for (size_t round = 1; busy > 0; round++)
	{
		unsigned settled = 0;

		read_units(&lanes);
#pragma GCC unroll 8
		for (int lane = 0; lane < LANES; lane++)
		{
			settled |= (unsigned) ((lanes.state[lane] <= DFA_ACCEPT) & (lanes.pair[lane] != NULL))
			           << lane;
			lanes.text[lane] += lanes.state[lane] > DFA_ACCEPT ? PACKED_UNIT : 0;
		}
		for (; settled != 0; settled &= settled - 1)
		{
			int lane = __builtin_ctz(settled);

			lanes.pair[lane]->rule |= lanes.state[lane] == DFA_REJECT ? REJECTED : 0;
			busy -= !refill(&lanes, lane, &queue);
		}
		if (round % CANCEL_UNITS == 0)
			queue.arena->check_cancel();
	}
}

/*
 * The same, but a row's candidates after its first sure match are dropped untried. Each wave tries
 * the next of every row that has none yet. Returns how many were dropped.
 */
static size_t
verify_to_first_match(Queue queue)
{
	Pair *next[SLICE_ROWS];
	Pair wave[SLICE_ROWS];
	size_t open = 0;
	size_t dropped = 0;

	for (Pair *pair = queue.next; pair < queue.end; pair++)
		if (pair == queue.next || pair->row != pair[-1].row)
			next[open++] = pair;
	while (open > 0)
	{
		size_t count = open;

		for (size_t i = 0; i < count; i++)
			wave[i] = *next[i];
		verify_all((Queue){queue.set, queue.column, wave, wave + count, queue.arena});
		open = 0;
		for (size_t i = 0; i < count; i++)
		{
			bool is_sure = wave[i].rule != REJECTED && queue.set->rules[wave[i].rule].exact;
			Pair *pair = next[i];

			for (*pair++ = wave[i]; is_sure && pair < queue.end && pair->row == wave[i].row;
			     dropped++)
				pair++->rule = REJECTED;
			next[open] = pair;
			open += pair < queue.end && pair->row == wave[i].row;
		}
	}
	return dropped;
}

static inline Span
as_searched(const Characters *characters, Span row, const Arena *scratch)
{
	if (characters->lower == NULL || (!characters->lowers_ascii_oddly && is_ascii(row)))
		return row;
	return characters->lower(characters->context, row, scratch);
}

/* Appends the matches of the leading rows, numbered from `first`. Returns how many it took. */
static size_t
search_slice(RuleSet *set, const Span *rows, size_t count, uint32_t first, bool to_first_match,
             Pairs *pairs, const Arena *scratch)
{
	uint32_t ends[SLICE_ROWS];
	Span texts[SLICE_ROWS];
	PackedColumn column = {.ends = ends};
	size_t kept = pairs->count;

	for (; column.rows < smaller(count, SLICE_ROWS) && column.size < SLICE_BYTES; column.rows++)
	{
		texts[column.rows] = as_searched(&set->characters, rows[column.rows], scratch);
		texts[column.rows].length = smaller(texts[column.rows].length, set->reach);
		column.size += round_up(texts[column.rows].length + 1, PACKED_UNIT);
	}

	uint8_t *buffer = arena_allocate(scratch, (size_t) column.size + 3 * SCAN_MARGIN, 1);

	memset(buffer, 0, SCAN_MARGIN);
	memset(buffer + SCAN_MARGIN + column.size, 0, 2 * SCAN_MARGIN);
	packed_write(texts, column.rows, buffer + SCAN_MARGIN, ends);
	column.text = buffer + SCAN_MARGIN;
	for (uint32_t row = 0; set->characters.lower != NULL && row < column.rows; row++)
		if (texts[row].data != rows[row].data)
			arena_release(scratch, (void *) texts[row].data);

	size_t done = find_candidates(set, &column, MAX_PAIRS, pairs, scratch);
	size_t false_candidates = pairs->count;
	Queue queue = {set, &column, pairs->items + kept, pairs->items + pairs->count, scratch};

	if (to_first_match)
		false_candidates -= verify_to_first_match(queue);
	else
		verify_all(queue);
	for (size_t i = kept; i < pairs->count; i++)
	{
		Pair pair = pairs->items[i];

		pairs->items[kept] = (Pair){first + pair.row, pair.rule};
		kept += pair.rule != REJECTED;
	}
	set->waste += (false_candidates - kept) * HITS_PER_CANDIDATE;
	pairs->count = kept;
	arena_release(scratch, buffer);
	return done;
}

/* Groups pairs, which are in order, by row. */
static Matches
matches_of(const RuleSet *set, const Pair *pairs, size_t count, size_t rows, const Arena *scratch)
{
	Matches matches = {rows, arena_zeroed(scratch, rows + 1, sizeof(uint32_t)),
	                   arena_allocate(scratch, count, sizeof(uint32_t))};

	for (size_t i = 0; i < count; i++)
	{
		bool exact = set->rules[pairs[i].rule].exact;

		matches.starts[pairs[i].row + 1]++;
		matches.rules[i] = pairs[i].rule | (exact ? 0 : ITEM_UNSURE);
	}
	for (size_t row = 0; row < rows; row++)
		matches.starts[row + 1] += matches.starts[row];
	return matches;
}

static Matches
search(RuleSet *set, const Span *rows, size_t count, bool to_first_match, const Arena *scratch)
{
	Pairs pairs = {0};
	size_t done = 0;

	rule_set_learn(set, rows, count, false, scratch);
	while (done < count && pairs.count < MAX_PAIRS / 2)
		done += search_slice(set, rows + done, count - done, (uint32_t) done, to_first_match,
		                     &pairs, scratch);

	Matches matches = matches_of(set, pairs.items, pairs.count, done, scratch);

	if (pairs.items != NULL)
		arena_release(scratch, pairs.items);
	return matches;
}

Matches
rule_set_search(RuleSet *set, const Span *rows, size_t count, const Arena *scratch)
{
	return search(set, rows, count, false, scratch);
}

Matches
rule_set_search_first(RuleSet *set, const Span *rows, size_t count, const Arena *scratch)
{
	return search(set, rows, count, true, scratch);
}
