/*
 * What all of a backend's chunks may hold together. Any number of plan nodes can be unfinished at
 * once, as under a Merge Append or in open cursors, and each of them keeps its chunks.
 */
#ifndef GPUGREP_PIPELINE_BUDGET_H
#define GPUGREP_PIPELINE_BUDGET_H

/* The most that one more chunk may take. It is never less than a page. */
extern size_t budget_bytes(void);

/* Likewise, but maybe none. Some are kept for chunks whose scan is sure to finish. */
extern int budget_pins(bool is_drained);

/* Counts these as held until the context is reset, which an error sees to as well. */
extern void budget_take(MemoryContext owner, size_t bytes, int pins);

#endif
