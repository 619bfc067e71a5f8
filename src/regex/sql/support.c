/* Lets the planner treat gpu_regex_match as an operator, for row estimates and for indexes. */
#include "compat.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "regex/regex.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "regex/sql/operators.h"
#include "regex/sql/cache.h"

/* A call's arguments, as the planner shows them. */
typedef struct Call
{
	PlannerInfo *root;
	Oid function;
	List *args;
	Oid collation;
} Call;

static text *
constant_text(Node *expression)
{
	if (!IsA(expression, Const) || castNode(Const, expression)->constisnull)
		return NULL;
	return DatumGetTextPP(castNode(Const, expression)->constvalue);
}

static text *
likely_text(const Call *call, int argument)
{
	return constant_text(estimate_expression_value(call->root, list_nth(call->args, argument)));
}

static bool
is_regex_match(const Call *call)
{
	return batch_function_of(call->function) == &regex_match_function &&
	       list_length(call->args) == 3 && OidIsValid(call->collation) &&
	       get_collation_isdeterministic(call->collation);
}

/* An estimator would fail on a bad pattern, even if no row ever reached it. */
static bool
is_bad(const Call *call)
{
	text *pattern = likely_text(call, 1);
	text *flags = likely_text(call, 2);
	char *error;

	return pattern != NULL && flags != NULL &&
	       regex_try_to_acquire(pattern, flags, call->collation, &error) == NULL;
}

/* An estimator would put its sample rows to the server's matcher, for a millisecond each. */
static bool
has_many_words(const Call *call)
{
	text *pattern = likely_text(call, 1);
	text *flags = likely_text(call, 2);

	return pattern != NULL && flags != NULL &&
	       regex_acquire(pattern, flags, call->collation)->words != NULL;
}

/* The server's operator that does the same as a call, if there is one. */
static Oid
equivalent_operator(const Call *call)
{
	text *flags = constant_text(lthird(call->args));
	char *error;

	/* Any good pattern serves to check the flags. */
	const Regex *regex =
		flags != NULL ? regex_try_to_acquire(flags, flags, call->collation, &error) : NULL;

	if (regex == NULL || (regex->source.flags & ~REG_ICASE) != (REG_ADVANCED | REG_NOSUB))
		return InvalidOid;
	return regex->source.flags & REG_ICASE ? OID_TEXT_ICREGEXEQ_OP : OID_TEXT_REGEXEQ_OP;
}

/* The call as value ~@ ARRAY[pattern, flags]. */
static OpExpr *
as_flagged(const Call *call)
{
	ArrayExpr *array = makeNode(ArrayExpr);
	Oid id = GetSysCacheOid4(OPERNAMENSP, Anum_pg_operator_oid, CStringGetDatum("~@"),
	                         ObjectIdGetDatum(TEXTOID), ObjectIdGetDatum(TEXTARRAYOID),
	                         ObjectIdGetDatum(get_func_namespace(call->function)));

	array->array_typeid = TEXTARRAYOID;
	array->array_collid = call->collation;
	array->element_typeid = TEXTOID;
	array->elements = list_copy_tail(call->args, 1);
	array->location = -1;
	return (OpExpr *) make_opclause(id, BOOLOID, false, linitial(call->args), (Expr *) array,
	                                InvalidOid, call->collation);
}

static OpExpr *
as_operator(const Call *call)
{
	Oid id = equivalent_operator(call);

	if (!OidIsValid(id))
		return as_flagged(call);
	return (OpExpr *) make_opclause(id, BOOLOID, false, linitial(call->args), lsecond(call->args),
	                                InvalidOid, call->collation);
}

static Node *
estimate(SupportRequestSelectivity *request)
{
	Call call = {request->root, request->funcid, request->args, request->inputcollid};

	if (!is_regex_match(&call) || is_bad(&call) || has_many_words(&call))
		return NULL;

	const OpExpr *stand_in = as_operator(&call);

	request->selectivity =
		request->is_join ? join_selectivity(call.root, stand_in->opno, stand_in->args,
	                                        call.collation, request->jointype, request->sjinfo)
						 : restriction_selectivity(call.root, stand_in->opno, stand_in->args,
	                                               call.collation, request->varRelid);
	return (Node *) request;
}

/* Our index is always given ~@, which tells it that gpugrep.device = gpu allows no fallback. */
static Node *
index_conditions(SupportRequestIndexCondition *request)
{
	const FuncExpr *node = (FuncExpr *) request->node;

	if (!IsA(node, FuncExpr) || request->indexarg != 0)
		return NULL;

	Call call = {request->root, node->funcid, node->args, node->inputcollid};

	if (!is_regex_match(&call) ||
	    (OidIsValid(request->indexcollation) && request->indexcollation != call.collation) ||
	    !is_pseudo_constant_for_index(call.root, (Node *) list_copy_tail(call.args, 1),
	                                  request->index))
		return NULL;

	OpExpr *stand_in = as_flagged(&call);

	if (!op_in_opfamily(stand_in->opno, request->opfamily))
	{
		if (is_bad(&call))
			return NULL;
		stand_in = as_operator(&call);
	}
	if (!op_in_opfamily(stand_in->opno, request->opfamily))
		return NULL;
	request->lossy = false;
	return (Node *) list_make1(stand_in);
}

Node *
regex_match_support(Node *request)
{
	if (IsA(request, SupportRequestSelectivity))
		return estimate((SupportRequestSelectivity *) request);
	if (IsA(request, SupportRequestIndexCondition))
		return index_conditions((SupportRequestIndexCondition *) request);
	return NULL;
}
