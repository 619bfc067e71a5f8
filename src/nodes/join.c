/*
 * The GpuPatternJoin node's life, and the pairing of rows. It returns them in the order that a
 * nested loop would.
 *
 * A bad pattern is unsure for every text, and goes through the pattern condition as it was written.
 * So it fails only where the conditions before it have passed.
 */
#include "compat.h"

#include EXPLAIN_FORMAT_HEADER
#include EXPLAIN_STATE_HEADER
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "nodes/join.h"

/* Finding so many matches takes about as long as compiling a rule. */
#define MATCHES_PER_COMPILE 500

/* So many in a text add little to the cost of searching it. */
#define FEW_MATCHES 8

static void
restart(PatternJoin *join)
{
	pipeline_reset(&join->pipeline);
	join->step->program = NULL;
	join->exhausted = join->row_is_open = join->has_climbed = false;
	join->rows_paired = 0;
	join->next_row = join->next_rule = join->matched_rules = 0;
}

/* Their places in the scan tuple. */
static List *
outer_columns_returned(const PatternJoin *join)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, pull_var_clause((Node *) join->node.ss.ps.plan->targetlist, 0))
		if (lfirst_node(Var, cell)->varattno <= join->outer.width)
			columns = list_append_unique_int(columns, lfirst_node(Var, cell)->varattno - 1);
	return columns;
}

static void
begin_node(CustomScanState *node, EState *state, int flags)
{
	PatternJoin *join = (PatternJoin *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	join->type = list_nth_int(plan->custom_private, JOIN_TYPE);
	join->is_reversed = list_nth_int(plan->custom_private, JOIN_IS_REVERSED);
	join->function = regex_which_function;
	join->function.is_operator = list_nth_int(plan->custom_private, JOIN_IS_OPERATOR);
	join->outer = begin_side(node, linitial(plan->custom_plans), 0, flags);
	join->inner =
		begin_side(node, lsecond(plan->custom_plans), join->outer.width, flags & ~EXEC_FLAG_REWIND);
	join->arguments = ExecInitExprList(list_nth(plan->custom_exprs, JOIN_ARGUMENTS), &node->ss.ps);
	join->guards = ExecInitQual(list_nth(plan->custom_exprs, JOIN_GUARDS), &node->ss.ps);
	join->condition = ExecInitQual(list_nth(plan->custom_exprs, JOIN_CONDITION), &node->ss.ps);
	join->others = ExecInitQual(list_nth(plan->custom_exprs, JOIN_OTHERS), &node->ss.ps);
	if (join->is_reversed && join->type == JOIN_SEMI)
		join->partner_columns = outer_columns_returned(join);
	begin_texts(join);
	join->rule_rows.memory =
		AllocSetContextCreate(state->es_query_cxt, "gpugrep rule rows", ALLOCSET_DEFAULT_SIZES);
	begin_scan_tuple(node);
}

static bool
open_row(PatternJoin *join)
{
	join->row_is_open = next_text(join);
	join->row_matched = false;
	join->next_match = 0;
	return join->row_is_open;
}

static bool
next_partner_on_rung(PatternJoin *join)
{
	ExprContext *context = join->node.ss.ps.ps_ExprContext;
	int first = first_uncompiled(join);
	int uncompiled = join->rule_rows.count - first;

	while (join->next_match < join->matches.count + uncompiled)
	{
		int i = join->next_match++;
		uint32 match = i < join->matches.count
		                   ? join->matches.items[i]
		                   : (uint32) (first + i - join->matches.count) | ITEM_UNSURE;
		int rule = (int) (match & ~ITEM_UNSURE);

		CHECK_FOR_INTERRUPTS();
		if (join->is_reversed && join->rule_matched[rule])
			continue;
		ResetExprContext(context);
		load_rule(join, rule);
		if (ExecQual(join->guards, context) &&
		    (!(match & ITEM_UNSURE) || recheck_pair(join, rule)) && ExecQual(join->others, context))
		{
			note_partner(join, rule);
			if (join->partner_columns != NIL)
				keep_partner(join, rule);
			return join->row_matched = join->rule_matched[rule] = true;
		}
	}
	return false;
}

/* Loads the next inner row that joins the open outer row, if there is one. */
static bool
next_partner(PatternJoin *join)
{
	while (!next_partner_on_rung(join))
		if (!climb_rung(join))
		{
			note_partner(join, join->rule_rows.count);
			return false;
		}
	return true;
}

/* Fills the scan tuple with the next result of the open row, or closes that row. */
static bool
continue_row(PatternJoin *join)
{
	if (next_partner(join))
	{
		join->row_is_open = !stops_at_partner(join);
		return join->type != JOIN_ANTI;
	}
	join->row_is_open = false;
	if (join->row_matched || !keeps_lone_texts(join))
		return false;
	load_nulls(&join->node, &join->inner);
	return true;
}

/* Loads the next inner row that has, or has not, found a partner. */
static bool
next_rule(PatternJoin *join, bool matched)
{
	read_rules(join);
	load_nulls(&join->node, &join->outer);
	while (join->next_rule < join->rule_rows.count)
		if (join->rule_matched[join->next_rule++] == matched)
		{
			load_rule(join, join->next_rule - 1);
			if (matched)
				load_partner(join, join->next_rule - 1);
			return true;
		}
	return false;
}

/* A rule that has found a partner is of no more use, yet may go on to match every text. */
static void
find_matched_rules(PatternJoin *join)
{
	int64 waste = 0;
	int64 patience = MATCHES_PER_COMPILE;
	int dropped = 0;

	read_rules(join);
	while (join->matched_rules < join->rule_rows.count && open_row(join))
	{
		while (next_partner(join))
			join->matched_rules++;

		int left = join->rule_rows.count - join->matched_rules;

		waste =
			Max(waste + Min(join->matches.count, join->matched_rules - dropped) - FEW_MATCHES, 0);
		if (left > 0 && waste > patience * left)
		{
			drop_matched_rules(join);
			dropped = join->matched_rules;
			waste = 0;
			patience *= 2;
		}
	}
}

static bool
next_pair(PatternJoin *join)
{
	if (join->is_reversed)
	{
		find_matched_rules(join);
		return next_rule(join, join->type == JOIN_SEMI);
	}
	while (join->row_is_open || open_row(join))
		if (continue_row(join))
			return true;
	return join->type == JOIN_RIGHT && next_rule(join, false);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	PlanState *state = &node->ss.ps;

	while (next_pair((PatternJoin *) node))
	{
		CHECK_FOR_INTERRUPTS();
		if (ExecQualAndReset(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered1(node, 1);
	}
	return NULL;
}

/* The rules are read again too. If they have not changed, the cache still has them compiled. */
static void
rescan_node(CustomScanState *node)
{
	PatternJoin *join = (PatternJoin *) node;

	restart(join);
	if (node->ss.ps.chgParam != NULL)
	{
		UpdateChangedParamSet(join->outer.child, node->ss.ps.chgParam);
		UpdateChangedParamSet(join->inner.child, node->ss.ps.chgParam);
	}
	join->pipeline.source->rewind(join->pipeline.source);
	forget_rules(join);

	/* A child whose parameters have changed rescans itself. */
	if (join->inner.child->chgParam == NULL)
		ExecReScan(join->inner.child);
}

static void
end_node(CustomScanState *node)
{
	PatternJoin *join = (PatternJoin *) node;

	restart(join);
	ExecEndNode(join->outer.child);
	ExecEndNode(join->inner.child);
}

static Node *
all_conditions(const CustomScan *plan)
{
	List *conditions = NIL;

	for (int list = JOIN_GUARDS; list <= JOIN_OTHERS; list++)
		conditions = list_concat(conditions, list_nth(plan->custom_exprs, list));
	return (Node *) make_ands_explicit(conditions);
}

static void
explain_node(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	PatternJoin *join = (PatternJoin *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	Node *condition = all_conditions(plan);
	List *context = set_deparse_context_plan(explain->deparse_cxt, &plan->scan.plan, ancestors);
	const double *cpu = join->tally.of[DEVICE_CPU];
	const double *gpu = join->tally.of[DEVICE_GPU];

	ExplainPropertyText(
		"Join Type",
		psprintf("%s%s", join->is_reversed ? "Right " : "", join_type_name(join->type)), explain);
	ExplainPropertyText("Join Filter", deparse_expression(condition, context, true, false),
	                    explain);
	if (!explain->analyze)
		return;
	ExplainPropertyInteger("Patterns", NULL, join->rule_rows.count, explain);
	ExplainPropertyFloat("CPU Batches", NULL, cpu[COUNT_BATCHES], 0, explain);
	ExplainPropertyFloat("GPU Batches", NULL, gpu[COUNT_BATCHES], 0, explain);
	ExplainPropertyFloat("Rows Rechecked", NULL, cpu[COUNT_RECHECKS] + gpu[COUNT_RECHECKS], 0,
	                     explain);
}

static const CustomExecMethods exec_methods = {
	.CustomName = PATTERN_JOIN_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_row,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.ExplainCustomScan = explain_node,
};

static Node *
create_node(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(PatternJoin), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods pattern_join_methods = {PATTERN_JOIN_NAME, create_node};
