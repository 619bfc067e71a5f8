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
#include "utils/rel.h"

#include "nodes/batch.h"

typedef struct Compiling
{
	BatchScan *scan;
	ParamListInfo real_parameters;
} Compiling;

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
	*step->resvalue = call_result(step->d.cparam.paramarg, NULL, step->resnull);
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
create_calls(BatchScan *scan, List *conditions, List *offers)
{
	List *target_list = scan->node.ss.ps.plan->targetlist;
	ListCell *cell;

	foreach (cell, column_calls((Node *) list_make3(conditions, target_list, offers)))
	{
		Call *call = find_call(scan, lfirst(cell));

		if (call == NULL)
			call = call_create(scan, lfirst(cell));
		if (list_member(offers, call->expression))
			scan->offers = lappend(scan->offers, call);
	}
	scan->condition_count = list_length(conditions);
	foreach (cell, conditions)
	{
		Filter *filter = filter_create(scan, lfirst(cell));

		if (filter == NULL)
			break;
		scan->filters = lappend(scan->filters, filter);
	}
}

/* The slot stands for the outer plan, or else for the scanned relation. */
void
create_slot(BatchScan *scan)
{
	PlanState *state = &scan->node.ss.ps;

	if (outerPlanState(state) != NULL)
	{
		scan->slot = ExecInitExtraTupleSlot(state->state, ExecGetResultType(outerPlanState(state)),
		                                    &TTSOpsVirtual);
		state->outerops = &TTSOpsVirtual;
		state->outeropsset = state->outeropsfixed = true;
		state->ps_ExprContext->ecxt_outertuple = scan->slot;
		return;
	}
	ExecInitScanTupleSlot(state->state, &scan->node.ss,
	                      RelationGetDescr(scan->node.ss.ss_currentRelation), &TTSOpsHeapTuple);
	scan->slot = scan->node.ss.ss_ScanTupleSlot;
	state->ps_ExprContext->ecxt_scantuple = scan->slot;
	if (state->ps_ProjInfo == NULL)
		state->resultops = &TTSOpsHeapTuple;
}

/*
 * The server has already compiled these expressions as they stand, which checked the right to call
 * each function. That was for another kind of slot, so all of them are compiled anew.
 */
void
compile_expressions(BatchScan *scan, int harmless_count, int drained_count, List *offers)
{
	PlanState *state = &scan->node.ss.ps;
	List *early = list_truncate(list_copy(state->plan->qual), harmless_count + drained_count);
	List *conditions = list_copy_tail(state->plan->qual, list_length(early));

	state->subPlan = NIL;
	scan->drained_quals = ExecInitQual(list_copy_tail(early, harmless_count), state);
	scan->harmless_quals = ExecInitQual(list_truncate(early, harmless_count), state);
	create_calls(scan, conditions, offers);

	Compiling compiling = {scan, state->state->es_param_list_info};
	ParamListInfoData hook = {.paramCompile = compile_parameter, .paramCompileArg = &compiling};

	state->state->es_param_list_info = &hook;
	state->qual = ExecInitQual((List *) replace_calls((Node *) conditions, scan), state);
	if (state->ps_ProjInfo != NULL || outerPlanState(state) != NULL)
		state->ps_ProjInfo = ExecBuildProjectionInfo(
			(List *) replace_calls((Node *) state->plan->targetlist, scan), state->ps_ExprContext,
			state->ps_ResultTupleSlot, state, scan->slot->tts_tupleDescriptor);
	state->state->es_param_list_info = compiling.real_parameters;
}
