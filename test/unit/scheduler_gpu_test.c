/* Jobs share the GPU, wait once, and keep their memory for as long as it is in use. */
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/cache.h"
#include "device/process/job.h"
#include "device/process/probe.h"
#include "device/process/scheduler.h"
#include "device/process/stream.h"
#include "gpu_client.h"
#include "tap.h"

/* The calls that have reached the driver. */
typedef struct Calls
{
	int wakeups;
	CUstream woken[2]; /* the streams of the first two */
	int blocking;
	int unpins;
	int frees;
} Calls;

static Driver real;
static Calls calls;

/* While this is set, no step seems to finish. */
static bool is_paused;

static const Span row = {(const uint8_t *) "cat", 3};
static const CachedPart part = {{1}, 1};

static CUresult
launch_host_function(CUstream stream, CUhostFn function, void *argument)
{
	if (calls.wakeups < 2)
		calls.woken[calls.wakeups] = stream;
	calls.wakeups++;
	return is_paused ? CUDA_SUCCESS : real.cuLaunchHostFunc(stream, function, argument);
}

static CUresult
query_event(CUevent event)
{
	return is_paused ? CUDA_ERROR_NOT_READY : real.cuEventQuery(event);
}

static CUresult
synchronize(CUstream stream)
{
	calls.blocking++;
	return real.cuStreamSynchronize(stream);
}

static CUresult
unpin(void *memory)
{
	calls.unpins++;
	return real.cuMemHostUnregister(memory);
}

static CUresult
free_memory(CUdeviceptr address, CUstream stream)
{
	calls.frees++;
	return real.cuMemFreeAsync(address, stream);
}

static void
pause_gpu(void)
{
	for (int i = 0; i < STREAMS; i++)
		real.cuStreamSynchronize(driver.streams[i]);
	calls = (Calls){0};
	is_paused = true;
}

static void
resume_gpu(void)
{
	pause_gpu();
	is_paused = false;
}

/* Program i asks for the probe's number of the row, which only the even ones are to find. */
static JobSizes
write_job(uint8_t *memory, ColumnInput column, int programs)
{
	JobInput inputs[MAX_PROGRAMS];
	JobSizes sizes;

	for (int i = 0; i < programs; i++)
		inputs[i] = (JobInput){.columns = {column},
		                       .output_capacity = sink_output_size(1),
		                       .sink = {SINK_ROWS, 0, {3 * 256 + 'c' + i % 2, INT16_MAX}}};
	sizes_of(inputs, programs, &sizes);
	inputs_write(inputs, &sizes, memory);
	return sizes;
}

static void
send_job(Client client, uint32_t buffer, int programs)
{
	_Alignas(PACKED_UNIT) uint8_t memory[4096] = {0};
	Request request = {PROTOCOL_VERSION, REQUEST_RUN, buffer, "probe"};

	request.sizes = write_job(memory, (ColumnInput){&row, 1}, programs);
	send_request(client, request, sizeof(request), file_of(memory, sizeof(memory), F_SEAL_SHRINK));
}

static void
cancel(Client client, uint32_t buffer)
{
	send_request(client, (Request){PROTOCOL_VERSION, REQUEST_CANCEL, buffer}, sizeof(Request),
	             NO_BUFFER);
}

static Reply
reply_of(Client client)
{
	Reply reply = {.error = "no reply"};

	(void) recv(client.socket, &reply, sizeof(reply), MSG_DONTWAIT);
	return reply;
}

static bool
is_right(Reply reply, int programs)
{
	bool right = reply.error[0] == '\0';

	for (int i = 0; i < programs; i++)
		right &= reply.output_size[i] == sink_output_size(i % 2 == 0);
	return right;
}

static bool
has_error(Reply reply, const char *error)
{
	return strcmp(reply.error, error) == 0;
}

static void
test_one_wait(int programs)
{
	Client client = client_open();

	calls = (Calls){0};
	send_job(client, 0, programs);
	serve(client);
	ok(is_right(reply_of(client), programs) && calls.wakeups == 1 && calls.blocking == 0,
	   "a job waits once, with %d programs", programs);
	client_close(client);
}

static void
test_overlap(void)
{
	Client client = client_open();

	pause_gpu();
	send_job(client, 0, 1);
	send_job(client, 1, 1);
	scheduler_advance();
	ok(calls.wakeups == 2 && calls.woken[0] != calls.woken[1],
	   "a backend's two jobs are on the GPU at once, on two streams");
	scheduler_advance();
	ok(calls.blocking == 0 && poll(&(struct pollfd){driver.wakeups, POLLIN}, 1, 0) == 0 &&
	       has_error(reply_of(client), "no reply"),
	   "meanwhile the process is free to sleep");
	ok(streams_busy_since(INFINITY), "and the heartbeat knows of their steps");
	resume_gpu();
	serve(client);

	Reply replies[2];

	for (int i = 0; i < 2; i++)
		replies[i] = reply_of(client);
	ok(is_right(replies[0], 1) && is_right(replies[1], 1) &&
	       replies[0].buffer != replies[1].buffer && !streams_busy_since(INFINITY),
	   "both are answered");
	client_close(client);
}

static void
test_more_jobs_than_streams(void)
{
	Client clients[STREAMS + 2];
	bool right = true;

	pause_gpu();
	for (int i = 0; i < STREAMS + 2; i++)
		send_job(clients[i] = client_open(), 0, 1);
	scheduler_advance();
	ok(calls.wakeups == STREAMS, "several backends fill the streams");
	cancel(clients[0], 0);
	cancel(clients[STREAMS], 0);
	scheduler_advance();
	ok(has_error(reply_of(clients[STREAMS]), "cancelled"), "a waiting job is cancelled at once");
	ok(has_error(reply_of(clients[0]), "no reply") && calls.frees == 0, "a running one is not");
	resume_gpu();
	for (int i = 0; i < STREAMS + 2; i++)
	{
		serve(clients[i]);
		if (i == 0)
			ok(has_error(reply_of(clients[i]), "cancelled"), "until its step has finished");
		else if (i != STREAMS)
			right &= is_right(reply_of(clients[i]), 1);
		client_close(clients[i]);
	}
	ok(right, "the others are answered");
}

static void
test_closing(void)
{
	Client client = client_open();

	pause_gpu();
	send_job(client, 0, 1);
	scheduler_advance();
	client_close(client);
	scheduler_advance();
	ok(calls.unpins == 0 && calls.frees == 0, "a backend that leaves takes nothing from its step");
	resume_gpu();
	scheduler_advance();
	ok(calls.unpins == 1 && calls.frees > 0, "and all goes when that has finished");
}

static int steps_taken[STREAMS + 1];

static bool
count_step(GpuJob *job)
{
	steps_taken[job->progress->options.statement]++;
	return false;
}

static void
end_directly(ScheduledJob *scheduled)
{
	job_end(&scheduled->job);
}

static void
test_turns(void)
{
	static const GpuFamily endless = {"endless", 0, count_step};
	_Alignas(PACKED_UNIT) uint8_t memory[1024];
	Buffer buffer = {memory, sizeof(memory)};
	JobSizes sizes = write_job(memory, (ColumnInput){0}, 1);
	ScheduledJob jobs[STREAMS + 1];
	double gpu_ms = 0;
	bool fair = true;

	for (int i = 0; i <= STREAMS; i++)
	{
		jobs[i] = (ScheduledJob){.gpu_ms = &gpu_ms, .on_end = end_directly};
		job_begin(&jobs[i].job, &endless, &sizes, &buffer, NULL);
		jobs[i].job.progress->options.statement = i;
		scheduler_add(&jobs[i]);
	}

	/* Each call starts STREAMS steps, and the first twice as many. */
	for (int i = 0; i < STREAMS; i++)
		scheduler_advance();
	for (int i = 0; i <= STREAMS; i++)
	{
		fair &= steps_taken[i] == STREAMS;
		scheduler_cancel(&jobs[i]);
	}
	scheduler_advance();
	ok(fair, "endless jobs take equal turns");
}

typedef struct DirectJob
{
	_Alignas(PACKED_UNIT) uint8_t memory[1024];
	Buffer buffer;
	GpuJob job;
} DirectJob;

/* Starts a job that offers the row to the cache, or one that looks for it there. */
static void
start(DirectJob *direct, bool offers)
{
	JobSizes sizes = write_job(direct->memory, (ColumnInput){&row, offers, NULL, &part, 1}, 1);

	direct->buffer = (Buffer){direct->memory, sizeof(direct->memory)};
	job_begin(&direct->job, &probe_family, &sizes, &direct->buffer, NULL);
	job_start_step(&direct->job);
}

/* Returns whether the job found its row. */
static bool
finish(DirectJob *direct)
{
	stream_wait(&direct->job);
	job_finish_step(&direct->job);
	job_end(&direct->job);
	return direct->job.output_size == sink_output_size(1);
}

/* The mistake is to let go of the cache's part while the step is running. */
static bool
look_during_upload(bool faulty)
{
	DirectJob uploader;
	DirectJob reader;

	cache_empty_and_limit(UINT64_MAX);
	start(&uploader, true);
	if (faulty)
		cache_end_job(&uploader.job);
	start(&reader, false);
	return !finish(&reader) && finish(&uploader);
}

static bool
evict_during_read(bool faulty)
{
	DirectJob job;

	start(&job, true);
	finish(&job);
	start(&job, false);
	if (faulty)
		cache_end_job(&job.job);
	cache_empty_and_limit(UINT64_MAX);
	return finish(&job) && cache_bytes() == 0;
}

static bool
emulator_catches(bool (*scenario)(bool faulty))
{
	char message[1024] = {0};
	int ends[2];

	if (fflush(stdout) != 0 || pipe(ends) != 0)
		return false;

	pid_t child = fork();

	if (child == 0)
	{
		dup2(ends[1], STDERR_FILENO);
		_exit(scenario(true));
	}
	close(ends[1]);
	waitpid(child, NULL, 0);

	bool caught = read(ends[0], message, sizeof(message) - 1) > 0 &&
	              strstr(message, "missing dependency between streams") != NULL;

	close(ends[0]);
	return caught;
}

int
main(void)
{
	open_gpu();
	buffers_limit_pinning(1 << 20);
	real = driver;
	driver.cuLaunchHostFunc = launch_host_function;
	driver.cuEventQuery = query_event;
	driver.cuStreamSynchronize = synchronize;
	driver.cuMemHostUnregister = unpin;
	driver.cuMemFreeAsync = free_memory;

	test_one_wait(1);
	test_one_wait(MAX_PROGRAMS);
	test_overlap();
	test_more_jobs_than_streams();
	test_closing();
	test_turns();
	ok(look_during_upload(false), "a part is not found until its upload has finished");
	ok(evict_during_read(false), "an evicted part lasts until its reader has finished");
	if (strcmp(gpu_info()->name, "Emulated GPU") == 0)
	{
		ok(emulator_catches(look_during_upload), "the emulator catches a part found too soon");
		ok(emulator_catches(evict_during_read), "and one freed too soon");
	}
	return done_testing();
}
