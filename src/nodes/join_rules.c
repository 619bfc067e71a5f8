/* Reads the pattern join's inner side into a ladder of rule sets. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "nodes/join.h"
#include "regex/sql/cache.h"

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

/* An argument for the rule in the scan tuple, or NULL. It is made in the current memory context. */
static text *
evaluate(PatternJoin *join, int argument)
{
	bool is_null;
	Datum value = ExecEvalExpr(list_nth(join->arguments, argument), join->node.ss.ps.ps_ExprContext,
	                           &is_null);

	return is_null ? NULL : DatumGetTextPP(value);
}

typedef struct Parsing
{
	const text *letters;
	bool is_operator;
	int flags;
} Parsing;

static void
parse_flags(void *argument)
{
	Parsing *parsing = argument;

	parsing->flags =
		(parsing->is_operator ? regex_parse_flags : regex_parse_gpu_flags)(parsing->letters);
}

static RegexSource
make_source(void *context, int rule)
{
	PatternJoin *join = context;
	ExprContext *expressions = join->node.ss.ps.ps_ExprContext;

	if (join->is_reversed && join->rule_matched[rule])
		return (RegexSource){0};
	load_rule(join, rule);
	ResetExprContext(expressions);

	MemoryContext caller = MemoryContextSwitchTo(expressions->ecxt_per_tuple_memory);
	RegexSource source =
		rule_source(join->ladder->list.kind, evaluate(join, 1), join->ladder->list.collation);

	if (list_length(join->arguments) > 2)
	{
		Parsing parsing = {evaluate(join, 2), join->function.is_operator, BAD_FLAGS};

		if (parsing.letters == NULL)
			source.pattern = NULL;
		else
			regex_try(parse_flags, &parsing);
		source.flags = parsing.flags;
	}
	MemoryContextSwitchTo(caller);
	return source;
}

void
create_ladder(PatternJoin *join)
{
	read_rules(join);

	const List *fields = ((CustomScan *) join->node.ss.ps.plan)->custom_private;
	RuleList list = {list_nth_int(fields, JOIN_PATTERN_KIND),
	                 (Oid) list_nth_int(fields, JOIN_COLLATION),
	                 Min(join->rule_rows.count, MAX_RULES), make_source, join};
	MemoryContext caller = MemoryContextSwitchTo(join->rule_rows.memory);

	/* An index leaves out the texts that match nothing, so it must have every rule at once. */
	join->ladder = ladder_create(list, !stops_at_partner(join) || join->is_indexed);
	MemoryContextSwitchTo(caller);
}
