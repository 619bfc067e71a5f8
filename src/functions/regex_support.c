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

#include "functions/module.h"
#include "functions/regex_cache.h"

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

static Node *
index_conditions(SupportRequestIndexCondition *request)
{
	if (!IsA(request->node, FuncExpr) || request->indexarg != 0)
		return NULL;

	const FuncExpr *call = (FuncExpr *) request->node;
	Oid stand_in = equivalent_operator(request->root, call->funcid, call->args, call->inputcollid);

	if (!OidIsValid(stand_in) || !op_in_opfamily(stand_in, request->opfamily) ||
	    (OidIsValid(request->indexcollation) && request->indexcollation != call->inputcollid) ||
	    !is_pseudo_constant_for_index(request->root, lsecond(call->args), request->index))
		return NULL;
	request->lossy = false;
	return (Node *) list_make1(make_opclause(stand_in, BOOLOID, false, linitial(call->args),
	                                         lsecond(call->args), InvalidOid, call->inputcollid));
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
