/*
 * The planner support function of every value shape. Being asked at all loads this library, in
 * time for its executor hook to see a connection's first query.
 */
#include "compat.h"

#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"

#include "pipeline/functions.h"

PG_FUNCTION_INFO_V1(gpugrep_support);

Datum
gpugrep_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestCost))
		PG_RETURN_POINTER(regex_match_support(request));

	SupportRequestCost *cost = (SupportRequestCost *) request;
	const BatchFunction *function = batch_function_of(cost->funcid);

	if (function == NULL)
		PG_RETURN_POINTER(NULL);
	cost->startup = 0;
	cost->per_tuple = function->single_cost * cpu_operator_cost;
	PG_RETURN_POINTER(cost);
}
