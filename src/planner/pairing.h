/* What the paths of GpuSimilarityJoin and GpuNearest have in common. */
#ifndef GPUGREP_PLANNER_PAIRING_H
#define GPUGREP_PLANNER_PAIRING_H

#include "nodes/pathnodes.h"

#include "pipeline/finder.h"
#include "planner/similarity_plan.h"

/* How the conditions on two sets of rows come apart. */
typedef struct Pairing
{
	PlannerInfo *root;
	Relids probe_relids; /* empty if the probe comes from parameters */
	Relids table_relids;
	List *restrictions; /* on a pair, in order */
	JoinType type;

	FuncExpr *expression;
	FinderCall call;
	Expr *bound; /* or NULL */
	bool excludes_bound;
	List *keys; /* the restrictions that are equalities of the two sides */

	List *limits;
	bool keeps_ties;
	bool nulls_first;
} Pairing;

/* Whether it is a call that compares a probe's text with a table's. If so, it is the pairing's. */
extern bool pairing_takes_call(Pairing *pairing, Node *expression);

/* An integer that is compared with a fraction has a cast, which this looks through. */
extern Node *without_widening(Node *operand);

/* Whether a condition keeps the pairing's call close to a probe. If so, that is its bound. */
extern bool pairing_takes_bound(Pairing *pairing, Node *condition);

/* Finds the keys. Returns false if the texts must not be computed before the conditions pass. */
extern bool pairing_finish(Pairing *pairing);

/* Which of the first two expressions is the table's, if the other is the probe's; or -1. */
extern int pairing_table_side(const Pairing *pairing, List *expressions);

/* The conditions that come before the call. */
extern int pairing_guards(const Pairing *pairing);

/* How many passes the table takes. */
extern double pairing_passes(const Pairing *pairing, const Path *table);

extern Cost pairing_table_cost(const Pairing *pairing, const Path *table, WantedKind wanted);

/* Of one probe, and of testing the pairs that it finds. */
extern Cost pairing_probe_cost(const Pairing *pairing, const Path *table, WantedKind wanted,
                               double pairs);

/* A path whose rows and costs are left to set. The filters follow an outer join. */
extern CustomPath *pairing_path(const Pairing *pairing, RelOptInfo *parent, List *children,
                                List *filters);

extern bool is_nearest_path(const CustomPath *path);

/*
 * The server thinks a small table not worth sharing out, but does not know what each row leads to.
 * Returns a partial path for one, or NULL.
 */
extern Path *shared_scan_of(PlannerInfo *root, RelOptInfo *probes);

extern bool has_parameters(Node *expression);

#endif
