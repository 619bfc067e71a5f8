/* What GpuSimilarityJoin and GpuNearest have in common while they run. */
#ifndef GPUGREP_NODES_PAIRS_H
#define GPUGREP_NODES_PAIRS_H

#include "commands/explain.h"

#include "common/dynarray.h"
#include "nodes/sides.h"
#include "pipeline/finder.h"
#include "planner/similarity_plan.h"

/* How one side's row becomes a Probe. */
typedef struct ProbeReader
{
	ExprState *text;
	ExprState *bound; /* or NULL */
	List *keys;
	FmgrInfo *hashes;
	Oid *collations;
} ProbeReader;

typedef struct PairNode
{
	CustomScanState node;
	FinderCall call;
	ProbeReader probe_reader;
	ProbeReader table_reader;
	List *options;
	ExprState *guards;
	ExprState *conditions;
	ExprState *function; /* of the texts in the scan tuple */
	int first_pair_column;
	bool gives_integer;

	/* The inner rows of one pass, and what else lies in their memory. */
	Side inner;
	Rows rows;
	DynArray texts;    /* a Probe for each */
	DynArray textless; /* the numbers of those that have no text */
	bool has_texts;
	void *table; /* NULL until it is searched */
	int pass;    /* from 1; 0 before the first */
	bool is_last_pass;

	int most_passes;
	Tally tally;
} PairNode;

/* After the outer side, if there is one. */
extern void pairs_begin(PairNode *pairs, int first_inner_column, int flags);

/* Reads as many more inner rows as fit. */
extern void pairs_read_pass(PairNode *pairs);

/* Keeps the table if it is whole, and no parameter that it may depend on has changed. */
extern void pairs_rescan(PairNode *pairs, bool may_keep);

/* For the outer row in the scan tuple. A text that is not simply its column is copied to `memory`.
 */
extern Probe pairs_read_probe(PairNode *pairs, MemoryContext memory);

/* Answers at least one probe, in `memory`, which it resets first. */
extern Neighbours pairs_search(PairNode *pairs, const Probe *probes, int count, Wanted wanted,
                               MemoryContext memory);

/* Puts an inner row into the scan tuple, with the call's value. NaN stands for NULL here. */
extern void pairs_load(PairNode *pairs, Neighbour neighbour);

/*
 * Loads it beside the probe's row, and returns whether the conditions pass. An unsure value is
 * settled if they need it, or left as NaN if it is NULL.
 */
extern bool pairs_test(PairNode *pairs, const Probe *probe, Neighbour *neighbour);

extern void pairs_explain(PairNode *pairs, const char *label, List *ancestors,
                          ExplainState *explain);

#endif
