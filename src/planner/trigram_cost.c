/*
 * The server costs a trigram search as if it found only the rows that match. It really finds every
 * row that has the trigrams, and rechecks each. For 'INFO.*\d{30}' that is half of a log, at the
 * cost of a needle, so no cost of our own index could make the planner choose well.
 *
 * So where both indexes could serve a condition, pg_trgm's own functions are asked which values of
 * the column's statistics it would find, and how many of its lists they are on.
 */
#include "compat.h"

#include "access/gin.h"
#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "utils/index_selfuncs.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "index/method.h"
#include "planner/trigram_cost.h"

/* Each takes some microseconds. The two indexes are about even when one in so many is found. */
#define SAMPLE_VALUES 32

/* In cpu_operator_cost: an entry of a trigram's list, and a batched recheck of a row that is found.
 */
#define ENTRY_COST 1
#define CANDIDATE_COST 40

static get_relation_info_hook_type next_hook;

typedef struct Trigrams
{
	Datum *keys;
	int32 count;
} Trigrams;

/* As shares of the table's rows. */
typedef struct Work
{
	Selectivity candidates;
	double entries;
} Work;

static bool
is_ours(const IndexOptInfo *index)
{
	return index->amcostestimate == (void (*)()) estimate_scan;
}

static bool
is_served_by_ours(const RelOptInfo *table, const OpExpr *condition)
{
	ListCell *cell;

	foreach (cell, table->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (is_ours(index) && (index->indpred == NIL || index->predOK) &&
		    op_in_opfamily(condition->opno, index->opfamily[0]) &&
		    match_index_to_operand(linitial(condition->args), 0, index))
			return true;
	}
	return false;
}

static Oid
support_function(const IndexOptInfo *index, int column, int16 number)
{
	Oid type = index->opcintype[column];

	return get_opfamily_proc(index->opfamily[column], type, type, number);
}

/* Takes values at even steps through the column's distribution. Those that are NULL have no keys.
 */
static void
sample_column(const VariableStatData *column, Oid extract, Oid collation, Trigrams *sample)
{
	double values = 1 - ((Form_pg_statistic) GETSTRUCT(column->statsTuple))->stanullfrac;
	double passed = 0;
	int next = 0;
	AttStatsSlot common;
	AttStatsSlot rest;

	get_attstatsslot(&common, column->statsTuple, STATISTIC_KIND_MCV, InvalidOid,
	                 ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
	get_attstatsslot(&rest, column->statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
	                 ATTSTATSSLOT_VALUES);
	for (int i = 0; i < SAMPLE_VALUES; i++)
	{
		double place = (i + 0.5) / SAMPLE_VALUES;

		while (next < common.nvalues && passed + common.numbers[next] <= place)
			passed += common.numbers[next++];
		if (next == common.nvalues && (place >= values || rest.nvalues == 0))
			break;

		Datum value =
			next < common.nvalues
				? common.values[next]
				: rest.values[(int) ((place - passed) / (values - passed) * rest.nvalues)];

		sample[i].keys = (Datum *) DatumGetPointer(
			OidFunctionCall2Coll(extract, collation, value, PointerGetDatum(&sample[i].count)));
	}
	free_attstatsslot(&common);
	free_attstatsslot(&rest);
}

static bool
has_trigram(Trigrams trigrams, Datum key)
{
	for (int i = 0; i < trigrams.count; i++)
		if (trigrams.keys[i] == key)
			return true;
	return false;
}

/* Calls the support functions as a scan of the index would. */
static Work
search_sample(const IndexOptInfo *index, int column, Oid operator, Datum pattern,
              const Trigrams *sample)
{
	Oid collation = index->indexcollations[column];
	Datum strategy = UInt16GetDatum(get_op_opfamily_strategy(operator, index->opfamily[column]));
	Trigrams query = {0};
	bool *partial = NULL;
	bool *nulls = NULL;
	Pointer *extra = NULL;
	int32 mode = GIN_SEARCH_MODE_DEFAULT;
	FmgrInfo consistent;
	Work work = {0};

	query.keys = (Datum *) DatumGetPointer(OidFunctionCall7Coll(
		support_function(index, column, GIN_EXTRACTQUERY_PROC), collation, pattern,
		PointerGetDatum(&query.count), strategy, PointerGetDatum(&partial), PointerGetDatum(&extra),
		PointerGetDatum(&nulls), PointerGetDatum(&mode)));
	fmgr_info(support_function(index, column, GIN_CONSISTENT_PROC), &consistent);

	bool *present = palloc(query.count * sizeof(bool));
	bool recheck;

	for (const Trigrams *value = sample; value < sample + SAMPLE_VALUES; value++)
	{
		for (int i = 0; i < query.count; i++)
		{
			present[i] = has_trigram(*value, query.keys[i]);
			work.entries += present[i];
		}
		work.candidates += DatumGetBool(FunctionCall6Coll(
			&consistent, collation, PointerGetDatum(present), strategy, pattern,
			Int32GetDatum(query.count), PointerGetDatum(extra), PointerGetDatum(&recheck)));
	}
	return (Work){work.candidates / SAMPLE_VALUES, work.entries / SAMPLE_VALUES};
}

/* Returns false for a condition that it knows nothing of. */
static bool
estimate_work(PlannerInfo *root, const IndexOptInfo *index, int column, const OpExpr *condition,
              Work *work)
{
	if (!IsA(condition, OpExpr) || !is_served_by_ours(index->rel, condition))
		return false;

	const Const *pattern = (Const *) estimate_expression_value(root, lsecond(condition->args));
	Oid extract = support_function(index, column, GIN_EXTRACTVALUE_PROC);
	Trigrams sample[SAMPLE_VALUES] = {0};
	VariableStatData statistics;

	if (!IsA(pattern, Const) || pattern->constisnull ||
	    strcmp(get_func_name(extract), "gin_extract_value_trgm") != 0)
		return false;
	examine_variable(root, linitial(condition->args), (int) index->rel->relid, &statistics);

	bool is_known = HeapTupleIsValid(statistics.statsTuple) &&
	                statistic_proc_security_check(&statistics, extract);

	if (is_known)
	{
		sample_column(&statistics, extract, index->indexcollations[column], sample);
		*work = search_sample(index, column, condition->opno, pattern->constvalue, sample);
	}
	ReleaseVariableStats(statistics);
	return is_known;
}

static void
estimate_trigram_scan(PlannerInfo *root, IndexPath *path, double loops, Cost *startup, Cost *total,
                      Selectivity *selectivity, double *correlation, double *pages)
{
	const IndexOptInfo *index = path->indexinfo;
	Work all = {1, 0};
	ListCell *cell;

	gincostestimate(root, path, loops, startup, total, selectivity, correlation, pages);
	foreach (cell, path->indexclauses)
	{
		const IndexClause *clause = lfirst(cell);
		const Expr *condition = linitial_node(RestrictInfo, clause->indexquals)->clause;
		Work work;

		if (!estimate_work(root, index, clause->indexcol, (const OpExpr *) condition, &work))
			return;
		all = (Work){all.candidates * work.candidates, all.entries + work.entries};
	}
	if (path->indexclauses == NIL)
		return;
	*selectivity = Max(*selectivity, all.candidates * index->tuples / Max(index->rel->tuples, 1));
	*selectivity = Min(*selectivity, 1);
	*total += (all.entries * ENTRY_COST * index->tuples +
	           *selectivity * CANDIDATE_COST * index->rel->tuples) *
	          cpu_operator_cost;
}

/* Indexes are costed in order. Ours go last, since another's cheap path spares the summaries. */
static void
consider_indexes(PlannerInfo *root, Oid id, bool is_parent, RelOptInfo *table)
{
	List *ours = NIL;
	List *others = NIL;
	ListCell *cell;

	if (next_hook != NULL)
		next_hook(root, id, is_parent, table);
	foreach (cell, table->indexlist)
		if (is_ours(lfirst(cell)))
			ours = lappend(ours, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	if (ours == NIL)
		return;
	table->indexlist = list_concat_copy(others, ours);
	foreach (cell, others)
		if (((IndexOptInfo *) lfirst(cell))->amcostestimate == (void (*)()) gincostestimate)
			((IndexOptInfo *) lfirst(cell))->amcostestimate = (void (*)()) estimate_trigram_scan;
}

void
trigram_cost_init(void)
{
	next_hook = get_relation_info_hook;
	get_relation_info_hook = consider_indexes;
}
