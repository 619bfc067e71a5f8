/*
 * The planner support function of every value shape. Being asked at all loads this library, in
 * time for its executor hook to see a connection's first query.
 */
#include "compat.h"

#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"

#include "pipeline/function.h"

PG_FUNCTION_INFO_V1(gpugrep_support);

static Node *
ask_function(Oid funcid, Node *request)
{
	const BatchFunction *function = batch_function_of(funcid);

	return function != NULL && function->support != NULL ? function->support(request) : NULL;
}

static Node *
estimate_cost(SupportRequestCost *request)
{
	const BatchFunction *function = batch_function_of(request->funcid);

	if (function == NULL)
		return NULL;
	request->startup = 0;
	request->per_tuple = function->single_cost * cpu_operator_cost;
	return (Node *) request;
}

Datum
gpugrep_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestCost))
		PG_RETURN_POINTER(estimate_cost((SupportRequestCost *) request));
	if (IsA(request, SupportRequestSelectivity))
		PG_RETURN_POINTER(ask_function(((SupportRequestSelectivity *) request)->funcid, request));
	if (IsA(request, SupportRequestIndexCondition))
		PG_RETURN_POINTER(
			ask_function(((SupportRequestIndexCondition *) request)->funcid, request));
	PG_RETURN_POINTER(NULL);
}
