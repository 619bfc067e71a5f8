/*
 * Rules for a search that ends at the first one that decides, as under ANY, ALL and EXISTS.
 *
 * Each rung of the ladder is a rule set for a prefix of the rules, several times as long as the one
 * below. 800 rules have rungs of 2, 13, 100 and 800. A batch is searched on the lowest rung that
 * has lately decided nearly every row, and the rows that it leaves open climb on one by one. No
 * rung is compiled until a row reaches it.
 */
#ifndef GPUGREP_RULES_SQL_LADDER_H
#define GPUGREP_RULES_SQL_LADDER_H

#include "rules/sql/which.h"

/* Also the most rules on the lowest rung. */
#define RUNG_GROWTH 8

/* Enough for MAX_RULES. */
#define MAX_RUNGS 8

typedef struct Ladder
{
	RuleList list;
	MemoryContext memory;

	int top;
	int sizes[MAX_RUNGS];
	Rules *rungs[MAX_RUNGS]; /* NULL until they are reached */
	Rules *longest;          /* of those, or NULL */

	int64 needed_by[MAX_RUNGS]; /* how many recent rows no lower rung would have decided */
} Ladder;

/* With `is_whole`, its one rung has all the rules. It lasts as long as the current context. */
extern Ladder *ladder_create(RuleList list, bool is_whole);

/* Compiles a rung if need be. */
extern Rules *ladder_rules(Ladder *ladder, int rung);

/* The rung for the next batch. */
extern int ladder_choose(Ladder *ladder);

/* One text's matches on a rung, from the CPU. */
extern RowList ladder_search(Ladder *ladder, int rung, Span text);

/* How many rows the server could try some patterns on in the time that compiling them takes. */
extern int rows_worth_compiling(PatternKind kind, int patterns);

/* Records the rule that decided a row. Any number past the last stands for none. */
static inline void
ladder_note(Ladder *ladder, int rule)
{
	int rung = 0;

	for (int i = 0; i < ladder->top; i++)
		rung += rule >= ladder->sizes[i];
	ladder->needed_by[rung]++;
}

#endif
