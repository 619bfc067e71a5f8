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
	bool is_complete;                 /* the last program's last step is queued */
	bool sends_answers[MAX_PROGRAMS]; /* a SinkOutput is on its way */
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

/* Queues a step. If it is a program's last, the next program's first goes with it. */
extern void job_start_step(GpuJob *job);

/* Once the step has been collected. Returns true if the job has finished or failed. */
extern bool job_finish_step(GpuJob *job);

/* Both of those, and sleeps in between. */
extern bool job_step(GpuJob *job);

extern void job_end(GpuJob *job);

/* Checks the columns, and deals with the cache. Returns false if the family cannot run. */
extern bool columns_open(GpuJob *job);

/* After the wait that follows a program's gpu_send_answers(): returns its output's size. */
extern size_t answers_arrived(GpuJob *job, uint32_t program);

/* Device memory that outlasts the job. `others` is the size of all other such memory. */
extern void *memory_allocate_lasting(GpuJob *job, size_t size, uint64_t others);
extern void memory_free_lasting(void *device, uint64_t others);
extern void memory_end_job(GpuJob *job);

#endif
