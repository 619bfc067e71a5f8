/* What placement.c shares with lateral.c. */
#ifndef GPUGREP_PLANNER_PLACEMENT_H
#define GPUGREP_PLANNER_PLACEMENT_H

#include "planner/secrecy.h"
#include "planner/split.h"

typedef struct Placing
{
	Rewriting rewriting;
	Secrecy secrecy;

	/* Side by side: nodes yet to be visited, and a call that each is to run for a lateral scan. */
	List *offering;
	List *offers;
} Placing;

/* Whether a node that evaluated the expression could batch some call in it. */
extern bool has_row_call(void *expression);

/* Makes an expression over a plan's output one more column of that output, or one of its offers. */
extern Var *hand_down(Placing *placing, Plan **slot, Node *expression, bool as_offer);

extern void offer_lateral_calls(Placing *placing, Plan *loop, Demand demand);
extern void offer_set_calls(Placing *placing, Plan *projection);

#endif
