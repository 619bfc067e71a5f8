/* The GpuPatternJoin node while it runs. */
#ifndef GPUGREP_NODES_JOIN_H
#define GPUGREP_NODES_JOIN_H

#include "pipeline/run.h"
#include "planner/batch_plan.h"
#include "rules/sql/which.h"
#include "planner/join_plan.h"

/* Copies of one child's rows, column by column within each row. */
typedef struct Rows
{
	MemoryContext memory;
	int count;
	int capacity;
	Datum *values;
	bool *nulls;
} Rows;

/* A child, and where its columns lie in the scan tuple. */
typedef struct Side
{
	PlanState *child;
	int first_column;
	int width;
} Side;

#define NO_TEXT (-1)

/* Outer rows that are searched as one batch. */
typedef struct Probe
{
	Rows rows;
	int *places; /* by row: in the batch, or NO_TEXT */
	Run run;
} Probe;

typedef struct PatternJoin
{
	CustomScanState node;
	JoinType type;
	bool is_reversed;
	BatchFunction function;
	Side outer;
	Side inner;
	List *arguments; /* ExprStates, as in JoinList */
	ExprState *guards;
	ExprState *condition;
	ExprState *others;

	Rows rule_rows;
	Rules *rules;       /* NULL until there is an outer row. Rows past MAX_RULES are not in it. */
	bool *rule_matched; /* NULL until the inner side is read */
	int matched_rules;  /* counted only by a reversed join */
	int next_rule;      /* in the last phase of that, or of a right join */

	Demand demand;
	bool harmless;    /* the outer plan may be read ahead whatever the demand */
	size_t allowance; /* for the next probe; it starts small, for LIMIT's sake */
	bool exhausted;
	Probe probes[2];
	Probe *current;
	Probe *following; /* gathered while the GPU works on the current one */

	int row;          /* in the current probe */
	bool row_is_open; /* it may yet give output */
	bool row_matched;
	RowList matches;
	int next_match; /* in those, and then in the rows past MAX_RULES */

	Tally tally;
} PatternJoin;

/* inputs.c */
extern void judge_outer_plan(PatternJoin *join);
extern void read_rules(PatternJoin *join);
extern void start_probe(PatternJoin *join, Probe *probe);
extern void rows_clear(Rows *rows);

/* Puts a row into the scan tuple. */
static inline void
load_row(PatternJoin *join, const Side *side, const Rows *rows, int row)
{
	TupleTableSlot *slot = join->node.ss.ss_ScanTupleSlot;
	size_t first = (size_t) row * side->width;

	for (int i = 0; i < side->width; i++)
	{
		slot->tts_values[side->first_column + i] = rows->values[first + i];
		slot->tts_isnull[side->first_column + i] = rows->nulls[first + i];
	}
}

#endif
