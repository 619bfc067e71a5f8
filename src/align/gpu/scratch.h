/* Memory for what each slice or round of a job needs anew, since a job frees none until it ends. */
#ifndef GPUGREP_ALIGN_GPU_SCRATCH_H
#define GPUGREP_ALIGN_GPU_SCRATCH_H

#include "device/gpu.h"

/* Zeroed at first. */
typedef struct Scratch
{
	void *host;
	void *device;
	size_t host_size;
	size_t device_size;
} Scratch;

/* What the memory held may be lost. */
extern void *scratch_on_host(GpuJob *job, Scratch *scratch, size_t size);
extern void *scratch_on_device(GpuJob *job, Scratch *scratch, size_t size);

/* Each queues a copy from one side of the scratch to the other, and returns its target. */
extern void *scratch_upload(GpuJob *job, Scratch *scratch, size_t size);
extern void *scratch_download(GpuJob *job, Scratch *scratch, size_t size);

#endif
