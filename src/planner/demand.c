#include "compat.h"

#include "nodes/nodeFuncs.h"

#include "planner/demand.h"
#include "planner/index_plan.h"
#include "planner/plan_tree.h"

Demand
demand_on(const Plan *child, const Plan *parent, Demand demand)
{
	switch (nodeTag(parent))
	{
		case T_Sort:
		case T_Hash:
			return DEMAND_ALL;
		case T_Agg:
		{
			AggStrategy strategy = ((const Agg *) parent)->aggstrategy;

			return strategy == AGG_PLAIN || strategy == AGG_HASHED ? DEMAND_ALL : demand;
		}
		case T_ModifyTable:
			return ((const ModifyTable *) parent)->returningLists == NIL ? DEMAND_ALL : demand;
		case T_NestLoop:
		{
			const Join *join = (const Join *) parent;
			bool wants_one =
				join->inner_unique || join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI;

			return child == parent->righttree && wants_one ? DEMAND_SOME : demand;
		}
		case T_HashJoin:
		{
			JoinType type = ((const Join *) parent)->jointype;

			/* The others may take one outer row, and then find that the hash table is empty. */
			return IS_OUTER_JOIN(type) ? demand : DEMAND_SOME;
		}
		case T_WindowAgg:
			return ((const WindowAgg *) parent)->runCondition == NIL ? demand : DEMAND_SOME;
		case T_CustomScan:
			if (((const CustomScan *) parent)->methods == &index_count_methods)
				return DEMAND_ALL;
			return is_foreign_node(parent) ? DEMAND_SOME : demand;
		case T_Append:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_IncrementalSort:
		case T_LockRows:
		case T_Material:
		case T_Memoize:
		case T_MergeAppend:
		case T_ProjectSet:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			return demand;
		default:
			return DEMAND_SOME;
	}
}

/* Until something is found that reads the subplan. */
#define DEMAND_UNKNOWN ((Demand) (DEMAND_ALL + 1))

typedef struct Descent
{
	Demand *subplans;
	const Plan *parent; /* NULL at the top */
	Demand demand;      /* on the parent */
} Descent;

static bool
note_sublinks(Node *node, void *subplans) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, SubPlan) &&
	    (((SubPlan *) node)->useHashTable || ((SubPlan *) node)->subLinkType == ARRAY_SUBLINK))
		((Demand *) subplans)[((SubPlan *) node)->plan_id - 1] = DEMAND_ALL;
	return expression_tree_walker(node, note_sublinks, subplans);
}

/* A CTE is held to the least of its readers' demands, since the others may never run. */
static bool
note_readers(Plan **slot, void *context) /* NOLINT(misc-no-recursion) */
{
	const Descent *above = context;
	Plan *plan = *slot;
	Descent here = {above->subplans, plan, above->demand};

	if (above->parent != NULL)
		here.demand = demand_on(plan, above->parent, above->demand);
	if (IsA(plan, CteScan))
	{
		Demand *demand = &here.subplans[castNode(CteScan, plan)->ctePlanId - 1];

		*demand = Min(*demand, here.demand);
	}
	note_sublinks((Node *) list_make3(plan->initPlan, plan->qual, plan->targetlist), here.subplans);
	return visit_children(plan, note_readers, &here);
}

/* Whatever reads a subplan is in the main plan, or in a later subplan. */
Demand *
demands_on_subplans(PlannedStmt *statement, Demand demand)
{
	int count = list_length(statement->subplans);
	Demand *demands = palloc(count * sizeof(Demand));

	for (int i = 0; i < count; i++)
		demands[i] = DEMAND_UNKNOWN;
	if (count > 0)
		note_readers(&statement->planTree, &(Descent){demands, NULL, demand});
	for (int i = count - 1; i >= 0; i--)
	{
		Plan *plan = list_nth(statement->subplans, i);

		/* A write in WITH runs to its end, however little of it is read. */
		if (plan != NULL && IsA(plan, ModifyTable))
			demands[i] = DEMAND_ALL;
		if (demands[i] == DEMAND_UNKNOWN)
			demands[i] = DEMAND_SOME;
		if (plan != NULL)
			note_readers(&plan, &(Descent){demands, NULL, demands[i]});
	}
	return demands;
}
