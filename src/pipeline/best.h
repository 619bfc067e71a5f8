/* The k best numbers so far, as a sink that lets no worse one through. Ties always pass. */
#ifndef GPUGREP_PIPELINE_BEST_H
#define GPUGREP_PIPELINE_BEST_H

#include "access/stratnum.h"
#include "lib/binaryheap.h"

#include "pipeline/function.h"

typedef struct Best
{
	Sink sink;
	bool prefers_low;
	binaryheap *heap; /* the worst on top */
} Best;

/* A larger k is not worth a heap. */
#define MAX_BEST (1 << 16)

/* `kind` is SINK_LOWEST or SINK_HIGHEST. */
extern Best best_create(SinkKind kind, int k, Bounds bounds);

extern void best_add(Best *best, int32 number);

/* Just those of a function's numbers whose results compare so with a value of that type. */
extern Bounds bounds_of_comparison(const BatchFunction *function, StrategyNumber strategy,
                                   Datum value, Oid type);

#define EMPTY_BOUNDS ((Bounds){1, 0})

static inline bool
bounds_are_empty(Bounds bounds)
{
	return bounds.low > bounds.high;
}

static inline Bounds
bounds_of_both(Bounds a, Bounds b)
{
	return (Bounds){Max(a.low, b.low), Min(a.high, b.high)};
}

#endif
