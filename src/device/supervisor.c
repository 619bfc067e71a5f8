/*
 * The background worker that keeps the device process running.
 *
 * A crash in a background worker restarts the whole cluster, and a CUDA fault poisons its process
 * for good. So this worker never loads CUDA. It spawns a separate program, listens to its reports,
 * kills it if they stop, and starts another. It reaps the program before it exits: where the
 * postmaster is PID 1, it would inherit the orphan and take its death for a backend's crash. But a
 * process that is stuck in the driver outlives SIGKILL, so nothing here blocks until one is gone.
 */
#include "compat.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "common/clock.h"
#include "device/protocol.h"
#include "device/settings.h"
#include "device/status.h"

/* The driver may have to wake the card and compile the kernels for it. */
#define START_TIMEOUT_FACTOR 6

/* The pause before a restart doubles with each fault, until a process lasts for the longest. */
#define SHORTEST_PAUSE_MS 50
#define LONGEST_PAUSE_MS 30000

/* Queries that insist on the GPU wait through a pause up to this long, and otherwise fail. */
#define BRIEF_PAUSE_MS 1000

/* How long a killed process gets to end, and how often one that did not is looked at. */
#define DEATH_TIMEOUT_MS 2000
#define DEATH_POLL_MS 100

static DeviceStatus status;
static volatile pid_t child;
static int child_outcome; /* its wait status, once it has been reaped */
static int reports = -1;
static int pause_ms = SHORTEST_PAUSE_MS;

static bool
child_is_gone(void)
{
	if (child > 0 && waitpid(child, &child_outcome, WNOHANG) != 0)
		child = 0;
	return child == 0;
}

/* Returns whether the child is gone. Only the first call waits. Safe in a signal handler. */
static bool
kill_child(void)
{
	if (child > 0 && reports >= 0)
	{
		double deadline_ms = clock_ms() + DEATH_TIMEOUT_MS;

		kill(child, SIGKILL);
		while (!child_is_gone() && clock_ms() < deadline_ms)
			pg_usleep(1000);
		if (child > 0)
			status.abandoned++;
		unlink(SOCKET_PATH);
		close(reports);
		reports = -1;
	}
	return child_is_gone();
}

static void
on_quit_signal(SIGNAL_ARGS)
{
	kill_child();
	_exit(2);
}

static void
on_worker_exit(int code, Datum unused)
{
	kill_child();
	if (status.state != DEVICE_ABSENT)
		status.state = DEVICE_STOPPED;
	status_resign(&status);
}

/* Returns 0, or an errno. */
static int
spawn_child(char *path)
{
	char gpu[16];
	char pinned[16];
	char cache[16];
	char *arguments[] = {path, gpu, pinned, cache, NULL};
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	snprintf(gpu, sizeof(gpu), "%d", gpugrep_gpu);
	snprintf(pinned, sizeof(pinned), "%d", gpugrep_pinned_memory);
	snprintf(cache, sizeof(cache), "%d", gpugrep_cache_size);
	if (pipe(ends) != 0)
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addclose(&actions, ends[0]);
	posix_spawn_file_actions_adddup2(&actions, ends[1], REPORT_DESCRIPTOR);

	int error = posix_spawn(&pid, path, &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	reports = ends[0];
	if (error == 0)
		child = pid;
	else
		close(reports);
	return error;
}

/* Returns the events that ended the wait. A reload also forgives past faults. */
static int
await(int socket, double timeout_ms)
{
	int events = WaitLatchOrSocket(MyLatch,
	                               WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH |
	                                   (socket == PGINVALID_SOCKET ? 0 : WL_SOCKET_READABLE),
	                               socket, (long) timeout_ms, PG_WAIT_EXTENSION);

	ResetLatch(MyLatch);
	if (ShutdownRequestPending)
		proc_exit(0);
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
		pause_ms = SHORTEST_PAUSE_MS;
	}
	return events;
}

static Report
fault(const char *reason)
{
	Report report = {REPORT_FAULT, status.info};

	strlcpy(report.reason, reason, sizeof(report.reason));
	return report;
}

/* Follows the child until it must go, and returns why. REPORT_READY means new settings. */
static Report
watch_child(void)
{
	int gpu = gpugrep_gpu;
	int pinned_memory = gpugrep_pinned_memory;
	int cache_size = gpugrep_cache_size;

	while (gpu == gpugrep_gpu && pinned_memory == gpugrep_pinned_memory &&
	       cache_size == gpugrep_cache_size)
	{
		bool ready = status.state == DEVICE_READY;
		int limit_ms = gpugrep_hang_timeout * (ready ? 1 : START_TIMEOUT_FACTOR);
		int events = await(reports, limit_ms);
		Report report;

		if (events & WL_TIMEOUT)
			return fault(psprintf("the device process hung for %d ms, and was killed", limit_ms));
		if (!(events & WL_SOCKET_READABLE))
			continue;
		if (read(reports, &report, sizeof(report)) != sizeof(report))
			return fault(kill_child() ? psprintf("the device process ended: %s",
			                                     wait_result_to_str(child_outcome))
			                          : "the device process stopped reporting");
		if (report.kind != REPORT_READY)
			return report;
		status_note_cache(report.cache);
		if (!ready)
		{
			status.state = DEVICE_READY;
			status.info = report.info;
			status_publish(&status);
			ereport(LOG, errmsg("gpugrep is using GPU %d, %s", gpu, status.info.name));
		}
	}
	return (Report){REPORT_READY, status.info};
}

static Report
run_child(void)
{
	char path[MAXPGPATH];

	strlcpy(path, library_path(), sizeof(path));
	get_parent_directory(path);
	join_path_components(path, path, DEVICE_PROGRAM);

	int error = spawn_child(path);

	return error == 0 ? watch_child()
	                  : fault(psprintf("could not run %s: %s", path, strerror(error)));
}

static void
note(const Report *report)
{
	if (report->kind == REPORT_READY)
		return;
	if (status.state == DEVICE_READY || strcmp(status.reason, report->reason) != 0)
		ereport(LOG, errmsg("gpugrep cannot use GPU %d: %s", gpugrep_gpu, report->reason));
	strlcpy(status.reason, report->reason, sizeof(status.reason));
	status.info = report->info;
}

/* Another process would only get stuck beside this one, so queries do without until it ends. */
static void
outwait_child(void)
{
	Report report = fault(psprintf(
		"the device process (PID %d) cannot be killed: it may be stuck in the driver", child));

	note(&report);
	status.state = DEVICE_FAILED;
	status_publish(&status);
	while (!child_is_gone())
		await(PGINVALID_SOCKET, DEATH_POLL_MS);
}

PGDLLEXPORT void gpugrep_supervisor_main(Datum unused);

void
gpugrep_supervisor_main(Datum unused)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGQUIT, on_quit_signal);
	if (!status_claim(&status))
		return;
	before_shmem_exit(on_worker_exit, 0);
	BackgroundWorkerUnblockSignals();
	MemoryContextSwitchTo(AllocSetContextCreate(TopMemoryContext, "gpugrep", ALLOCSET_SMALL_SIZES));

	for (;;)
	{
		double started_ms = clock_ms();
		Report report = run_child();

		note(&report);
		if (!kill_child())
			outwait_child();
		if (report.kind == REPORT_ABSENT)
			break;
		if (clock_ms() - started_ms > LONGEST_PAUSE_MS)
			pause_ms = SHORTEST_PAUSE_MS;

		bool did_work = status.state == DEVICE_READY || report.kind == REPORT_READY;

		status.state = did_work && pause_ms <= BRIEF_PAUSE_MS ? DEVICE_STARTING : DEVICE_FAILED;
		status.restarts++;
		status_publish(&status);
		await(PGINVALID_SOCKET, pause_ms);
		pause_ms = Min(2 * pause_ms, LONGEST_PAUSE_MS);
		MemoryContextReset(CurrentMemoryContext);
	}

	/* Without a GPU to watch, give the worker's slot back. */
	status.state = DEVICE_ABSENT;
}
