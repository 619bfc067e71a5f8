/* Gives all backends' jobs their steps in turn, STREAMS at a time, and never waits for the GPU. */
#ifndef GPUGREP_DEVICE_PROCESS_SCHEDULER_H
#define GPUGREP_DEVICE_PROCESS_SCHEDULER_H

#include <sys/queue.h>

#include "device/gpu.h"

typedef struct ScheduledJob
{
	GpuJob job;
	double *gpu_ms; /* its backend's total, to which its steps add */

	/* Called once the job has finished or failed, and the GPU has nothing of it left to do. */
	void (*on_end)(struct ScheduledJob *scheduled);

	bool is_running;
	TAILQ_ENTRY(ScheduledJob) in_queue;
} ScheduledJob;

extern void scheduler_add(ScheduledJob *scheduled);

/* Ends the job at once, or else when its running step has finished. */
extern void scheduler_cancel(ScheduledJob *scheduled);

/* Collects the steps that have finished, and starts others. driver.wakeups says when to call it. */
extern void scheduler_advance(void);

/* How long the GPU has worked for all backends. */
extern double scheduler_gpu_ms(void);

#endif
