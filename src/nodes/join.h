/* The GpuPatternJoin node while it runs. */
#ifndef GPUGREP_NODES_JOIN_H
#define GPUGREP_NODES_JOIN_H

#include "pipeline/pipeline.h"
#include "planner/batch_plan.h"
#include "rules/sql/which.h"
#include "planner/join_plan.h"

/* Copies of the inner side's rows, column by column within each row. */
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

	/* The outer rows come through this, unless a GpuIndexScan finds them and their matches. */
	bool is_indexed;
	Pipeline pipeline;
	Step *step;
	TupleTableSlot *outer_slot;
	ExprContext *text_context;  /* for the text of the row that the pipeline is reading */
	ExprContext *alone_context; /* for one that is searched by itself */
	Demand demand;
	bool harmless; /* the outer plan may be read ahead whatever the demand */
	bool exhausted;
	int next_row; /* in the current chunk */

	bool row_is_open; /* it may yet give output */
	bool row_matched;
	RowList matches;
	int next_match; /* in those, and then in the rows past MAX_RULES */

	Tally tally;
} PatternJoin;

/* join_rules.c */
extern void read_rules(PatternJoin *join);
extern void compile_rules(PatternJoin *join);
extern void forget_rules(PatternJoin *join);

/* join_texts.c */
extern void begin_texts(PatternJoin *join);

/* Loads the next outer row that could give output, and sets its matches. Returns false at the end.
 */
extern bool next_text(PatternJoin *join);

/* Puts a row into the scan tuple. */
static inline void
load_row(PatternJoin *join, const Side *side, const Datum *values, const bool *nulls)
{
	TupleTableSlot *slot = join->node.ss.ss_ScanTupleSlot;

	for (int i = 0; i < side->width; i++)
	{
		slot->tts_values[side->first_column + i] = values[i];
		slot->tts_isnull[side->first_column + i] = nulls[i];
	}
}

static inline void
load_rule(PatternJoin *join, int rule)
{
	size_t first = (size_t) rule * join->inner.width;

	load_row(join, &join->inner, join->rule_rows.values + first, join->rule_rows.nulls + first);
}

/* Whether an outer row with no partner is returned. */
static inline bool
keeps_lone_texts(const PatternJoin *join)
{
	return !join->is_reversed && (join->type == JOIN_LEFT || join->type == JOIN_ANTI);
}

#endif
