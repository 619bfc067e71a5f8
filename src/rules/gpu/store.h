/* The machines of the rule sets that were used last, kept on the GPU between jobs. */
#ifndef GPUGREP_RULES_GPU_STORE_H
#define GPUGREP_RULES_GPU_STORE_H

#include "device/gpu.h"

typedef struct Stored
{
	uint64_t set_id;
	PackedColumn machines; /* on the device */
	uint32_t heaviest;     /* the most work for one byte, where a DFA's is 1 */
	uint64_t last_use;
} Stored;

/* NULL if the set is not there. Any other job may drop it, so ask again at each step. */
extern const Stored *store_find(uint64_t set_id);

/* Takes over machines that the job has uploaded in an earlier step. */
extern void store_add(GpuJob *job, Stored added);

/* Frees every set when this job ends. For tests. */
extern void store_empty(GpuJob *job);

#endif
