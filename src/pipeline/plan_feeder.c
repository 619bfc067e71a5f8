/* Feeds the rows of any child plan. */
#include "compat.h"

#include "executor/executor.h"

#include "pipeline/feeder.h"

typedef struct PlanFeeder
{
	Feeder feeder;
	PlanState *child;
	HeapTuple tuple;
	Row row;
} PlanFeeder;

static bool
advance(Feeder *feeder)
{
	PlanFeeder *plan = (PlanFeeder *) feeder;
	TupleTableSlot *slot = ExecProcNode(plan->child);

	if (TupIsNull(slot))
		return false;
	if (plan->tuple != NULL)
		heap_freetuple(plan->tuple);
	plan->tuple = ExecCopySlotHeapTuple(slot);
	plan->row = (Row){plan->tuple->t_data, plan->tuple->t_len, plan->tuple->t_self};
	feeder->count = 1;
	feeder->next = 0;
	return true;
}

static void
rewind_child(Feeder *feeder)
{
	PlanState *child = ((PlanFeeder *) feeder)->child;

	/* A child whose parameters have changed rescans itself. */
	if (child->chgParam == NULL)
		ExecReScan(child);
}

static void
end_child(Feeder *feeder)
{
	ExecEndNode(((PlanFeeder *) feeder)->child);
}

Feeder *
plan_feeder_create(PlanState *child)
{
	PlanFeeder *plan = palloc0(sizeof(PlanFeeder));

	plan->feeder = (Feeder){advance, rewind_child, end_child, &plan->row, .buffer = InvalidBuffer};
	plan->child = child;
	return &plan->feeder;
}
