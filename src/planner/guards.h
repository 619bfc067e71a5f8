/* The calls that a node can batch, and which of its rows reach each. */
#ifndef GPUGREP_PLANNER_GUARDS_H
#define GPUGREP_PLANNER_GUARDS_H

#include "planner/expressions.h"

typedef struct Reach
{
	Node *call;
	CallShape shape;
	List *computed;  /* those of its texts that are neither columns nor fixed */
	bool is_guarded; /* some rows may not reach it */

	/* Conditions, any of which brings a row to the call. There may be other ways to it. */
	List *guards;
	List *operands;   /* what they test, where that is not to be evaluated twice */
	bool is_harmless; /* the guards and texts, if the searches in the guards have their answers */
} Reach;

/*
 * A Reach for each call in a node's conditions, and then in its outputs, up to MAX_CALLS. With
 * `may_drain`, it may turn out that every row is sure to be asked for.
 */
extern List *find_reaches(List *conditions, List *outputs, bool may_drain, bool has_subplans);

/* Whether these calls would gain anything over a node's rows, which have to be copied. */
extern bool are_worth_copying(const List *reaches);

#endif
