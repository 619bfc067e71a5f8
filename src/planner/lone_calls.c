/*
 * A function in FROM, or a set-returning one in a select list, is called by a node of its own, with
 * no expression that GpuBatch could take over. If it is one of the server's that we stand in for,
 * the node is pointed at our function instead, which can then take an Offer as any of ours does.
 * The plan, and so the check of the right to call the function, stay as they are.
 */
#include "compat.h"

#include "access/detoast.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pipeline/patience.h"
#include "planner/expressions.h"
#include "planner/lone_calls.h"
#include "planner/secrecy.h"

typedef struct Waiting
{
	FmgrInfo stock;
	PGFunction entry;
	int patience;
} Waiting;

/* Calls the server's function until patience runs out, but never leaves it in the midst of a set.
 */
static Datum
call_patiently(PG_FUNCTION_ARGS)
{
	FmgrInfo *info = fcinfo->flinfo;
	Waiting *waiting = info->fn_extra;

	if (waiting->stock.fn_extra == NULL &&
	    !spend_patience(&waiting->patience, toast_raw_datum_size(PG_GETARG_DATUM(0))))
	{
		info->fn_addr = waiting->entry;
		info->fn_extra = NULL;
		return FunctionCallInvoke(fcinfo);
	}
	fcinfo->flinfo = &waiting->stock;

	Datum result = FunctionCallInvoke(fcinfo);

	fcinfo->flinfo = info;
	return result;
}

/* Only the result of a subquery that takes nothing from outside is sure to stay the same. */
static bool
parameter_changes(const Param *parameter, const EState *state)
{
	const SubPlanState *subquery = state->es_param_exec_vals[parameter->paramid].execPlan;

	return subquery == NULL || !bms_is_empty(subquery->planstate->plan->extParam);
}

static bool
changes_by_row(Node *node, void *state) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC)
		return parameter_changes((Param *) node, state);
	return node != NULL && (IsA(node, Var) || IsA(node, SubPlan) ||
	                        expression_tree_walker(node, changes_by_row, state));
}

/* Compiling pays only for a pattern that meets many texts. */
static void
redirect(Node *node, EState *state)
{
	SetExprState *call = (SetExprState *) node;
	CallShape shape;

	if (!IsA(node, SetExprState) || !IsA(call->expr, FuncExpr) || call->elidedFuncState != NULL ||
	    !is_batch_call((Node *) call->expr, &shape) || !shape.function->is_operator ||
	    shape.function->entry == NULL)
		return;

	Node *options = (Node *) list_copy_tail(shape.args, 1);

	if (!changes_by_row(linitial(shape.args), state) || changes_by_row(options, state) ||
	    contain_volatile_functions(options))
		return;

	Secrecy secrecy = secrecy_of(state->es_plannedstmt);

	if (secrecy.forbids_all || secrecy.first_barrier != 0)
		return;

	Waiting *waiting = MemoryContextAlloc(call->func.fn_mcxt, sizeof(Waiting));

	*waiting = (Waiting){call->func, shape.function->entry, first_patience(state->es_plannedstmt)};
	call->func.fn_addr = call_patiently;
	call->func.fn_extra = waiting;
}

static bool
redirect_in(PlanState *node, void *unused) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL)
		return false;
	for (int i = 0; IsA(node, ProjectSetState) && i < ((ProjectSetState *) node)->nelems; i++)
		redirect(((ProjectSetState *) node)->elems[i], node->state);

	/* The struct for each function is private, but begins with its SetExprState. */
	if (IsA(node, FunctionScanState))
		redirect(*(Node **) ((FunctionScanState *) node)->funcstates, node->state);
	return planstate_tree_walker(node, redirect_in, NULL);
}

void
redirect_lone_calls(PlanState *top)
{
	redirect_in(top, NULL);
}
