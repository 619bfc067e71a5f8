#include "device/process/scheduler.h"
#include "device/process/job.h"
#include "device/process/stream.h"

typedef TAILQ_HEAD(Queue, ScheduledJob) Queue;

static Queue waiting = TAILQ_HEAD_INITIALIZER(waiting);
static Queue running = TAILQ_HEAD_INITIALIZER(running);
static int running_count;
static double all_gpu_ms;

double
scheduler_gpu_ms(void)
{
	return all_gpu_ms;
}

void
scheduler_add(ScheduledJob *scheduled)
{
	TAILQ_INSERT_TAIL(&waiting, scheduled, in_queue);
}

void
scheduler_cancel(ScheduledJob *scheduled)
{
	gpu_reject(&scheduled->job, "cancelled");
	if (scheduled->is_running)
		return;
	TAILQ_REMOVE(&waiting, scheduled, in_queue);
	scheduled->on_end(scheduled);
}

static void
collect(ScheduledJob *scheduled)
{
	GpuJob *job = &scheduled->job;
	double before_ms = job->copy_ms + job->kernel_ms;

	if (!stream_collect(job))
		return;
	*scheduled->gpu_ms += job->copy_ms + job->kernel_ms - before_ms;
	all_gpu_ms += job->copy_ms + job->kernel_ms - before_ms;
	TAILQ_REMOVE(&running, scheduled, in_queue);
	scheduled->is_running = false;
	running_count--;

	/* To the back, so that a long job starves nobody. */
	if (job_finish_step(job))
		scheduled->on_end(scheduled);
	else
		scheduler_add(scheduled);
}

static void
fill_streams(void)
{
	while (running_count < STREAMS && !TAILQ_EMPTY(&waiting))
	{
		ScheduledJob *scheduled = TAILQ_FIRST(&waiting);

		TAILQ_REMOVE(&waiting, scheduled, in_queue);
		TAILQ_INSERT_TAIL(&running, scheduled, in_queue);
		scheduled->is_running = true;
		running_count++;
		job_start_step(&scheduled->job);
	}
}

void
scheduler_advance(void)
{
	/* New work goes first, so that the GPU is busy while we reply. */
	fill_streams();
	streams_clear_wakeups();

	/* All of them, whatever woke us: after an error the driver sends no wake-up. */
	for (ScheduledJob *scheduled = TAILQ_FIRST(&running), *next; scheduled != NULL;
	     scheduled = next)
	{
		next = TAILQ_NEXT(scheduled, in_queue);
		collect(scheduled);
	}
	fill_streams();
}
