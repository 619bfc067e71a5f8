/* The GpuPatternJoin node while it runs. */
#ifndef GPUGREP_NODES_JOIN_H
#define GPUGREP_NODES_JOIN_H

#include "nodes/sides.h"
#include "pipeline/pipeline.h"
#include "planner/batch_plan.h"
#include "rules/sql/ladder.h"
#include "planner/join_plan.h"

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
	Ladder *ladder;     /* NULL until compiling pays. Rows past MAX_RULES are not in it. */
	int64 rows_paired;  /* outer rows that were read until then */
	bool *rule_matched; /* NULL until the inner side is read */
	int matched_rules;  /* counted only by a reversed join */
	int next_rule;      /* in the last phase of that, or of a right join */

	/*
	 * In a write, even EXISTS returns which row it found, for the server to recheck a changed row
	 * against. So a reversed join keeps those columns of each rule's partner.
	 */
	List *partner_columns;
	NullableDatum *partners;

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
	int next_row;     /* in the current chunk */
	int chunk_rung;   /* that it was searched on */
	bool has_climbed; /* the last row needed a higher one */

	bool row_is_open; /* it may yet give output */
	bool row_matched;
	int rung; /* that its matches are from */
	Rules *searched;
	Span text; /* that they were searched for in, or one with no data if an index did that */
	RowList matches;
	int next_match; /* in those, and then in the rows that are not compiled */

	Tally tally;
} PatternJoin;

/* join_rules.c */
extern void read_rules(PatternJoin *join);
extern void create_ladder(PatternJoin *join);
extern void forget_rules(PatternJoin *join);

/* Out of the scan tuple, and back into it. */
extern void keep_partner(PatternJoin *join, int rule);
extern void load_partner(PatternJoin *join, int rule);

/* join_texts.c */
extern void begin_texts(PatternJoin *join);

/* Loads the next outer row that could give output, and sets its matches. Returns false at the end.
 */
extern bool next_text(PatternJoin *join);

/* Whether the pair in the scan tuple passes the pattern condition, if the rule set is unsure. */
extern bool recheck_pair(PatternJoin *join, int rule);

/* Gives the open row the further matches of the next rung. Returns false if there is none. */
extern bool climb_rung(PatternJoin *join);

/* For a reversed join: goes on with a rule set of only the rules that have no partner yet. */
extern void drop_matched_rules(PatternJoin *join);

static inline void
load_rule(PatternJoin *join, int rule)
{
	load_copy(&join->node, &join->inner, &join->rule_rows, rule);
}

/* The first of the inner rows that the open row must try one by one, after its matches. */
static inline int
first_uncompiled(const PatternJoin *join)
{
	if (join->ladder == NULL)
		return 0;
	return join->rung == join->ladder->top ? join->ladder->sizes[join->rung]
	                                       : join->rule_rows.count;
}

static inline void
note_partner(PatternJoin *join, int rule)
{
	if (join->ladder != NULL && join->ladder->top > 0)
		ladder_note(join->ladder, rule);
}

/* Whether an outer row's first partner settles it. */
static inline bool
stops_at_partner(const PatternJoin *join)
{
	return !join->is_reversed && (join->type == JOIN_SEMI || join->type == JOIN_ANTI);
}

/* Whether an outer row with no partner is returned. */
static inline bool
keeps_lone_texts(const PatternJoin *join)
{
	return !join->is_reversed && (join->type == JOIN_LEFT || join->type == JOIN_ANTI);
}

#endif
