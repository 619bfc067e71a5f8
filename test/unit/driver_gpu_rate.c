/* What the driver takes for a launch, and for the smallest job from request to reply. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "device/launch.h"
#include "device/process/job.h"
#include "device/process/stream.h"
#include "gpu_client.h"
#include "tap.h"

#define MAX_SAMPLES 1001
#define LAUNCHES 50

static Client client;
static Request request = {PROTOCOL_VERSION, REQUEST_RUN, 0, "probe"};

static void
require_success(const char *error)
{
	if (error[0] == '\0')
		return;
	printf("%s\n", error);
	exit(EXIT_FAILURE);
}

/* Runs one step of kernels that have no row to work on. */
static void
run_step(int launches, double *queued_ms)
{
	GpuJob job = {.arena = malloc_arena_create()};
	double began_ms = clock_ms();

	for (int i = 0; i < launches; i++)
		gpu_launch(&job, "column_probe", (GpuGrid){1, COLUMN_THREADS, 0}, &(ProbeLaunch){0});
	*queued_ms = clock_ms() - began_ms;
	stream_submit(&job);
	stream_wait(&job);
	job_end(&job);
	require_success(job.error);
}

static double
time_launch(void)
{
	double queued_ms;

	run_step(LAUNCHES, &queued_ms);
	return queued_ms / LAUNCHES;
}

static double
time_wakeup(void)
{
	double began_ms = clock_ms();
	double queued_ms;

	run_step(1, &queued_ms);
	return clock_ms() - began_ms;
}

static void
run_job(int descriptor)
{
	Reply reply = {.error = "no reply"};

	send_request(client, request, sizeof(request), descriptor);
	serve(client);
	(void) recv(client.socket, &reply, sizeof(reply), MSG_DONTWAIT);
	require_success(reply.error);
}

static double
time_job(void)
{
	double began_ms = clock_ms();

	run_job(NO_BUFFER);
	return clock_ms() - began_ms;
}

static int
compare_times(const void *left, const void *right)
{
	double difference = *(const double *) left - *(const double *) right;

	return (difference > 0) - (difference < 0);
}

static double
print_median(const char *name, double (*sample)(void))
{
	double ms[MAX_SAMPLES];
	size_t count = is_quick() ? 11 : MAX_SAMPLES;

	for (size_t i = 0; i < count; i++)
		ms[i] = sample();
	qsort(ms, count, sizeof(double), compare_times);
	printf("%-36s %8.1f us\n", name, ms[count / 2] * 1000);
	return ms[count / 2];
}

int
main(void)
{
	Span row = {(const uint8_t *) "cat", 3};
	JobInput input = {
		.columns = {{&row, 1}}, .output_capacity = sink_output_size(1), .sink = sink_of_all_rows()};
	_Alignas(PACKED_UNIT) uint8_t memory[4096] = {0};

	open_gpu();
	buffers_limit_pinning(sizeof(memory));
	sizes_of(&input, 1, &request.sizes);
	inputs_write(&input, &request.sizes, memory);
	client = client_open();
	run_job(file_of(memory, sizeof(memory), F_SEAL_SHRINK));

	print_median("queueing a launch", time_launch);
	print_median("a launch, and waking up after it", time_wakeup);

	double job_ms = print_median("a one-row job's round trip", time_job);

	printf("so gpugrep.round_trip_time should be at least '%.0fus'\n", job_ms * 1000);
	client_close(client);
	return 0;
}
