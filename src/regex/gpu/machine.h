/* Putting a pattern's machine on the GPU. */
#ifndef GPUGREP_REGEX_GPU_MACHINE_H
#define GPUGREP_REGEX_GPU_MACHINE_H

#include "device/gpu.h"
#include "regex/gpu/launch.h"

typedef struct UploadedRegex
{
	DeviceRegex device;
	const char *engine; /* as in the kernels' names */
	size_t weight;      /* the work for a byte, recoding included */
} UploadedRegex;

/* Whether a block is a machine that no text could lead out of its tables. */
extern bool machine_is_valid(Span block);

/* The work for a byte, where a DFA's in shared memory is 1. */
extern size_t machine_weight(const Machine *machine);

/* Uploads the job's program. Returns false if it is malformed. */
extern bool regex_upload(GpuJob *job, UploadedRegex *regex);

#endif
