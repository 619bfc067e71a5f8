/*
 * A condition made only of boolean calls, AND, OR and NOT can be decided for a whole chunk from the
 * functions' verdicts. The rows that it drops never reach a slot or an expression. A call that
 * yields a number counts as boolean where it is compared with a constant.
 */
#include "compat.h"

#include "miscadmin.h"

#include "nodes/batch.h"
#include "planner/index_plan.h"

/* An unsure number. Its call may raise an error, so nothing that comes after may drop the row. */
#define MAY_FAIL (VERDICT_NULL + 1)

#define TRUTHS (MAY_FAIL + 1)

#define F VERDICT_FALSE
#define T VERDICT_TRUE
#define U VERDICT_UNSURE
#define N VERDICT_NULL
#define E MAY_FAIL

static const uint8 negation[TRUTHS] = {T, F, U, N, E};
static const uint8 conjunction[TRUTHS][TRUTHS] = {
	{F, F, F, F, F}, {F, T, U, N, E}, {F, U, U, U, E}, {F, N, U, N, E}, {E, E, E, E, E}};
static const uint8 disjunction[TRUTHS][TRUTHS] = {
	{F, T, U, N, E}, {T, T, T, T, T}, {U, T, U, U, E}, {N, T, U, N, E}, {E, E, E, E, E}};

struct Filter
{
	Call *call;    /* or NULL, for the operands joined by `kind` */
	Bounds bounds; /* of the numbers that pass, if the call yields those */
	BoolExprType kind;
	List *operands;
};

static bool
find_comparison(const BatchScan *scan, Node *condition, Filter *filter)
{
	ListCell *cell;

	foreach (cell, scan->calls)
	{
		Call *call = lfirst(cell);
		StrategyNumber strategy;
		const Const *value = (Const *) bound_on_call(condition, call->expression, &strategy);

		if (call->shape.function->yield != YIELD_NUMBER || value == NULL || !IsA(value, Const) ||
		    value->constisnull)
			continue;
		filter->call = call;
		filter->bounds = bounds_of_comparison(call->shape.function, strategy, value->constvalue,
		                                      value->consttype);
		return true;
	}
	return false;
}

Filter *
filter_create(const BatchScan *scan, Node *condition) /* NOLINT(misc-no-recursion) */
{
	Filter *filter = palloc0(sizeof(Filter));
	ListCell *cell;

	check_stack_depth();
	if (!IsA(condition, BoolExpr))
	{
		filter->call = find_call(scan, condition);
		return filter->call != NULL || find_comparison(scan, condition, filter) ? filter : NULL;
	}
	filter->kind = castNode(BoolExpr, condition)->boolop;
	foreach (cell, castNode(BoolExpr, condition)->args)
		filter->operands = lappend(filter->operands, filter_create(scan, lfirst(cell)));
	return list_member_ptr(filter->operands, NULL) ? NULL : filter;
}

static bool
is_ready(const Filter *filter, const Chunk *chunk) /* NOLINT(misc-no-recursion) */
{
	ListCell *cell;

	foreach (cell, filter->operands)
		if (!is_ready(lfirst(cell), chunk))
			return false;
	return filter->call == NULL || call_can_start(filter->call, chunk);
}

static const uint8 *
negate(const uint8 *truths, int count)
{
	uint8 *negated = palloc(count);

	for (int i = 0; i < count; i++)
		negated[i] = negation[truths[i]];
	return negated;
}

/* Leaves out the rows that earlier operands have decided, if that saves the CPU enough. */
static void
start_on_undecided(Call *call, Chunk *chunk, const bool *decided)
{
	const Pass *pass = &chunk->passes[call->step->number];
	int *all = chunk->wanted;
	int count = chunk->wanted_count;

	if (pass->run.function != NULL || pass->preferred != DEVICE_CPU)
		return;

	int *undecided = palloc(count * sizeof(int));
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		undecided[kept] = wanted_row(chunk, i);
		kept += !decided[i];
	}
	if (kept > count - count / 4)
		return;
	chunk->wanted = undecided;
	chunk->wanted_count = kept;
	pass_start(&call->scan->pipeline, call->step, chunk, 0);
	chunk->wanted = all;
	chunk->wanted_count = count;
}

static const uint8 *
truths_of_numbers(const Batch *batch, Bounds bounds)
{
	uint8 *truths = palloc(batch->rows);

	for (int row = 0; row < batch->rows; row++)
		truths[row] =
			batch->numbers[row] == NUMBER_UNSURE ? E : is_within(bounds, batch->numbers[row]);
	return truths;
}

static const uint8 *
truths_of_call(const Filter *filter, Chunk *chunk, const bool *decided)
{
	Call *call = filter->call;

	if (decided != NULL)
		start_on_undecided(call, chunk, decided);

	const Pass *pass = pass_finish(&call->scan->pipeline, call->step, chunk);
	const uint8 *verdicts = call->shape.function->yield == YIELD_NUMBER
	                            ? truths_of_numbers(&pass->run.batch, filter->bounds)
	                            : pass->run.batch.verdicts;

	call->rows_asked += chunk->wanted_count;
	if (pass->places == NULL && chunk->wanted == NULL)
		return verdicts;

	uint8 *truths = palloc(chunk->wanted_count);
	uint8 unknown = call->shape.function->yield == YIELD_NUMBER ? E : U;

	for (int i = 0; i < chunk->wanted_count; i++)
	{
		int place = place_of(pass, wanted_row(chunk, i));

		truths[i] = place >= 0 ? verdicts[place] : place == PLACE_NULL ? N : unknown;
	}
	return truths;
}

/* One for each wanted row. Any will do for those that are `decided`, which may be NULL. */
static const uint8 *
truths_of(const Filter *filter, Chunk *chunk, const bool *decided) /* NOLINT(misc-no-recursion) */
{
	int count = chunk->wanted_count;
	const uint8 *truths = filter->call != NULL
	                          ? truths_of_call(filter, chunk, decided)
	                          : truths_of(linitial(filter->operands), chunk, decided);
	ListCell *cell;

	if (filter->call != NULL ? filter->call->shape.negated : filter->kind == NOT_EXPR)
		return negate(truths, count);
	for_each_from (cell, filter->operands, 1)
	{
		uint8 decisive = filter->kind == AND_EXPR ? F : T;
		bool *skipped = palloc(count);

		for (int i = 0; i < count; i++)
			skipped[i] = truths[i] == decisive || (decided != NULL && decided[i]);

		const uint8 *others = truths_of(lfirst(cell), chunk, skipped);
		uint8 *joined = palloc(count);

		for (int i = 0; i < count; i++)
			joined[i] =
				(filter->kind == AND_EXPR ? conjunction : disjunction)[truths[i]][others[i]];
		truths = joined;
	}
	return truths;
}

bool
filter_apply(const Filter *filter, BatchScan *scan, Chunk *chunk)
{
	if (!is_ready(filter, chunk))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	const uint8 *truths = truths_of(filter, chunk, NULL);
	const int *old = chunk->wanted;
	int count = chunk->wanted_count;
	int *wanted = palloc(count * sizeof(int));
	int kept = 0;
	bool sure = true;
	bool may_fail = false;

	for (int i = 0; i < count; i++)
	{
		wanted[kept] = old != NULL ? old[i] : i;
		kept += truths[i] == T || truths[i] == U || truths[i] == E;
		sure &= truths[i] != U;
		may_fail |= truths[i] == E;
	}
	MemoryContextSwitchTo(caller);
	InstrCountFiltered1(scan, count - kept);
	chunk->wanted = wanted;
	chunk->wanted_count = kept;
	scan->settled_filters += sure && !may_fail;
	return !may_fail;
}
