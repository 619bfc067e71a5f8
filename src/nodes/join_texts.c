/* Reads the pattern join's outer side, and finds the rules that each of its texts matches. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "nodes/index_scan.h"
#include "nodes/join.h"
#include "pipeline/chooser.h"
#include "planner/demand.h"
#include "planner/expressions.h"
#include "planner/plan_tree.h"

typedef struct Descent
{
	PatternJoin *join;
	const Plan *parent; /* NULL at the top */
	Demand demand;      /* on the parent */
} Descent;

static bool
find_demand(Plan **slot, void *context) /* NOLINT(misc-no-recursion) */
{
	const Descent *above = context;
	Plan *plan = *slot;
	Descent here = {above->join, plan, above->demand};

	if (above->parent != NULL)
		here.demand = demand_on(plan, above->parent, above->demand);
	if (plan != here.join->node.ss.ps.plan)
		return visit_children(plan, find_demand, &here);
	here.join->demand = here.demand;
	return true;
}

/* Reading ahead must not show, as in planner/split.c. */
static void
judge_outer_plan(PatternJoin *join)
{
	PlannedStmt *statement = join->node.ss.ps.state->es_plannedstmt;
	Plan *outer = join->outer.child->plan;
	Node *text = (Node *) ((ExprState *) linitial(join->arguments))->expr;

	join->harmless =
		plan_is_harmless(outer, statement) && is_harmless(text, statement->subplans != NIL);
	join->demand = DEMAND_SOME;
	if (plan_is_volatile(outer, statement))
		return;
	if (join->is_reversed)
		join->demand = DEMAND_ALL;
	else
		find_demand(&statement->planTree, &(Descent){join, NULL, DEMAND_AS_CLIENT});
}

static void
load_outer(PatternJoin *join, TupleTableSlot *slot)
{
	slot_getallattrs(slot);
	load_row(&join->node, &join->outer, slot->tts_values, slot->tts_isnull);
}

/* Of the row in the scan tuple. With no rules, a nested loop would never evaluate it. */
static Datum
evaluate_text(PatternJoin *join, ExprContext *context, bool *is_null)
{
	*is_null = true;
	if (join->rule_rows.count == 0)
		return (Datum) 0;
	ResetExprContext(context);
	return ExecEvalExprSwitchContext(linitial(join->arguments), context, is_null);
}

static Datum
compute_text(void *join, TupleTableSlot *row, bool *is_null)
{
	read_rules(join);
	load_outer(join, row);
	return evaluate_text(join, ((PatternJoin *) join)->text_context, is_null);
}

void
begin_texts(PatternJoin *join)
{
	EState *state = join->node.ss.ps.state;
	const Var *column = column_of((Node *) ((ExprState *) linitial(join->arguments))->expr);

	judge_outer_plan(join);
	join->is_indexed = index_scan_serves_join(join->outer.child);
	join->text_context = CreateExprContext(state);
	join->alone_context = CreateExprContext(state);
	join->text_context->ecxt_scantuple = join->alone_context->ecxt_scantuple =
		join->node.ss.ss_ScanTupleSlot;
	join->outer_slot =
		ExecInitExtraTupleSlot(state, ExecGetResultType(join->outer.child), &TTSOpsVirtual);
	pipeline_init(
		&join->pipeline,
		plan_source_create(join->outer.child,
	                       list_make1_int(column != NULL ? column->varattno : InvalidAttrNumber),
	                       column != NULL ? NULL : compute_text, join),
		&join->tally);
	join->step = pipeline_add_step(&join->pipeline, &join->function);
}

static RowList
matches_in(PatternJoin *join, Run *run, int place)
{
	join->searched = run->program;
	join->text = run->batch.texts[0][place];
	if (run->batch.verdicts[place] == VERDICT_UNSURE)
		run_count_recheck(run);
	return matches_of_row(run->program, &run->batch, place);
}

/*
 * For the row in the scan tuple, if its text was too large for a batch or the index is unsure. One
 * that `climbs` has been counted in a batch already, and is not worth another trip to the GPU.
 */
static RowList
match_alone(PatternJoin *join, bool climbs)
{
	bool is_null;
	Datum value = evaluate_text(join, join->alone_context, &is_null);
	MemoryContext memory = join->alone_context->ecxt_per_tuple_memory;

	if (is_null)
		return (RowList){0};

	MemoryContext caller = MemoryContextSwitchTo(memory);
	Span bytes = span_of_text(DatumGetTextPP(value));
	RowList matches;

	join->searched = ladder_rules(join->ladder, join->rung);
	join->text = bytes;
	if (climbs)
		matches = ladder_search(join->ladder, join->rung, bytes);
	else
	{
		Run run = {&join->function,
		           join->searched,
		           {1, {&bytes}, .bytes = bytes.length},
		           memory,
		           &join->tally};

		run_start(&run, chooser_prefer(FAMILY_RULES));
		run_finish(&run);
		matches = matches_in(join, &run, 0);
	}
	MemoryContextSwitchTo(caller);
	return matches;
}

typedef struct Attempt
{
	const Rules *rules;
	int rule;
} Attempt;

static void
name_pattern(void *argument)
{
	const Attempt *attempt = argument;

	errcontext("%s", describe_rule(attempt->rule, attempt->rules->sources[attempt->rule].pattern));
}

bool
recheck_pair(PatternJoin *join, int rule)
{
	ExprContext *context = join->node.ss.ps.ps_ExprContext;

	if (rule >= first_uncompiled(join))
		return ExecQual(join->condition, context);
	if (join->text.data == NULL)
	{
		bool is_null;
		Datum value = evaluate_text(join, join->alone_context, &is_null);
		MemoryContext caller = MemoryContextSwitchTo(join->alone_context->ecxt_per_tuple_memory);

		join->text = span_of_text(DatumGetTextPP(value));
		MemoryContextSwitchTo(caller);
	}

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	ErrorContextCallback naming = {error_context_stack, name_pattern,
	                               &(Attempt){join->searched, rule}};

	error_context_stack = &naming;

	bool matches = join->searched->is_declined[rule]
	                   ? ExecQual(join->condition, context)
	                   : rules_recheck(join->searched, rule, join->text);

	error_context_stack = naming.previous;
	MemoryContextSwitchTo(caller);
	return matches;
}

/* Searches the chunk on a rung, unless that is done. The GPU may have begun it on another. */
static void
search_chunk(PatternJoin *join, int rung)
{
	Chunk *chunk = join->pipeline.current;
	Pass *pass = &chunk->passes[0];

	join->chunk_rung = rung;
	join->step->program = ladder_rules(join->ladder, rung);
	if (pass->run.program != join->step->program)
	{
		run_finish(&pass->run);
		pass->run = (Run){0};
	}
	pass_finish(&join->pipeline, join->step, chunk);
}

bool
climb_rung(PatternJoin *join)
{
	if (join->ladder == NULL || join->rung == join->ladder->top)
		return false;

	uint32 tried = join->ladder->sizes[join->rung++];

	join->has_climbed = true;
	join->matches = match_alone(join, true);
	for (join->next_match = 0; join->next_match < join->matches.count; join->next_match++)
		if ((join->matches.items[join->next_match] & ~ITEM_UNSURE) >= tried)
			break;
	return true;
}

/* An index cannot change rules in mid-scan, but it does no harm to see a text again. */
void
drop_matched_rules(PatternJoin *join)
{
	if (!join->is_indexed)
	{
		create_ladder(join);
		return;
	}
	join->ladder = NULL;
	ExecReScan(join->outer.child);
}

static bool
next_from_index(PatternJoin *join)
{
	if (join->ladder == NULL)
	{
		create_ladder(join);
		index_scan_search_for(join->outer.child, &join->function, ladder_rules(join->ladder, 0),
		                      join->rule_rows.count > MAX_RULES, &join->tally);
	}

	TupleTableSlot *slot = join->exhausted ? NULL : ExecProcNode(join->outer.child);

	if (TupIsNull(slot))
		return false;

	const Known *known = index_scan_known(join->outer.child);

	load_outer(join, slot);
	join->searched = ladder_rules(join->ladder, 0);
	join->text = (Span){0};
	join->matches = known != NULL ? list_of_known(known) : match_alone(join, false);
	return true;
}

static ReadAhead
read_ahead_of(const PatternJoin *join)
{
	/* The first row may be the last, if there are no rules, or may show that few are needed. */
	if (join->rows_paired == 0)
		return READ_NOTHING_AHEAD;
	if (join->demand == DEMAND_ALL ||
	    (join->demand == DEMAND_AS_CLIENT && client_reads_to_end(join->node.ss.ps.state)))
		return READ_TO_END;
	return join->harmless ? READ_SOME_AHEAD : READ_NOTHING_AHEAD;
}

/* The planner may have expected far more rows than come. */
static bool
compiling_pays(PatternJoin *join, const Chunk *chunk)
{
	const List *fields = ((CustomScan *) join->node.ss.ps.plan)->custom_private;

	join->rows_paired += chunk->count;
	return gpugrep_device != DEVICE_AUTO || (chunk->is_drained && chunk->is_full) ||
	       join->rows_paired >
	           rows_worth_compiling(list_nth_int(fields, JOIN_PATTERN_KIND), join->rule_rows.count);
}

/* Like a nested loop, this leaves the inner side alone until there is an outer row. */
static bool
next_chunk(PatternJoin *join)
{
	Chunk *chunk = join->exhausted ? NULL : pipeline_next(&join->pipeline, read_ahead_of(join));

	if (chunk == NULL)
		return false;
	read_rules(join);
	join->next_row = 0;
	if (join->ladder == NULL && compiling_pays(join, chunk))
		create_ladder(join);
	if (join->ladder != NULL)
		search_chunk(join, ladder_choose(join->ladder));
	return true;
}

/* Sets the matches of a row in the chunk, and loads it unless it can give no output. */
static bool
open_text(PatternJoin *join, int row)
{
	Source *source = join->pipeline.source;
	Chunk *chunk = join->pipeline.current;
	bool is_searched = join->ladder != NULL;

	if (join->has_climbed && ladder_choose(join->ladder) > join->chunk_rung)
		search_chunk(join, ladder_choose(join->ladder));
	join->has_climbed = false;

	Pass *pass = &chunk->passes[0];
	int place = is_searched ? place_of(pass, row) : PLACE_NULL;
	bool is_lone =
		place == PLACE_NULL || (place >= 0 && pass->run.batch.verdicts[place] == VERDICT_FALSE);

	join->rung = is_searched && place == PLACE_NULL ? join->ladder->top : join->chunk_rung;
	if (is_lone && is_searched && !keeps_lone_texts(join) &&
	    join->ladder->sizes[join->rung] == join->rule_rows.count)
	{
		note_partner(join, join->rule_rows.count);
		return false;
	}
	source->store(source, chunk, row, join->outer_slot);
	load_outer(join, join->outer_slot);
	join->matches = is_lone      ? (RowList){0}
	                : place >= 0 ? matches_in(join, &pass->run, place)
	                             : match_alone(join, false);
	return true;
}

static bool
next_from_pipeline(PatternJoin *join)
{
	while (join->next_row < join->pipeline.current->count || next_chunk(join))
		if (open_text(join, join->next_row++))
			return true;
	return false;
}

bool
next_text(PatternJoin *join)
{
	bool has_row = join->is_indexed ? next_from_index(join) : next_from_pipeline(join);

	join->exhausted |= !has_row;
	return has_row;
}
