/* Lets the planner treat gpu_regex_match as ~ or ~*, for row estimates and for indexes. */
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

#include "functions/functions.h"
#include "index/method.h"
#include "index/query.h"
#include "patterns/regex_cache.h"

static text *
constant_text(Node *expression)
{
	if (!IsA(expression, Const) || castNode(Const, expression)->constisnull)
		return NULL;
	return DatumGetTextPP(castNode(Const, expression)->constvalue);
}

/*
 * The operator that does the same as a call, if there is one. There is none for a bad pattern,
 * which would fail while the query is planned, even if no row ever reached it.
 */
static Oid
equivalent_operator(PlannerInfo *root, Oid function, List *args, Oid collation)
{
	if (kernel_of_function(function) != &regex_match_kernel || list_length(args) != 3 ||
	    !OidIsValid(collation) || !get_collation_isdeterministic(collation))
		return InvalidOid;

	text *pattern = constant_text(estimate_expression_value(root, lsecond(args)));
	text *flags = constant_text(lthird(args));
	char *error;

	if (flags == NULL)
		return InvalidOid;

	/* An unknown pattern is for later. Any good one serves to check the flags. */
	const Regex *regex =
		regex_try_to_acquire(pattern != NULL ? pattern : flags, flags, collation, &error);

	if (regex == NULL || (regex->source.flags & ~REG_ICASE) != (REG_ADVANCED | REG_NOSUB))
		return InvalidOid;
	return regex->source.flags & REG_ICASE ? OID_TEXT_ICREGEXEQ_OP : OID_TEXT_REGEXEQ_OP;
}

static Node *
estimate(SupportRequestSelectivity *request)
{
	Oid stand_in =
		equivalent_operator(request->root, request->funcid, request->args, request->inputcollid);

	if (!OidIsValid(stand_in))
		return NULL;

	List *operands = list_make2(linitial(request->args), lsecond(request->args));

	request->selectivity =
		request->is_join ? join_selectivity(request->root, stand_in, operands, request->inputcollid,
	                                        request->jointype, request->sjinfo)
						 : restriction_selectivity(request->root, stand_in, operands,
	                                               request->inputcollid, request->varRelid);
	return (Node *) request;
}

static Expr *
flagged_operand(const FuncExpr *call)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->array_typeid = TEXTARRAYOID;
	array->array_collid = call->inputcollid;
	array->element_typeid = TEXTOID;
	array->elements = list_make2(lsecond(call->args), lthird(call->args));
	array->location = -1;
	return (Expr *) eval_const_expressions(NULL, (Node *) array);
}

/* Any index can be given ~ or ~*. Ours takes the other flags too, through an operator of its own.
 */
static Node *
index_conditions(SupportRequestIndexCondition *request)
{
	const FuncExpr *call = (FuncExpr *) request->node;

	if (!IsA(call, FuncExpr) || request->indexarg != 0 ||
	    kernel_of_function(call->funcid) != &regex_match_kernel ||
	    (OidIsValid(request->indexcollation) && request->indexcollation != call->inputcollid) ||
	    !is_pseudo_constant_for_index(request->root, (Node *) list_copy_tail(call->args, 1),
	                                  request->index))
		return NULL;

	Oid stand_in = equivalent_operator(request->root, call->funcid, call->args, call->inputcollid);
	Expr *operand = lsecond(call->args);

	if (!OidIsValid(stand_in) && is_gpugrep_method(request->index->relam))
	{
		stand_in = get_opfamily_member(request->opfamily, TEXTOID, TEXTARRAYOID, STRATEGY_FLAGGED);
		operand = flagged_operand(call);
	}
	if (!OidIsValid(stand_in) || !op_in_opfamily(stand_in, request->opfamily))
		return NULL;
	request->lossy = false;
	return (Node *) list_make1(make_opclause(stand_in, BOOLOID, false, linitial(call->args),
	                                         operand, InvalidOid, call->inputcollid));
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
