/* What our join nodes have in common: children whose rows lie side by side in one scan tuple. */
#ifndef GPUGREP_NODES_SIDES_H
#define GPUGREP_NODES_SIDES_H

#include "nodes/execnodes.h"

#include "common/bump.h"

/* Copies of a side's rows, column by column within each row. */
typedef struct Rows
{
	MemoryContext memory;
	int count;
	int capacity;
	Datum *values;
	bool *nulls;
	Bump copies;
} Rows;

/* A child, and where its columns lie in the scan tuple. */
typedef struct Side
{
	PlanState *child;
	int first_column;
	int width;
} Side;

extern Side begin_side(CustomScanState *node, Plan *plan, int first_column, int flags);
extern void begin_scan_tuple(CustomScanState *node);

/* Adds the slot's first columns to the rows. */
extern void copy_row(Rows *rows, TupleTableSlot *slot, int width);

/* As EXPLAIN spells it. */
extern const char *join_type_name(JoinType type);

/* Puts a row into the scan tuple. */
static inline void
load_row(CustomScanState *node, const Side *side, const Datum *values, const bool *nulls)
{
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	for (int i = 0; i < side->width; i++)
	{
		slot->tts_values[side->first_column + i] = values[i];
		slot->tts_isnull[side->first_column + i] = nulls[i];
	}
}

static inline void
load_copy(CustomScanState *node, const Side *side, const Rows *rows, int row)
{
	size_t first = (size_t) row * side->width;

	load_row(node, side, rows->values + first, rows->nulls + first);
}

static inline void
load_nulls(CustomScanState *node, const Side *side)
{
	memset(node->ss.ss_ScanTupleSlot->tts_isnull + side->first_column, true, side->width);
}

#endif
