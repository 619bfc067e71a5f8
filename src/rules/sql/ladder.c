#include "compat.h"

#include "rules/sql/ladder.h"

/* A row costs several times as much by itself as in a batch, so only one in this many may climb. */
#define ROWS_PER_CLIMBER 32

/* Past so many rows, the older ones count for less. */
#define RECENT_ROWS 4096

/* In the server's calls of LIKE: what any set takes to make, and each plain pattern in it. */
#define SET_COST 400
#define PLAIN_COST 4

/* ILIKE lowers both its arguments at each call. */
#define ILIKE_COST 10

Ladder *
ladder_create(RuleList list, bool is_whole)
{
	Ladder *ladder = palloc(sizeof(Ladder));

	*ladder = (Ladder){list, CurrentMemoryContext};
	for (int size = list.count; size > RUNG_GROWTH && !is_whole;
	     size = (int) divide_up(size, RUNG_GROWTH))
		ladder->top++;
	Assert(ladder->top < MAX_RUNGS);
	ladder->sizes[ladder->top] = list.count;
	for (int rung = ladder->top; rung > 0; rung--)
		ladder->sizes[rung - 1] = (int) divide_up(ladder->sizes[rung], RUNG_GROWTH);
	return ladder;
}

/* Each source is made once. */
static RegexSource
source_of(void *context, int rule)
{
	const Ladder *ladder = context;

	return ladder->longest != NULL && rule < ladder->longest->count
	           ? ladder->longest->sources[rule]
	           : ladder->list.make_source(ladder->list.context, rule);
}

Rules *
ladder_rules(Ladder *ladder, int rung)
{
	if (ladder->rungs[rung] != NULL)
		return ladder->rungs[rung];

	MemoryContext caller = MemoryContextSwitchTo(ladder->memory);
	RuleList prefix = ladder->list;

	prefix.count = ladder->sizes[rung];
	prefix.make_source = source_of;
	prefix.context = ladder;
	ladder->rungs[rung] = rules_acquire(&prefix);
	if (ladder->longest == NULL || ladder->longest->count < prefix.count)
		ladder->longest = ladder->rungs[rung];
	MemoryContextSwitchTo(caller);
	return ladder->rungs[rung];
}

int
ladder_choose(Ladder *ladder)
{
	int64 rows = 0;
	int64 climbers = 0;
	int rung = ladder->top;

	for (int i = 0; i <= ladder->top; i++)
		rows += ladder->needed_by[i];
	while (rung > 0 && (climbers += ladder->needed_by[rung]) <= 1 + rows / ROWS_PER_CLIMBER)
		rung--;
	for (int i = 0; i <= ladder->top && rows > RECENT_ROWS; i++)
		ladder->needed_by[i] /= 2;
	return rung;
}

RowList
ladder_search(Ladder *ladder, int rung, Span text)
{
	Rules *rules = ladder_rules(ladder, rung);
	Batch alone = {.rows = 1, .texts = {&text}};

	regex_which_function.run_on_cpu(rules, &alone);
	return matches_of_row(rules, &alone, 0);
}

/* The server compiles a regex too, and again for every row if there are more than it keeps. */
int
rows_worth_compiling(PatternKind kind, int patterns)
{
	if (kind_is_regex(kind))
		return 0;
	return (SET_COST / Max(patterns, 1) + PLAIN_COST) / (kind == PATTERN_ILIKE ? ILIKE_COST : 1);
}
