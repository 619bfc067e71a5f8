/* Reads the join's children: the inner one into a rule set, and the outer one into batches. */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "planner/expressions.h"
#include "planner/plan_tree.h"
#include "nodes/join.h"

#define FIRST_CAPACITY 64

/* What an outer row takes in a probe's arrays, and each of its columns. */
#define ROW_OVERHEAD 64
#define COLUMN_OVERHEAD (sizeof(Datum) + sizeof(bool))

void
rows_clear(Rows *rows)
{
	MemoryContextReset(rows->memory);
	*rows = (Rows){rows->memory};
}

static void *
resize(void *array, size_t size)
{
	return array == NULL ? palloc(size) : repalloc_huge(array, size);
}

/* Copies a child's next row, and puts it into the scan tuple. Returns its bytes, or 0 at the end.
 */
static size_t
take_row(PatternJoin *join, const Side *side, Rows *rows)
{
	TupleTableSlot *slot = ExecProcNode(side->child);

	if (TupIsNull(slot))
		return 0;
	slot_getallattrs(slot);

	MemoryContext caller = MemoryContextSwitchTo(rows->memory);
	size_t first = (size_t) rows->count * side->width;
	size_t bytes = ROW_OVERHEAD + side->width * COLUMN_OVERHEAD;

	if (rows->count == rows->capacity)
	{
		rows->capacity = Max(2 * rows->capacity, FIRST_CAPACITY);
		rows->values = resize(rows->values, (size_t) rows->capacity * side->width * sizeof(Datum));
		rows->nulls = resize(rows->nulls, (size_t) rows->capacity * side->width);
	}
	for (int i = 0; i < side->width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);
		Datum value = slot->tts_values[i];

		if (!slot->tts_isnull[i] && !column->attbyval)
		{
			value = datumCopy(value, false, column->attlen);
			bytes += GetMemoryChunkSpace(DatumGetPointer(value));
		}
		rows->values[first + i] = value;
		rows->nulls[first + i] = slot->tts_isnull[i];
	}
	MemoryContextSwitchTo(caller);
	load_row(join, side, rows, rows->count++);
	return bytes;
}

/* An argument for the row in the scan tuple, or NULL. It lasts as long as that row's copy. */
static text *
evaluate(PatternJoin *join, int argument, const Rows *rows)
{
	ExprState *state = list_nth(join->arguments, argument);
	ExprContext *context = join->node.ss.ps.ps_ExprContext;
	bool is_null;

	ResetExprContext(context);

	Datum value = ExecEvalExprSwitchContext(state, context, &is_null);

	if (is_null)
		return NULL;

	MemoryContext caller = MemoryContextSwitchTo(rows->memory);
	text *kept =
		column_of((Node *) state->expr) != NULL ? DatumGetTextPP(value) : DatumGetTextPCopy(value);

	MemoryContextSwitchTo(caller);
	return kept;
}

static RegexSource
source_of_row(PatternJoin *join)
{
	const List *fields = ((CustomScan *) join->node.ss.ps.plan)->custom_private;
	bool has_flags = list_length(join->arguments) > 2;
	text *pattern = evaluate(join, 1, &join->rule_rows);
	text *flags = has_flags ? evaluate(join, 2, &join->rule_rows) : NULL;

	if (pattern == NULL || (has_flags && flags == NULL))
		return (RegexSource){0};
	return rule_source(list_nth_int(fields, JOIN_PATTERN_KIND), pattern, flags,
	                   (Oid) list_nth_int(fields, JOIN_COLLATION));
}

void
read_rules(PatternJoin *join)
{
	Rows *rows = &join->rule_rows;

	if (join->rule_matched != NULL)
		return;
	while (take_row(join, &join->inner, rows) > 0)
		CHECK_FOR_INTERRUPTS();
	join->rule_matched = MemoryContextAllocZero(rows->memory, rows->count);

	/* With no rules, only an outer row that stands alone could be returned. */
	join->exhausted |= rows->count == 0 && join->type != JOIN_LEFT && join->type != JOIN_ANTI;
}

static void
compile_rules(PatternJoin *join)
{
	Rows *rows = &join->rule_rows;
	MemoryContext caller = MemoryContextSwitchTo(rows->memory);
	int count = Min(rows->count, MAX_RULES);
	RegexSource *sources = palloc(count * sizeof(RegexSource));

	for (int row = 0; row < count; row++)
	{
		load_row(join, &join->inner, rows, row);
		sources[row] = source_of_row(join);
	}
	join->rules = rules_acquire(sources, count, false);
	MemoryContextSwitchTo(caller);
}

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
void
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

static size_t
limit_for(PatternJoin *join, Device device)
{
	size_t limit = Min(join->function.batch_bytes[device], batch_limit());
	size_t allowance = join->allowance;

	if (join->demand == DEMAND_ALL ||
	    (join->demand == DEMAND_AS_CLIENT && client_reads_to_end(join->node.ss.ps.state)))
		return limit;
	join->allowance = Min(2 * allowance, MaxAllocSize);
	return join->harmless ? Min(limit, allowance) : 0;
}

/* Leaves the probe empty only at the end of the outer side. */
void
start_probe(PatternJoin *join, Probe *probe)
{
	Device device = chooser_prefer(FAMILY_RULES);
	size_t limit = limit_for(join, device);
	Batch *batch = &probe->run.batch;
	size_t used = 0;

	rows_clear(&probe->rows);
	probe->run = (Run){&join->function, .memory = probe->rows.memory, .tally = &join->tally};
	probe->places =
		MemoryContextAlloc(probe->rows.memory, (limit / ROW_OVERHEAD + 1) * sizeof(int));
	batch->texts[0] =
		MemoryContextAlloc(probe->rows.memory, (limit / ROW_OVERHEAD + 1) * sizeof(Span));
	while (!join->exhausted && used <= limit)
	{
		size_t bytes = take_row(join, &join->outer, &probe->rows);

		CHECK_FOR_INTERRUPTS();
		join->exhausted = bytes == 0;
		if (join->exhausted)
			break;

		/* Like a nested loop, leave the inner side alone until there is an outer row. */
		if (join->rules == NULL)
		{
			read_rules(join);
			compile_rules(join);
		}

		const text *value = join->rule_rows.count > 0 ? evaluate(join, 0, &probe->rows) : NULL;

		probe->places[probe->rows.count - 1] = value != NULL ? batch->rows : NO_TEXT;
		if (value != NULL)
		{
			batch->texts[0][batch->rows++] = span_of_text(value);
			batch->bytes += VARSIZE_ANY_EXHDR(value);
			bytes = Max(bytes, VARSIZE_ANY_EXHDR(value));
		}
		used += bytes;
	}
	probe->run.program = join->rules;
	if (batch->rows > 0)
		run_start(&probe->run, device);
}
