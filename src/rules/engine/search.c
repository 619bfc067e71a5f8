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

/* Whether a rule's machine can read a row as it is. */
static bool
rule_reads_row(const Rule *rule, Span row)
{
	return rule->machine != NULL && (rule->recoder == NULL || is_ascii(row));
}

static bool
dfa_matches(const Dfa *dfa, Span symbols, const Arena *arena)
{
	size_t state = dfa->start;

	for (size_t i = 0; i < symbols.length && state > DFA_ACCEPT; i++)
	{
		if (i % (CANCEL_UNITS * PACKED_UNIT) == 0)
			arena->check_cancel();
		state = dfa->next[state * dfa->classes + dfa->class_of[symbols.data[i]]];
	}
	return dfa->next[state * dfa->classes + dfa->class_of[END_OF_ROW]] == DFA_ACCEPT;
}

/* Puts a candidate to its machine. Returns false if it is sure not to match. */
static bool
rule_may_match(const Rule *rule, Span row, const Arena *scratch)
{
	uint8_t matched;

	if (rule->machine == NULL)
		return true;

	Span symbols = rule->recoder != NULL ? recode(rule->recoder, row, scratch) : row;

	if (rule->machine->kind == MACHINE_DFA)
		matched = dfa_matches((const Dfa *) rule->machine, symbols, scratch);
	else
		nfa_search((const Nfa *) rule->machine,
		           &(Search){&symbols, &(uint32_t){0}, 1, &matched, false, scratch});
	if (symbols.data != row.data)
		arena_release(scratch, (void *) symbols.data);
	return matched;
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
prefetch_start(const Machine *machine)
{
#pragma GCC unroll 8
	for (uintptr_t offset = 0; offset < 8 * 64; offset += 64)
		__builtin_prefetch((const void *) ((uintptr_t) machine + offset));
}

/* Gives a lane the next candidate that suits one, and settles those before it that do not. */
static inline bool
refill(Lanes *lanes, int lane, Queue *queue)
{
	const PackedColumn *column = queue->column;

	while (queue->next < queue->end)
	{
		Pair *pair = queue->next++;
		const Rule *rule = &queue->set->rules[pair->rule];
		Span row = {column->text + packed_start(column->ends, pair->row),
		            packed_length(column->ends, pair->row)};

		if (queue->end - pair > LANES)
			prefetch_start(queue->set->rules[pair[LANES].rule].machine);
		if (rule_reads_row(rule, row) && rule->machine->kind == MACHINE_DFA)
		{
			lanes->dfa[lane] = (const Dfa *) rule->machine;
			lanes->state[lane] = lanes->dfa[lane]->start;
			lanes->text[lane] = row.data;
			lanes->pair[lane] = pair;
			return true;
		}
		if (!rule_may_match(rule, row, queue->arena))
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

/* Appends the matches of the leading rows, numbered from `first`. Returns how many it took. */
static size_t
search_slice(RuleSet *set, const Span *rows, size_t count, uint32_t first, Pairs *pairs,
             const Arena *scratch)
{
	uint32_t ends[SLICE_ROWS];
	PackedColumn column = {.ends = ends};
	size_t kept = pairs->count;

	while (column.rows < smaller(count, SLICE_ROWS) && column.size < SLICE_BYTES)
		column.size += packed_size(&rows[column.rows++], 1);

	uint8_t *buffer = arena_allocate(scratch, (size_t) column.size + 3 * SCAN_MARGIN, 1);

	memset(buffer, 0, SCAN_MARGIN);
	memset(buffer + SCAN_MARGIN + column.size, 0, 2 * SCAN_MARGIN);
	packed_write(rows, column.rows, buffer + SCAN_MARGIN, ends);
	column.text = buffer + SCAN_MARGIN;

	size_t done = find_candidates(set, &column, MAX_PAIRS, pairs, scratch);
	size_t false_candidates = pairs->count;

	verify_all((Queue){set, &column, pairs->items + kept, pairs->items + pairs->count, scratch});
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

Matches
rule_set_search(RuleSet *set, const Span *rows, size_t count, const Arena *scratch)
{
	Pairs pairs = {0};
	size_t done = 0;

	rule_set_learn(set, rows, count, false, scratch);
	while (done < count && pairs.count < MAX_PAIRS / 2)
		done += search_slice(set, rows + done, count - done, (uint32_t) done, &pairs, scratch);

	Matches matches = matches_of(set, pairs.items, pairs.count, done, scratch);

	if (pairs.items != NULL)
		arena_release(scratch, pairs.items);
	return matches;
}
