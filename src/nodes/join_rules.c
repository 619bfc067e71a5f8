/* Reads the pattern join's inner side into a ladder of rule sets. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "nodes/join.h"
#include "planner/expressions.h"

void
forget_rules(PatternJoin *join)
{
	MemoryContextReset(join->rule_rows.memory);
	join->rule_rows = (Rows){join->rule_rows.memory};
	join->ladder = NULL;
	join->rule_matched = NULL;
}

void
read_rules(PatternJoin *join)
{
	Rows *rows = &join->rule_rows;

	if (join->rule_matched != NULL)
		return;
	for (TupleTableSlot *slot = ExecProcNode(join->inner.child); !TupIsNull(slot);
	     slot = ExecProcNode(join->inner.child))
	{
		CHECK_FOR_INTERRUPTS();
		copy_row(rows, slot, join->inner.width);
	}
	join->rule_matched = MemoryContextAllocZero(rows->memory, rows->count);
	join->partners = MemoryContextAllocHuge(rows->memory, sizeof(NullableDatum) * rows->count *
	                                                          list_length(join->partner_columns));
	join->exhausted |= rows->count == 0 && !keeps_lone_texts(join);
}

void
keep_partner(PatternJoin *join, int rule)
{
	const TupleTableSlot *slot = join->node.ss.ss_ScanTupleSlot;
	NullableDatum *kept = join->partners + (size_t) rule * list_length(join->partner_columns);
	MemoryContext caller = MemoryContextSwitchTo(join->rule_rows.memory);
	ListCell *cell;

	foreach (cell, join->partner_columns)
	{
		int i = lfirst_int(cell);
		Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);

		*kept++ = (NullableDatum){
			slot->tts_isnull[i] ? 0
								: datumCopy(slot->tts_values[i], column->attbyval, column->attlen),
			slot->tts_isnull[i]};
	}
	MemoryContextSwitchTo(caller);
}

void
load_partner(PatternJoin *join, int rule)
{
	TupleTableSlot *slot = join->node.ss.ss_ScanTupleSlot;
	const NullableDatum *kept = join->partners + (size_t) rule * list_length(join->partner_columns);
	ListCell *cell;

	foreach (cell, join->partner_columns)
	{
		slot->tts_values[lfirst_int(cell)] = kept->value;
		slot->tts_isnull[lfirst_int(cell)] = kept++->isnull;
	}
}

/* An argument for the rule in the scan tuple, or NULL. It lasts as long as the rules' rows. */
static text *
evaluate(PatternJoin *join, int argument)
{
	ExprState *state = list_nth(join->arguments, argument);
	ExprContext *context = join->node.ss.ps.ps_ExprContext;
	bool is_null;

	ResetExprContext(context);

	Datum value = ExecEvalExprSwitchContext(state, context, &is_null);

	if (is_null)
		return NULL;
	return column_of((Node *) state->expr) != NULL ? DatumGetTextPP(value)
	                                               : DatumGetTextPCopy(value);
}

static RegexSource
make_source(void *context, int rule)
{
	PatternJoin *join = context;

	if (join->is_reversed && join->rule_matched[rule])
		return (RegexSource){0};
	load_rule(join, rule);

	const List *fields = ((CustomScan *) join->node.ss.ps.plan)->custom_private;
	bool has_flags = list_length(join->arguments) > 2;
	text *pattern = evaluate(join, 1);
	text *flags = has_flags ? evaluate(join, 2) : NULL;

	if (pattern == NULL || (has_flags && flags == NULL))
		return (RegexSource){0};
	return rule_source(list_nth_int(fields, JOIN_PATTERN_KIND), pattern, flags,
	                   (Oid) list_nth_int(fields, JOIN_COLLATION));
}

void
create_ladder(PatternJoin *join)
{
	read_rules(join);

	MemoryContext caller = MemoryContextSwitchTo(join->rule_rows.memory);

	/* An index leaves out the texts that match nothing, so it must have every rule at once. */
	join->ladder =
		ladder_create(Min(join->rule_rows.count, MAX_RULES),
	                  !stops_at_partner(join) || join->is_indexed, false, make_source, join);
	MemoryContextSwitchTo(caller);
}
