/*
 * Two nodes find the close pairs of two sets of texts through a PairFinder. Each reads its inner
 * plan into a table, and probes that.
 *
 * GpuSimilarityJoin probes it with the rows of an outer plan, for the pairs within a bound.
 *
 * GpuNearest is a subquery's scan, and has no outer plan: its one probe comes from the parameters,
 * and its table outlasts them. It gives only the rows that the Sort and Limit above may keep.
 */
#ifndef GPUGREP_PLANNER_SIMILARITY_PLAN_H
#define GPUGREP_PLANNER_SIMILARITY_PLAN_H

#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "utils/builtins.h"

#define SIMILARITY_JOIN_NAME "GpuSimilarityJoin"
#define NEAREST_NAME "GpuNearest"

/*
 * The scan tuple has the outer plan's columns, the inner plan's, and these. The last stands for the
 * call itself, so the server has every expression read it there.
 */
typedef enum PairColumn
{
	PAIR_FIRST_TEXT, /* the texts are set only for a pair that the function must measure */
	PAIR_SECOND_TEXT,
	PAIR_VALUE,
	PAIR_COLUMNS
} PairColumn;

/* The node's qual is the filter that follows an outer join, and custom_exprs holds these lists. */
typedef enum SimilarityList
{
	SIMILARITY_ARGUMENTS,
	SIMILARITY_BOUND, /* on the call, as a double precision or a numeric, if there is one */
	SIMILARITY_PROBE_KEYS,
	SIMILARITY_TABLE_KEYS,
	SIMILARITY_GUARDS,     /* the conditions before the first that has the call */
	SIMILARITY_CONDITIONS, /* the rest */
	SIMILARITY_LIMITS      /* GpuNearest's LIMIT and any OFFSET */
} SimilarityList;

/* custom_private holds a list of these integers, and a list of the keys' hash functions. */
typedef enum SimilarityField
{
	SIMILARITY_FUNCTION,
	SIMILARITY_COLLATION,
	SIMILARITY_TABLE_TEXT,
	SIMILARITY_EXCLUDES_BOUND,
	SIMILARITY_JOIN_TYPE,
	SIMILARITY_KEEPS_TIES,
	SIMILARITY_NULLS_FIRST
} SimilarityField;

/* Each key has so many Oids in that list. */
typedef enum KeyField
{
	KEY_PROBE_HASH,
	KEY_TABLE_HASH,
	KEY_COLLATION,
	KEY_FIELDS
} KeyField;

extern const CustomScanMethods similarity_join_methods;
extern const CustomScanMethods nearest_methods;

extern void similarity_planner_init(void);
extern void nearest_planner_init(void);

static inline int
similarity_field(const CustomScan *plan, SimilarityField field)
{
	return list_nth_int(linitial(plan->custom_private), field);
}

static inline double
bound_as_double(Datum bound, Oid type)
{
	return DatumGetFloat8(
		type == NUMERICOID ? DirectFunctionCall1(numeric_float8_no_overflow, bound) : bound);
}

/* The finished plan's call, in terms of its scan tuple. */
extern FuncExpr *similarity_call(const CustomScan *plan);

/* Has an expression over a finished plan's scan tuple read the call's value there. */
extern Node *with_pair_value(Node *expression, const CustomScan *plan);

#endif
