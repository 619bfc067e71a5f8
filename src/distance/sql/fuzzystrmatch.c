/*
 * Stands in for fuzzystrmatch's levenshtein and levenshtein_less_equal, where every edit costs 1.
 * They are thin wrappers of the server's own varstr_levenshtein_less_equal(), which decides here
 * too wherever a batch is unsure: for texts past its limit, mostly by raising its error.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "distance/sql/measures.h"

/* The costs of inserting, deleting and replacing, which come before any bound. */
#define COSTS 3

/* About 50 short rows. The server is through fewer before a batch is set up. */
#define MIN_NODE_COST 1.6

/* By their counts of arguments. */
static const char *const symbols[] = {
	[SIDES] = "levenshtein",
	[SIDES + 1] = "levenshtein_less_equal",
	[SIDES + COSTS] = "levenshtein_with_costs",
	[SIDES + COSTS + 1] = "levenshtein_less_equal_with_costs",
};

static char *
text_of_function(HeapTuple function, AttrNumber attribute)
{
	bool is_null;
	Datum value = SysCacheGetAttr(PROCOID, function, attribute, &is_null);

	return is_null ? "" : TextDatumGetCString(value);
}

/* PostgreSQL 18 and packagers may leave the folder out. */
static bool
is_fuzzystrmatch(const char *library)
{
	const char *slash = last_dir_separator(library);

	return strcmp(slash != NULL ? slash + 1 : library, "fuzzystrmatch") == 0;
}

static bool
is_declared_as_shipped(Form_pg_proc function, int count)
{
	if (function->prolang != ClanguageId || function->pronargs != count ||
	    function->prorettype != INT4OID || function->proretset || !function->proisstrict ||
	    function->provolatile != PROVOLATILE_IMMUTABLE)
		return false;
	for (int i = 0; i < count; i++)
		if (function->proargtypes.values[i] != (i < SIDES ? TEXTOID : INT4OID))
			return false;
	return true;
}

/* Going by the library and the symbol holds whatever the function's name and schema. */
static bool
is_levenshtein(Oid funcid, int count)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(funcid));

	if (!HeapTupleIsValid(function))
		return false;

	bool is_it = is_declared_as_shipped((Form_pg_proc) GETSTRUCT(function), count) &&
	             strcmp(text_of_function(function, Anum_pg_proc_prosrc), symbols[count]) == 0 &&
	             is_fuzzystrmatch(text_of_function(function, Anum_pg_proc_probin));

	ReleaseSysCache(function);
	return is_it;
}

static bool
is_one(const Const *cost)
{
	return IsA(cost, Const) && !cost->constisnull && DatumGetInt32(cost->constvalue) == 1;
}

bool
is_fuzzystrmatch_call(Oid funcid, List **args)
{
	int count = list_length(*args);

	if (funcid < FirstNormalObjectId || count >= (int) lengthof(symbols) ||
	    symbols[count] == NULL || !is_levenshtein(funcid, count))
		return false;
	if (count < SIDES + COSTS)
		return true;
	for (int i = SIDES; i < SIDES + COSTS; i++)
		if (!is_one(list_nth(*args, i)))
			return false;
	*args = list_concat(list_make2(linitial(*args), lsecond(*args)),
	                    list_copy_tail(*args, SIDES + COSTS));
	return true;
}

/* A negative bound is none. */
static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	int32 bound = count > SIDES ? DatumGetInt32(args[SIDES].value) : -1;

	return distance_program(&fuzzystrmatch_function, MEASURE_FUZZYSTRMATCH,
	                        bound < 0 ? PG_INT32_MAX : bound);
}

static Datum
result(void *program, Batch *batch, int row)
{
	if (batch->numbers[row] != NUMBER_UNSURE)
		return Int32GetDatum(batch->numbers[row]);

	Span a = batch->texts[OLD][row];
	Span b = batch->texts[NEW][row];

	return Int32GetDatum(varstr_levenshtein_less_equal(
		(const char *) a.data, (int) a.length, (const char *) b.data, (int) b.length, 1, 1, 1,
		((DistanceProgram *) program)->max_distance, false));
}

const BatchFunction fuzzystrmatch_function = {
	.is_operator = true,
	DISTANCE_NUMBER_MEMBERS,
	.least_node_cost = MIN_NODE_COST,
	.prepare = prepare,
	.result = result,
};
