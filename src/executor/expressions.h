/* Which calls can be batched, and which expressions can run ahead of the row being returned. */
#ifndef GPUGREP_EXPRESSIONS_H
#define GPUGREP_EXPRESSIONS_H

#include "nodes/primnodes.h"

#include "batch/kernel.h"

/* The column that an expression merely reads, or NULL. */
extern Var *column_of(Node *expression);

/* The kernel, if this is a call whose texts are columns and whose options are fixed for a scan. */
extern const Kernel *batchable_kernel(Node *expression);

/* Every batchable call in an expression, once each. */
extern List *batchable_calls(Node *expression);

/* Whether a condition can be tested on rows that the query may never ask for. */
extern bool is_harmless_ahead(Node *condition);

#endif
