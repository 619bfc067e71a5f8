#include "compat.h"

#include "rules/sql/ladder.h"

/* A row costs several times as much by itself as in a batch, so only one in this many may climb. */
#define ROWS_PER_CLIMBER 32

/* Past so many rows, the older ones count for less. */
#define RECENT_ROWS 4096

Ladder *
ladder_create(int count, bool is_whole, bool stops_at_bad, MakeSource make_source, void *context)
{
	Ladder *ladder = palloc(sizeof(Ladder));

	*ladder = (Ladder){make_source, context, stops_at_bad, CurrentMemoryContext,
	                   .sources = palloc(count * sizeof(RegexSource))};
	for (int size = count; size > RUNG_GROWTH && !is_whole;
	     size = (int) divide_up(size, RUNG_GROWTH))
		ladder->top++;
	Assert(ladder->top < MAX_RUNGS);
	ladder->sizes[ladder->top] = count;
	for (int rung = ladder->top; rung > 0; rung--)
		ladder->sizes[rung - 1] = (int) divide_up(ladder->sizes[rung], RUNG_GROWTH);
	return ladder;
}

Rules *
ladder_rules(Ladder *ladder, int rung)
{
	if (ladder->rungs[rung] != NULL)
		return ladder->rungs[rung];

	MemoryContext caller = MemoryContextSwitchTo(ladder->memory);

	for (; ladder->source_count < ladder->sizes[rung]; ladder->source_count++)
		ladder->sources[ladder->source_count] =
			ladder->make_source(ladder->context, ladder->source_count);
	ladder->rungs[rung] = rules_acquire(ladder->sources, ladder->sizes[rung], ladder->stops_at_bad);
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
rows_worth_compiling(PatternKind kind)
{
	return kind == PATTERN_LIKE ? 1000 : kind == PATTERN_ILIKE ? 250 : 0;
}
