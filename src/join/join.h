/*
 * GpuPatternJoin, for a join on text ~ pattern and its kin. Like a hash join it first reads the
 * inner side whole, and compiles its patterns as one rule set. The outer side's texts then go
 * through that in batches.
 */
#ifndef GPUGREP_JOIN_H
#define GPUGREP_JOIN_H

#include "nodes/extensible.h"

/*
 * The node's scan tuple is the outer plan's columns and then the inner's. Its qual is the filter
 * that follows an outer join, and custom_exprs holds these lists.
 */
typedef enum JoinList
{
	JOIN_ARGUMENTS,  /* of the pattern condition: the text, the pattern, and maybe flags */
	JOIN_CONDITIONS, /* all of the join's, in order, for a pair that the rule set is unsure of */
	JOIN_OTHERS      /* those but the pattern condition */
} JoinList;

/* custom_private holds these integers. */
typedef enum JoinField
{
	JOIN_TYPE,
	JOIN_PATTERN_KIND,
	JOIN_COLLATION,
	JOIN_IS_OPERATOR /* the condition is the server's own, which never insists on a GPU */
} JoinField;

extern const CustomScanMethods pattern_join_methods;

extern void join_planner_init(void);

#endif
