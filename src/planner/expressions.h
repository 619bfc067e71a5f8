/* Which calls can be batched, and which expressions can run ahead of the row being returned. */
#ifndef GPUGREP_PLANNER_EXPRESSIONS_H
#define GPUGREP_PLANNER_EXPRESSIONS_H

#include "nodes/primnodes.h"

#include "pipeline/function.h"

/* Further calls in one node run unbatched, which bounds its memory and the time to set it up. */
#define MAX_CALLS 128

/* A function call or an operator, seen as a call to a function. */
typedef struct CallShape
{
	const BatchFunction *function;
	List *args;
	Oid collation;
	bool negated;
} CallShape;

extern bool is_batch_call(Node *expression, CallShape *shape);

/* The same, whatever gpugrep.enable_operators now says. */
extern bool find_call_shape(Node *expression, bool with_operators, CallShape *shape);

/* Given the expression's plan node, counts only calls that are worth batching there. */
extern bool has_batch_call(Node *expression, void *plan);

/* A function call in which some text varies by row and no option does. */
extern bool is_row_call(Node *expression, CallShape *shape);

/* Whether an expression has one value for a whole pass over the rows. */
extern bool is_fixed(Node *expression);

/* Whether a node is sure to evaluate all its operands, as CASE and OR are not. */
extern bool evaluates_all_arguments(Node *node);

/* The column that an expression merely reads, or NULL. */
extern Var *column_of(Node *expression);

/* Whether a node's expressions are given this value, rather than working it out. */
extern bool is_input(const Node *node);

/* A row call whose varying texts are columns. */
extern bool is_column_call(Node *expression);

/* Whether an expression is free of errors and side effects, on any row. */
extern bool is_harmless(Node *expression, bool has_subplans);

/* The same for one of a scan's conditions, where a fixed part may also fail. */
extern bool is_harmless_condition(Node *condition, bool has_subplans);

/* Whether an expression is quicker to evaluate again than to remember. */
extern bool is_trivial(Node *expression);

#endif
