/*
 * Compiling a pattern pays only if it meets enough text. Until that is likely, a stand-in leaves
 * its rows to the server. Patience is counted in short rows.
 */
#ifndef GPUGREP_PIPELINE_PATIENCE_H
#define GPUGREP_PIPELINE_PATIENCE_H

#include "nodes/plannodes.h"

#include "pipeline/chooser.h"

/* The server matches about this many short rows while we compile a pattern. */
#define PATIENCE_ROWS 256

/* A longer text uses up as much patience as several rows. */
#define PATIENCE_ROW_BYTES 128

/* In the planner's units, about a scan of 4,000 short rows. */
#define SMALL_STATEMENT_COST 100

/* For a function that extracts, whose DFAs may take longer to build than a small statement runs. */
static inline int
first_patience(const PlannedStmt *statement)
{
	return gpugrep_device == DEVICE_AUTO && statement->planTree->total_cost < SMALL_STATEMENT_COST
	           ? PATIENCE_ROWS
	           : 0;
}

/* Returns whether there was enough for a text of that size. */
static inline bool
spend_patience(int *patience, size_t bytes)
{
	*patience -= 1 + (int) (bytes / PATIENCE_ROW_BYTES);
	return *patience >= 0;
}

#endif
