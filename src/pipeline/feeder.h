/* Where the GpuBatch node gets its rows: a few at a time, as heap tuples. */
#ifndef GPUGREP_PIPELINE_FEEDER_H
#define GPUGREP_PIPELINE_FEEDER_H

#include "access/htup_details.h"
#include "access/relscan.h"
#include "nodes/execnodes.h"

typedef struct Row
{
	HeapTupleHeader tuple;
	uint32 length;
	ItemPointerData tid;
} Row;

typedef struct Feeder Feeder;

struct Feeder
{
	/* Replaces the rows with at least one more. Returns false at the end. */
	bool (*advance)(Feeder *feeder);
	void (*rewind)(Feeder *feeder);
	void (*end)(Feeder *feeder);

	Row *rows;
	int count;
	int next; /* the first that the node has not taken */

	/* The rows last until the next advance, or while the node keeps a pin on this, if it is valid.
	 */
	Buffer buffer;
};

/* `parallel` is NULL for a scan of the whole table. */
extern Feeder *heap_feeder_create(Relation table, Snapshot snapshot,
                                  ParallelTableScanDesc parallel);

/*
 * Moves a rewound heap feeder to a row, or leaves it off either end if that is NULL. Until it is
 * rewound again, it gives one row at a time in whichever direction is then set.
 */
extern void heap_feeder_turn(Feeder *feeder, ItemPointer current, const ScanDirection *direction);

extern Feeder *plan_feeder_create(PlanState *child);

#endif
