/*
 * A chunk of probes on its trip to the GPU, as the sender sees it. The table goes only if the GPU's
 * cache lacks it, under its `id`, unless that is 0.
 */
#ifndef GPUGREP_SIMILARITY_GPU_REQUEST_H
#define GPUGREP_SIMILARITY_GPU_REQUEST_H

#include "device/input.h"
#include "similarity/engine/search.h"

/* How many of so many probes to send, going by how many neighbours the last ones had. */
extern size_t similarity_quota(const TextTable *table, size_t count);

/* The table must have a row. */
extern void similarity_load(TextTable *table, const Probe *probes, size_t count, Wanted wanted,
                            JobInput *input, const Arena *scratch);

/*
 * Gives the lists of the first probes. That is of none if they overflowed, which one alone cannot.
 * Returns false if the output makes no sense.
 */
extern bool similarity_unload(TextTable *table, const Probe *probes, Wanted wanted,
                              const JobInput *input, Span output, Neighbours *found,
                              const Arena *scratch);

#endif
