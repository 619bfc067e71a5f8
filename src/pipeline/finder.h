/*
 * How a function of two texts plugs into GpuSimilarityJoin and GpuNearest. They have one side's
 * texts prepared as a table, and ask which of its rows are close to each text of the other side.
 * They test every condition again on the pairs that come back, so a list may hold too many.
 */
#ifndef GPUGREP_PIPELINE_FINDER_H
#define GPUGREP_PIPELINE_FINDER_H

#include "nodes/primnodes.h"

#include "common/probe.h"
#include "pipeline/stats.h"

typedef struct PairFinder PairFinder;

/* A call that a finder serves. Its first two arguments are the texts, and it gives a number. */
typedef struct FinderCall
{
	const PairFinder *finder;
	const BatchFunction *function;
	List *args;         /* as the function's prepare() takes them */
	bool is_similarity; /* higher is closer */
	int table_text;     /* the argument that the table's rows give */
} FinderCall;

/* In cpu_operator_cost. */
typedef struct FinderCosts
{
	double row; /* of the table */
	double probe;
	double pair;
} FinderCosts;

struct PairFinder
{
	/* Sets the function, is_similarity and, if they are not the call's own, the arguments. */
	bool (*serves)(const FuncExpr *expression, FinderCall *call);

	FinderCosts (*costs)(const FinderCall *call, WantedKind wanted);

	Family family;
	int chunk_rows;        /* how many probes are worth gathering */
	bool tries_every_pair; /* in a group, even those that the node's conditions will drop */

	/* A table's memory, beside the texts themselves. */
	size_t bytes_per_row;
	size_t bytes_per_byte;

	/* The table lies in the current memory context, and the rows and the program last as long. */
	void *(*prepare)(const FinderCall *call, void *program, const Probe *rows, int count);

	/* The lists lie in the current memory context. Asked again and again, it serves every probe. */
	Neighbours (*search)(void *table, const Probe *probes, int count, Wanted wanted, Tally *tally);
};

extern void pair_finder_register(const PairFinder *finder);

/* It depends on no setting, so that a cached plan can still run. table_text is left to set. */
extern bool is_finder_call(const Node *expression, FinderCall *call);

/* The most memory for a table and its rows. A larger side is read in passes. */
extern size_t finder_memory_limit(void);

#endif
