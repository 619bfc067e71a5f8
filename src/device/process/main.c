/*
 * gpugrep_device GPU PINNED_KILOBYTES CACHE_KILOBYTES
 *
 * The only process that loads CUDA. The supervisor starts it in the data directory. It is not a
 * PostgreSQL process, so whatever the driver does to it, the server carries on.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "device/cache.h"
#include "device/process/buffer.h"
#include "device/process/connection.h"
#include "device/process/scheduler.h"
#include "device/process/stream.h"

/* Further backends are turned away, and use the CPU. */
#define MAX_CONNECTIONS 4096

/* Kept for the driver, and for turning a backend away: one that is never accepted would wait. */
#define SPARE_DESCRIPTORS 256

/* The server's descriptors are not all close-on-exec, but they are the lowest. */
#define INHERITED_DESCRIPTORS 1024

/* What poll() watches. */
enum
{
	LISTENER,
	WAKEUPS,
	FIRST_BACKEND
};

static struct pollfd sockets[FIRST_BACKEND + MAX_CONNECTIONS];
static Connection *connections[FIRST_BACKEND + MAX_CONNECTIONS];
static int socket_count = FIRST_BACKEND;
static int most_connections = MAX_CONNECTIONS;

static Report report;

static void
send_report(void)
{
	/* Not exit(): the driver's exit handlers may hang after a fault. */
	if (write(REPORT_DESCRIPTOR, &report, sizeof(report)) < 0 || report.kind != REPORT_READY)
		_exit(EXIT_FAILURE);
}

static void
fail(const char *reason, const char *detail)
{
	report.kind = REPORT_FAULT;
	(void) snprintf(report.reason, sizeof(report.reason), "%s%.200s", reason, detail);
	send_report();
}

static void
send_heartbeat(void)
{
	static double last_ms;

	if (driver.fault[0] != '\0')
		fail("", driver.fault);

	/* A step that never finishes silences us, however well the other streams are doing. */
	if (clock_ms() - last_ms >= HEARTBEAT_MS && !streams_busy_since(last_ms))
	{
		report.cache = (CacheUse){cache_bytes(), clock_ms()};
		send_report();
		last_ms = clock_ms();
	}
}

static void
leave_the_server(void)
{
	struct rlimit descriptors;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int descriptor = REPORT_DESCRIPTOR + 1; descriptor < INHERITED_DESCRIPTORS; descriptor++)
		close(descriptor);
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
	{
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
		if (descriptors.rlim_cur < MAX_CONNECTIONS + SPARE_DESCRIPTORS)
			most_connections = (int) descriptors.rlim_cur - SPARE_DESCRIPTORS;
	}
}

static void
check_kernels(void)
{
	for (const GpuFamily *const *family = gpu_families; *family != NULL; family++)
	{
		Arena arena = malloc_arena_create();

		if (!(*family)->self_check(&arena))
			fail("self-check failed: ", gpu_last_run.error[0] != '\0'
			                                ? gpu_last_run.error
			                                : "the GPU gave a wrong answer");
		malloc_arena_destroy(&arena);
	}
}

/* An eighth of the card is always left for batches. */
static void
limit_cache(int64_t kilobytes)
{
	uint64_t card = report.info.memory_bytes;

	report.info.cache_bytes = kilobytes < 0 ? card / 2 : smaller(kilobytes * 1024, card - card / 8);
	cache_empty_and_limit(report.info.cache_bytes);
}

static void
listen_for_backends(void)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET_PATH};
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);

	umask(S_IRWXG | S_IRWXO);
	unlink(SOCKET_PATH);
	if (listener < 0 || bind(listener, (struct sockaddr *) &address, sizeof(address)) != 0 ||
	    listen(listener, SOMAXCONN) != 0)
		fail("could not listen on " SOCKET_PATH ": ", strerror(errno));
	sockets[LISTENER] = (struct pollfd){.fd = listener, .events = POLLIN};
}

/* All that are waiting, since under load a whole turn passes before the next chance. */
static void
accept_backends(void)
{
	for (int socket; (socket = accept(sockets[LISTENER].fd, NULL, NULL)) >= 0;)
	{
		Connection *connection =
			socket_count - FIRST_BACKEND < most_connections ? connection_open(socket) : NULL;

		if (connection == NULL)
		{
			close(socket);
			continue;
		}
		connections[socket_count] = connection;
		sockets[socket_count++] = (struct pollfd){.fd = socket, .events = POLLIN};
	}
}

static void
read_requests(void)
{
	for (int i = socket_count - 1; i >= FIRST_BACKEND; i--)
		if (sockets[i].revents != 0 && !connection_read(connections[i]))
		{
			connection_close(connections[i]);
			connections[i] = connections[--socket_count];
			sockets[i] = sockets[socket_count];
		}
}

int
main(int argc, char **argv)
{
	if (argc != 4)
	{
		(void) fprintf(stderr, "%s is started by the gpugrep extension, not by hand.\n", argv[0]);
		return EXIT_FAILURE;
	}
	leave_the_server();
	buffers_limit_pinning(strtoull(argv[2], NULL, 10) * 1024);

	report = driver_open((int) strtol(argv[1], NULL, 10));
	if (report.kind != REPORT_READY)
		send_report();
	check_kernels();
	limit_cache(strtoll(argv[3], NULL, 10));
	listen_for_backends();
	sockets[WAKEUPS] = (struct pollfd){.fd = driver.wakeups, .events = POLLIN};

	for (;;)
	{
		send_heartbeat();
		if (poll(sockets, socket_count, HEARTBEAT_MS) < 0)
			continue;
		read_requests();
		scheduler_advance();
		if (sockets[LISTENER].revents != 0)
			accept_backends();
	}
}
