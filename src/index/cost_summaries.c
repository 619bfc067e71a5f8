/*
 * No statistic says how many segments have a literal, but their summaries do. So the planner puts a
 * constant pattern to a few of them. What it compiles for that is cached, and the scan reuses it.
 */
#include "compat.h"

#include "access/genam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "index/cost.h"
#include "index/search.h"
#include "regex/sql/cache.h"

#define SAMPLED_SEGMENTS 16

/* Even a literal that no row has passes a few summaries in a hundred. */
#define CHANCE_PASSES 0.3

/* More could take longer to compile than another index takes to answer the query. */
#define MAX_SAMPLED_PATTERNS 32

typedef struct Sampling
{
	PlannerInfo *root;
	IndexSearch *search;
	Node *condition;
} Sampling;

/* The function that is true where the condition is, or NULL. */
static const BatchFunction *
function_of(const Node *condition, List **args, Oid *collation)
{
	const OpExpr *plain = (const OpExpr *) condition;
	const ScalarArrayOpExpr *array = (const ScalarArrayOpExpr *) condition;
	const FuncExpr *call = (const FuncExpr *) condition;
	const BatchFunction *function = NULL;
	bool negated = false;

	if (IsA(condition, OpExpr))
	{
		function = batch_operator_of(plain->opfuncid, QUANTIFIER_NONE, &negated);
		*args = plain->args;
	}
	else if (IsA(condition, ScalarArrayOpExpr))
	{
		function = batch_operator_of(array->opfuncid,
		                             array->useOr ? QUANTIFIER_ANY : QUANTIFIER_ALL, &negated);
		*args = array->args;
	}
	else if (IsA(condition, FuncExpr))
	{
		function = batch_operator_of(call->funcid, QUANTIFIER_NONE, &negated);
		function = function != NULL ? function : batch_function_of(call->funcid);
		*args = call->args;
	}
	*collation = exprInputCollation(condition);
	return negated ? NULL : function;
}

static bool
is_long_array(Datum datum)
{
	const ArrayType *array = (const ArrayType *) DatumGetPointer(datum);

	return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > MAX_SAMPLED_PATTERNS;
}

static void
add_step(void *argument)
{
	static const Sink true_rows = {SINK_ROWS, .bounds = {VERDICT_TRUE, VERDICT_TRUE}};
	const Sampling *sampling = argument;
	NullableDatum values[MAX_FUNCTION_ARGS] = {{0}};
	List *args = NIL;
	Oid collation;
	const BatchFunction *function = function_of(sampling->condition, &args, &collation);

	if (function == NULL || function->may_match == NULL || function->yield != YIELD_VERDICT)
		return;
	for (int i = function->text_count; i < list_length(args); i++)
	{
		const Const *value = (Const *) estimate_expression_value(sampling->root, list_nth(args, i));

		if (!IsA(value, Const) || value->constisnull)
			return;
		values[i].value = value->constlen < 0 ? PointerGetDatum(PG_DETOAST_DATUM(value->constvalue))
		                                      : value->constvalue;
	}
	if (IsA(sampling->condition, ScalarArrayOpExpr) && is_long_array(values[1].value))
		return;

	void *program = function->prepare(values, list_length(args), collation);

	if (program != NULL)
		search_add_step(sampling->search, function, program, &true_rows);
}

/* The last segment has no summary, and a summary's page is read for each of the others. */
static double
sample(IndexSearch *search)
{
	uint32 summarised = search->reader.segments - 1;
	uint32 count = Min(summarised, SAMPLED_SEGMENTS);
	double passed = CHANCE_PASSES;

	for (uint64 i = 0; i < count; i++)
	{
		uint32 number = (uint32) (i * summarised / count);
		SegmentState state = reader_state(&search->reader, number);

		passed += page_source_may_match(&search->pages, number, &state);
	}

	double share = passed / (count + CHANCE_PASSES) + 1.0 / SEGMENT_PAGES;

	return Min(1, (share * summarised + 1) / search->reader.segments);
}

/* Asking takes several times as long as a look-up by key, so it is done only if it could matter. */
static bool
is_outdone(const IndexOptInfo *index)
{
	Cost one_segment = index_search_cost(index, (double) SEGMENT_PAGES / index->pages, 0);
	ListCell *cell;

	foreach (cell, index->rel->pathlist)
	{
		const Path *rival = lfirst(cell);

		if (IsA(rival, IndexPath) && rival->param_info == NULL && rival->total_cost < one_segment)
			return true;
	}
	return false;
}

double
index_share_read(PlannerInfo *root, const IndexOptInfo *index, const List *conditions)
{
	if (index->hypothetical || index->pages <= segment_block(2) ||
	    index_resident_share(index) == 1 || is_outdone(index))
		return 1;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep estimate", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Relation relation = index_open(index->indexoid, NoLock);
	IndexSearch *search = search_create(relation, NULL, NULL);
	ListCell *cell;

	foreach (cell, search->reader.has_directory && search->reader.segments > 1 ? conditions : NIL)
		regex_try(add_step, &(Sampling){root, search, lfirst(cell)});

	double share = search->pages.required != NIL ? sample(search) : 1;

	index_close(relation, NoLock);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return share;
}
