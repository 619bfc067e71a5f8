/* What a statement hides from its user, which batch counts in EXPLAIN must not reveal. */
#ifndef GPUGREP_PLANNER_SECRECY_H
#define GPUGREP_PLANNER_SECRECY_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

typedef struct Secrecy
{
	bool has_policies; /* some table is under row-level security */
	bool forbids_all;  /* a policy may itself call a function */

	/* If not 0, range table entries after this one may lie inside a security-barrier view. */
	Index first_barrier;
} Secrecy;

extern Secrecy secrecy_of(const PlannedStmt *statement);

/* Whether a node is sure to give its functions only rows that the user may see. */
extern bool secrecy_allows(const Secrecy *secrecy, Plan *plan);

/* Whether a table or subquery of this query is under a policy or behind a security barrier. */
extern bool keeps_secrets(const Query *query);

/* Rechecking a locked row's new version is left to the server's own nodes. */
extern bool is_only_reading(const PlannerInfo *level);

#endif
