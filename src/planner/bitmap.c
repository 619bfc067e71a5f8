/*
 * A bitmap scan evaluates its index conditions, and a partial index's predicate, only on the pages
 * that the index is unsure of. They are not even in an order that is safe on other rows: val::int
 * may come before the predicate that says that val is a number. But a trigram index is unsure of
 * every row that it finds for a pattern, and then the recheck is most of the work.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "planner/bitmap.h"
#include "planner/expressions.h"

static bool
is_gin_or_gist(Oid index)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		return false;

	Oid method = ((Form_pg_class) GETSTRUCT(tuple))->relam;

	ReleaseSysCache(tuple);
	return method == GIN_AM_OID || method == GIST_AM_OID;
}

static bool
is_unsure(const Plan *bitmap) /* NOLINT(misc-no-recursion) */
{
	bool is_or = IsA(bitmap, BitmapOr);
	ListCell *cell;

	check_stack_depth();
	if (IsA(bitmap, BitmapIndexScan))
		return has_batch_call((Node *) ((const BitmapIndexScan *) bitmap)->indexqualorig, NULL) &&
		       is_gin_or_gist(((const BitmapIndexScan *) bitmap)->indexid);
	foreach (cell, is_or ? ((const BitmapOr *) bitmap)->bitmapplans
	                     : ((const BitmapAnd *) bitmap)->bitmapplans)
		if (is_unsure(lfirst(cell)) != is_or)
			return !is_or;
	return is_or;
}

/* Some other operator class may be sure of a row, so nothing but the searches may be at stake. */
static bool
only_searches(const List *conditions) /* NOLINT(misc-no-recursion) */
{
	CallShape shape;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (IsA(condition, BoolExpr)
		        ? !only_searches(castNode(BoolExpr, condition)->args)
		        : !is_harmless(is_batch_call(condition, &shape) ? linitial(shape.args) : condition,
		                       false))
			return false;
	}
	return true;
}

bool
rechecks_every_row(const BitmapHeapScan *scan)
{
	return is_unsure(scan->scan.plan.lefttree) && only_searches(scan->bitmapqualorig);
}
