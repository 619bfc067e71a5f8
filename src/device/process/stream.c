#include <poll.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "device/process/stream.h"

/* A step that switches between copying and computing more often is timed more coarsely. */
#define MAX_PHASES 16

typedef struct StagedDownload
{
	void *target;
	const void *staged;
	size_t size;
	struct StagedDownload *next;
} StagedDownload;

typedef struct Step
{
	bool is_running;
	bool has_end; /* its last event is recorded, and a wake-up queued */
	double began_ms;
	double shared_was; /* shared_ms at that time */

	int phase_count;
	Phase phases[MAX_PHASES];

	size_t staged_bytes;
	StagedDownload *downloads;
} Step;

typedef struct Stream
{
	Step step;
	CUevent events[MAX_PHASES + 1]; /* phase i lies between events i and i + 1 */
} Stream;

static Stream streams[STREAMS];

/* A clock that runs n times slower while n steps share the GPU. */
static double shared_ms;

static double
advance_shared_clock(void)
{
	static double last_ms;
	double now_ms = clock_ms();
	int running = 0;

	for (int i = 0; i < STREAMS; i++)
		running += streams[i].step.is_running;
	if (running > 0)
		shared_ms += (now_ms - last_ms) / running;
	return last_ms = now_ms;
}

static CUstream
handle_of(const Stream *stream)
{
	return driver.streams[stream - streams];
}

bool
stream_check(GpuJob *job, CUresult result, const char *doing)
{
	char error[GPU_ERROR_SIZE];

	if (driver_check(result, doing, error))
		return true;
	gpu_reject(job, error);
	return false;
}

CUstream
stream_of(GpuJob *job)
{
	if (job->error[0] != '\0')
		return NULL;
	for (Stream *stream = streams; job->stream == NULL; stream++)
	{
		if (stream == streams + STREAMS)
		{
			gpu_reject(job, "no stream is free");
			return NULL;
		}
		if (stream->step.is_running)
			continue;

		double now_ms = advance_shared_clock();

		stream->step = (Step){.is_running = true, .began_ms = now_ms, .shared_was = shared_ms};
		job->stream = stream;
	}
	return handle_of(job->stream);
}

/* Ends the current phase, if there is one. */
static bool
record_event(GpuJob *job)
{
	CUevent *event = &job->stream->events[job->stream->step.phase_count];

	if (*event == NULL &&
	    !stream_check(job, driver.cuEventCreate(event, CU_EVENT_DEFAULT), "make an event"))
		return false;
	return stream_check(job, driver.cuEventRecord(*event, handle_of(job->stream)),
	                    "record an event");
}

CUstream
stream_for(GpuJob *job, Phase phase, bool is_brief)
{
	CUstream handle = stream_of(job);

	if (handle == NULL)
		return NULL;

	Step *step = &job->stream->step;
	int count = step->phase_count;

	if (count == MAX_PHASES || (count > 0 && (is_brief || step->phases[count - 1] == phase)))
		return handle;
	if (!record_event(job))
		return NULL;
	step->phases[step->phase_count++] = phase;
	return handle;
}

void *
stream_stage(GpuJob *job, size_t size, void *target)
{
	Step *step = &job->stream->step;

	if (size > STAGING_BYTES - step->staged_bytes)
		return NULL;

	uint8_t *staged = driver.staging + (job->stream - streams) * STAGING_BYTES + step->staged_bytes;

	step->staged_bytes += round_up(size, PACKED_UNIT);
	if (target != NULL)
	{
		StagedDownload **last = &step->downloads;

		while (*last != NULL)
			last = &(*last)->next;
		*last = arena_allocate(&job->arena, 1, sizeof(StagedDownload));
		**last = (StagedDownload){target, staged, size};
	}
	return staged;
}

/* The driver calls this on a thread of its own. */
static void
wake_up(void *unused)
{
	eventfd_write(driver.wakeups, 1);
}

void
streams_clear_wakeups(void)
{
	eventfd_t count;

	eventfd_read(driver.wakeups, &count);
}

void
stream_submit(GpuJob *job)
{
	Stream *stream = job->stream;

	/* Even after a failure: queued work may still be using the job's memory. */
	if (stream != NULL && record_event(job) &&
	    stream_check(job, driver.cuLaunchHostFunc(handle_of(stream), wake_up, NULL),
	                 "ask for a wake-up"))
		stream->step.has_end = true;
	else
		wake_up(NULL);
}

/* Steps that overlap slow each other down, so each is charged only its share of the time. */
static void
add_times(GpuJob *job, const Stream *stream, double share)
{
	for (int i = 0; i < stream->step.phase_count && job->error[0] == '\0'; i++)
	{
		float ms = 0;

		stream_check(job, driver.cuEventElapsedTime(&ms, stream->events[i], stream->events[i + 1]),
		             "read an event");
		*(stream->step.phases[i] == PHASE_COPY ? &job->copy_ms : &job->kernel_ms) += share * ms;
	}
}

bool
stream_collect(GpuJob *job)
{
	Stream *stream = job->stream;

	if (stream == NULL)
		return true;

	/* Not cuStreamQuery(): the stream is busy until wake_up() has returned, which may be later. */
	Step *step = &stream->step;
	CUresult result =
		step->has_end ? driver.cuEventQuery(stream->events[step->phase_count]) : CUDA_SUCCESS;

	if (result == CUDA_ERROR_NOT_READY)
		return false;
	if (!stream_check(job, result, "finish the GPU's work") || !step->has_end)
		stream_check(job, driver.cuStreamSynchronize(handle_of(stream)), "finish the GPU's work");

	double taken_ms = advance_shared_clock() - step->began_ms;

	if (step->has_end)
		add_times(job, stream, taken_ms > 0 ? (shared_ms - step->shared_was) / taken_ms : 1);
	for (StagedDownload *copy = step->downloads; copy != NULL && job->error[0] == '\0';
	     copy = copy->next)
		memcpy(copy->target, copy->staged, copy->size);
	step->is_running = false;
	job->stream = NULL;
	return true;
}

void
stream_wait(GpuJob *job)
{
	while (!stream_collect(job))
	{
		poll(&(struct pollfd){.fd = driver.wakeups, .events = POLLIN}, 1, HEARTBEAT_MS);
		streams_clear_wakeups();
	}
}

bool
streams_busy_since(double ms)
{
	for (int i = 0; i < STREAMS; i++)
		if (streams[i].step.is_running && streams[i].step.began_ms < ms)
			return true;
	return false;
}
