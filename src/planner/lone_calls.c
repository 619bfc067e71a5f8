/*
 * A function in FROM, or a set-returning one in a select list, is called by a node of its own, with
 * no expression that GpuBatch could take over. If it is one of the server's that we stand in for,
 * the node is pointed at our function instead, which can then take an Offer as any of ours does.
 * The plan, and so the check of the right to call the function, stay as they are.
 */
#include "compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/expressions.h"
#include "planner/lone_calls.h"
#include "planner/secrecy.h"

/* A subquery's result that is still to be worked out is not one of a loop's parameters. */
static bool
changes_by_row(Node *node, void *state) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC)
		return ((EState *) state)->es_param_exec_vals[castNode(Param, node)->paramid].execPlan ==
		       NULL;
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

	if (!secrecy.forbids_all && secrecy.first_barrier == 0)
		call->func.fn_addr = shape.function->entry;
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
