/*
 * Compiles the plan's conditions and target list with each batched call replaced by a callback.
 *
 * The executor's one way to call back into an extension from an expression is a parameter with a
 * paramCompile hook, as PL/pgSQL uses for its variables. So a call becomes a parameter with a
 * negative number, and our hook stands in for the query's own while the expressions are compiled.
 */
#include "compat.h"

#include "executor/execExpr.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "nodes/params.h"

#include "executor/expressions.h"
#include "executor/state.h"

typedef struct Compiling
{
	BatchScan *scan;
	ParamListInfo real_parameters;
} Compiling;

static Call *
find_call(const BatchScan *scan, const Node *node)
{
	ListCell *cell;

	foreach (cell, scan->calls)
		if (equal(((Call *) lfirst(cell))->expression, node))
			return lfirst(cell);
	return NULL;
}

static Node *
replace_calls(Node *node, void *scan) /* NOLINT(misc-no-recursion) */
{
	if (node == NULL || IsA(node, SubPlan))
		return node;

	const Call *call = find_call(scan, node);

	if (call == NULL)
		return expression_tree_mutator(node, replace_calls, scan);

	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = -1 - call->number;
	parameter->paramtype = exprType(node);
	parameter->paramtypmod = -1;
	parameter->paramcollid = exprCollation(node);
	parameter->location = -1;
	return (Node *) parameter;
}

static void
evaluate_call(ExprState *state, ExprEvalStep *step, ExprContext *context)
{
	*step->resvalue = call_result(step->d.cparam.paramarg, context, step->resnull);
}

static void
compile_parameter(ParamListInfo ours, Param *parameter, ExprState *state, Datum *value,
                  bool *is_null)
{
	const Compiling *compiling = ours->paramCompileArg;
	ParamListInfo real = compiling->real_parameters;
	ExprEvalStep step = {.resvalue = value, .resnull = is_null};

	if (parameter->paramid < 0)
	{
		step.opcode = EEOP_PARAM_CALLBACK;
		step.d.cparam.paramfunc = evaluate_call;
		step.d.cparam.paramarg = list_nth(compiling->scan->calls, -1 - parameter->paramid);
	}
	else if (real != NULL && real->paramCompile != NULL)
	{
		real->paramCompile(real, parameter, state, value, is_null);
		return;
	}
	else
	{
		step.opcode = EEOP_PARAM_EXTERN;
		step.d.param.paramid = parameter->paramid;
		step.d.param.paramtype = parameter->paramtype;
	}
	ExprEvalPushStep(state, &step);
}

static void
find_filters(BatchScan *scan, List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		bool negated = is_notclause(lfirst(cell));
		Call *call =
			find_call(scan, negated ? (Node *) get_notclausearg(lfirst(cell)) : lfirst(cell));

		if (call == NULL)
			return;

		Filter *filter = palloc(sizeof(Filter));

		*filter = (Filter){call, negated ? VERDICT_TRUE : VERDICT_FALSE};
		scan->filters = lappend(scan->filters, filter);
	}
}

/*
 * The server has already compiled these expressions as they stand, which checked the right to call
 * each function. That was for a virtual slot, and ours holds heap tuples, so all is made anew.
 */
void
rewrite_expressions(BatchScan *scan, int ahead_count)
{
	PlanState *state = &scan->node.ss.ps;
	const Scan *plan = (Scan *) state->plan;
	List *conditions = list_copy_tail(plan->plan.qual, ahead_count);
	List *targets = plan->plan.targetlist;
	TupleDesc descriptor = scan->node.ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	ListCell *cell;

	state->subPlan = NIL;
	ExecInitScanTupleSlot(state->state, &scan->node.ss, descriptor, &TTSOpsHeapTuple);
	state->ps_ExprContext->ecxt_scantuple = scan->node.ss.ss_ScanTupleSlot;
	scan->ahead = ExecInitQual(list_truncate(list_copy(plan->plan.qual), ahead_count), state);
	foreach (cell, batchable_calls((Node *) list_make2(conditions, targets)))
		scan->calls = lappend(scan->calls, call_create(scan, lfirst(cell)));
	find_filters(scan, conditions);

	Compiling compiling = {scan, state->state->es_param_list_info};
	ParamListInfoData hook = {.paramCompile = compile_parameter, .paramCompileArg = &compiling};

	state->state->es_param_list_info = &hook;
	state->qual = ExecInitQual((List *) replace_calls((Node *) conditions, scan), state);
	if (state->ps_ProjInfo != NULL)
		state->ps_ProjInfo = ExecBuildProjectionInfo((List *) replace_calls((Node *) targets, scan),
		                                             state->ps_ExprContext,
		                                             state->ps_ResultTupleSlot, state, descriptor);
	else
		state->resultops = &TTSOpsHeapTuple;
	state->state->es_param_list_info = compiling.real_parameters;
}
