/* Running a job, for the device process itself. Families use device/gpu.h. */
#ifndef GPUGREP_DEVICE_PROCESS_JOB_H
#define GPUGREP_DEVICE_PROCESS_JOB_H

#include "device/protocol.h"

/* A job's inputs, and how far it has come with them. */
typedef struct JobProgress
{
	JobSizes sizes;
	uint8_t *buffer;
	uint32_t current;
	uint32_t output_size[MAX_PROGRAMS];
} JobProgress;

/* A job that cannot start has its error set, and ends at its first step. */
extern void job_begin(GpuJob *job, const GpuFamily *family, const JobSizes *sizes, uint8_t *buffer,
                      size_t buffer_size);

/* Takes one step and waits for it. Returns true if the job has finished or failed. */
extern bool job_step(GpuJob *job);

extern void job_end(GpuJob *job);

/* Waits for what a step has queued, and adds its times to the job. */
extern void stream_wait(GpuJob *job);
extern void stream_free_all(GpuJob *job);

/* Device memory that outlasts the job. `others` is the size of all other such memory. */
extern void *stream_allocate_lasting(GpuJob *job, size_t size, uint64_t others);
extern void stream_free_lasting(void *device, uint64_t others);

#endif
