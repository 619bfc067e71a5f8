/*
 * GpuPatternJoin, for a join on text ~ pattern and its kin. Like a hash join it first reads the
 * inner side whole, and compiles its patterns as one rule set. The outer side's texts then go
 * through that in batches.
 */
#ifndef GPUGREP_PLANNER_JOIN_PLAN_H
#define GPUGREP_PLANNER_JOIN_PLAN_H

#include "nodes/extensible.h"

/*
 * The node's scan tuple is the outer plan's columns and then the inner's. Its qual is the filter
 * that follows an outer join, and custom_exprs holds these lists. No condition is in two of them:
 * copies of a hashed subplan would not both learn that its parameters had changed.
 */
typedef enum JoinList
{
	JOIN_ARGUMENTS, /* of the pattern condition: the text, the pattern, and maybe flags */
	JOIN_GUARDS,    /* the conditions that come before it */
	JOIN_CONDITION, /* itself, for a pair that the rule set is unsure of */
	JOIN_OTHERS     /* those that come after it */
} JoinList;

/* custom_private holds these integers. */
typedef enum JoinField
{
	JOIN_TYPE,
	JOIN_IS_REVERSED, /* a semi or anti join that returns the patterns' rows, not the texts' */
	JOIN_PATTERN_KIND,
	JOIN_COLLATION,
	JOIN_IS_OPERATOR /* the condition is the server's own, which never insists on a GPU */
} JoinField;

extern const CustomScanMethods pattern_join_methods;

extern void join_planner_init(void);

#endif
