/*
 * The pool of streams. A step takes one when it first queues something, and gives it back once the
 * host has seen all of that finish. Streams therefore never wait for each other: whatever an
 * earlier step of any job has left on the card is complete, and may be read or freed from any.
 */
#ifndef GPUGREP_DEVICE_PROCESS_STREAM_H
#define GPUGREP_DEVICE_PROCESS_STREAM_H

#include "device/process/driver.h"

typedef enum Phase
{
	PHASE_COPY,
	PHASE_KERNEL
} Phase;

/* Returns whether a call succeeded. If not, fails the job. */
extern bool stream_check(GpuJob *job, CUresult result, const char *doing);

/* The step's stream, or NULL if the job has failed. At most STREAMS steps may be under way. */
extern CUstream stream_of(GpuJob *job);

/* The same, for work that is to be timed. Brief work counts towards the phase before it. */
extern CUstream stream_for(GpuJob *job, Phase phase, bool is_brief);

/*
 * Pinned memory that lasts until the step has finished, when it is copied to `target` unless that
 * is NULL. Returns NULL if there is no room. The job must have a stream.
 */
extern void *stream_stage(GpuJob *job, size_t size, void *target);

/* Ends the step's work. driver.wakeups becomes readable when it has finished, unless by an error.
 */
extern void stream_submit(GpuJob *job);

/* Returns false if the step is still running. Otherwise adds its times to the job. */
extern bool stream_collect(GpuJob *job);

/* Sleeps until the step can be collected, and does so. */
extern void stream_wait(GpuJob *job);

/* To be called before looking at the streams, so that no wake-up is lost. */
extern void streams_clear_wakeups(void);

/* Whether a step that began before this time is still to be collected. */
extern bool streams_busy_since(double ms);

#endif
