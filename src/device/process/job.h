/* Running a job, for the device process itself. Families use device/gpu.h. */
#ifndef GPUGREP_DEVICE_PROCESS_JOB_H
#define GPUGREP_DEVICE_PROCESS_JOB_H

#include "device/process/buffer.h"
#include "device/protocol.h"

/* A job's inputs, and how far it has come with them. */
typedef struct JobProgress
{
	JobSizes sizes;
	BufferLayout layout;
	JobOptions options;
	const Buffer *buffer;
	struct JobColumn *columns; /* from the first step on */

	uint32_t current;
	bool sends_answers; /* the current program's output is a SinkOutput */
	uint32_t output_size[MAX_PROGRAMS];
} JobProgress;

/* For a job that only offers its columns to the cache, or looks them up there. */
extern const GpuFamily no_family;

/*
 * `shared` has the connection's SHARED_COLUMNS buffers, or is NULL. All must outlast the job. One
 * that cannot start has its error set, and ends at its first step.
 */
extern void job_begin(GpuJob *job, const GpuFamily *family, const JobSizes *sizes,
                      const Buffer *buffer, const Buffer *shared);

/* Takes one step and waits for it. Returns true if the job has finished or failed. */
extern bool job_step(GpuJob *job);

extern void job_end(GpuJob *job);

/* Checks the columns, and deals with the cache. Returns false if the family cannot run. */
extern bool columns_open(GpuJob *job);

/* After the wait that follows gpu_send_answers(): sets the output's size. */
extern void answers_arrived(GpuJob *job);

/* Waits for what a step has queued, and adds its times to the job. */
extern void stream_wait(GpuJob *job);
extern void stream_free_all(GpuJob *job);

/* Device memory that outlasts the job. `others` is the size of all other such memory. */
extern void *stream_allocate_lasting(GpuJob *job, size_t size, uint64_t others);
extern void stream_free_lasting(void *device, uint64_t others);

#endif
