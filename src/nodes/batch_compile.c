/*
 * Compiles the plan's conditions and target list with each batched call replaced by a callback, and
 * likewise whatever its guard tests.
 *
 * The executor's one way to call back into an extension from an expression is a parameter with a
 * paramCompile hook, as PL/pgSQL uses for its variables. So a call becomes a parameter with a
 * negative number, and our hook stands in for the query's own while the expressions are compiled.
 */
#include "compat.h"

#include "executor/execExpr.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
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
callback(const Node *node, int number)
{
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = -1 - number;
	parameter->paramtype = exprType(node);
	parameter->paramtypmod = -1;
	parameter->paramcollid = exprCollation(node);
	parameter->location = -1;
	return (Node *) parameter;
}

static Node *replace(Node *node, void *context);

static Node *
replace_within(Node *node, BatchScan *scan) /* NOLINT(misc-no-recursion) */
{
	const Call *call = find_call(scan, node);

	return call != NULL ? callback(node, call->number)
	                    : expression_tree_mutator(node, replace, scan);
}

/* The guards' operands are numbered after the calls. */
static Node *
replace(Node *node, void *context) /* NOLINT(misc-no-recursion) */
{
	BatchScan *scan = context;
	ListCell *cell;

	if (node == NULL || IsA(node, SubPlan))
		return node;
	foreach (cell, scan->operands)
		if (equal(((Operand *) lfirst(cell))->expression, node))
			return callback(node, list_length(scan->calls) + foreach_current_index(cell));
	return replace_within(node, scan);
}

static void
evaluate_operand(ExprState *state, ExprEvalStep *step, ExprContext *context)
{
	*step->resvalue = operand_value(step->d.cparam.paramarg, step->resnull);
}

/* Several subscripts of one call share its array. A peek's guess is not kept. */
static void
evaluate_call(ExprState *state, ExprEvalStep *step, ExprContext *context)
{
	Call *call = step->d.cparam.paramarg;
	const BatchScan *scan = call->scan;

	if (call->visit != scan->visit || scan->row == NO_ROW)
		call->value.value = call_result(call, NULL, &call->value.isnull);
	call->visit = scan->row != NO_ROW && !scan->only_peeks ? scan->visit : 0;
	*step->resvalue = call->value.value;
	*step->resnull = call->value.isnull;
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
		int number = -1 - parameter->paramid;
		int calls = list_length(compiling->scan->calls);

		step.opcode = EEOP_PARAM_CALLBACK;
		step.d.cparam.paramfunc = number < calls ? evaluate_call : evaluate_operand;
		step.d.cparam.paramarg = number < calls
		                             ? list_nth(compiling->scan->calls, number)
		                             : list_nth(compiling->scan->operands, number - calls);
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

/* Whether another call is sure to need the column of a search, which then costs little more. */
static bool
shares_text(const Call *call)
{
	ListCell *cell;

	foreach (cell, call->scan->calls)
	{
		const Call *other = lfirst(cell);

		if (other->step != NULL && !other->is_guarded &&
		    other->step->columns[0] == call->step->columns[0])
			return true;
	}
	return false;
}

static void
allow_windows(Call *call, const Reach *reach)
{
	bool is_search = call->shape.function->yield == YIELD_VERDICT && !call->computes;

	if (!call->computes && (!reach->is_guarded || (is_search && shares_text(call))))
		return;
	call->reach = reach;

	/*
	 * Searches that guard each other are decided for a whole chunk: see batch_filter.c. And LIKE is
	 * through a short text before a guard is evaluated.
	 */
	call->prefers_step = is_search && (has_batch_call((Node *) reach->guards, NULL) ||
	                                   call->shape.function->least_single_bytes > 0);
}

static void
create_operands(BatchScan *scan)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach (cell, scan->calls)
		if (((Call *) lfirst(cell))->reach != NULL)
			expressions = list_concat_unique(expressions, ((Call *) lfirst(cell))->reach->operands);
	foreach (cell, expressions)
	{
		Operand *operand = palloc(sizeof(Operand));

		*operand = (Operand){scan, lfirst(cell)};
		scan->operands = lappend(scan->operands, operand);
	}
}

static void
compile_guards(BatchScan *scan)
{
	PlanState *state = &scan->node.ss.ps;
	ListCell *cell;

	foreach (cell, scan->operands)
	{
		Operand *operand = lfirst(cell);

		operand->state = ExecInitExpr((Expr *) replace_within(operand->expression, scan), state);
	}
	foreach (cell, scan->calls)
	{
		Call *call = lfirst(cell);
		List *guards =
			call->reach != NULL ? (List *) replace((Node *) call->reach->guards, scan) : NIL;

		if (guards != NIL)
			call->guard = ExecInitQual(
				list_length(guards) > 1 ? list_make1(make_orclause(guards)) : guards, state);
	}
}

/* A call's text may come from another call, as in a chain of replacements. */
static void
compile_nested_calls(Call *call)
{
	ListCell *cell;

	foreach (cell, call->computes ? call->shape.args : NIL)
		if (!is_fixed(lfirst(cell)) && has_batch_call(lfirst(cell), NULL))
			call->arguments[foreach_current_index(cell)] =
				ExecInitExpr((Expr *) replace(lfirst(cell), call->scan), &call->scan->node.ss.ps);
}

static void
create_calls(BatchScan *scan, List *conditions, List *offers)
{
	const PlanState *state = &scan->node.ss.ps;
	ListCell *cell;

	foreach (cell, find_reaches(conditions, list_make2(state->plan->targetlist, offers),
	                            scan->demand != DEMAND_SOME,
	                            state->state->es_plannedstmt->subplans != NIL))
	{
		const Reach *reach = lfirst(cell);
		Call *call = find_call(scan, reach->call);

		if (call == NULL)
			allow_windows(call = call_create(scan, reach), reach);
		if (list_member(offers, call->expression))
			scan->offers = lappend(scan->offers, call);
	}
	create_operands(scan);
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
		scan->node.ss.ss_ScanTupleSlot = scan->slot; /* where WHERE CURRENT OF looks */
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
	compile_guards(scan);
	for (int i = 0; i < list_length(scan->calls); i++)
		compile_nested_calls(list_nth(scan->calls, i));
	state->qual = ExecInitQual((List *) replace((Node *) conditions, scan), state);
	if (state->ps_ProjInfo != NULL || outerPlanState(state) != NULL)
		state->ps_ProjInfo = ExecBuildProjectionInfo(
			(List *) replace((Node *) state->plan->targetlist, scan), state->ps_ExprContext,
			state->ps_ResultTupleSlot, state, scan->slot->tts_tupleDescriptor);
	state->state->es_param_list_info = compiling.real_parameters;
}
