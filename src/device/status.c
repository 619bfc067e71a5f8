#include "compat.h"

#include <dlfcn.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/wait_event.h"

#include "common/clock.h"
#include "device/status.h"

/* How long to leave a GPU that was absent, or a worker that the postmaster never started. */
#define LOOK_AGAIN_MS 60000
#define LOST_WORKER_MS 10000

#define PAUSE_MS 5

/* Small enough for the spare room in the server's shared memory, so nothing needs preloading. */
typedef struct Shared
{
	slock_t lock;
	bool supervised;
	double asked_ms; /* when a supervisor was last asked for */
	DeviceStatus status;
	CacheUse cache;
} Shared;

static Shared *shared;

static void
attach(void)
{
	bool found;

	if (shared != NULL)
		return;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("gpugrep device", sizeof(Shared), &found);
	if (!found)
	{
		memset(shared, 0, sizeof(Shared));
		SpinLockInit(&shared->lock);
	}
	LWLockRelease(AddinShmemInitLock);
}

const char *
library_path(void)
{
	Dl_info library;

	if (dladdr((const void *) &shared, &library) == 0)
		elog(ERROR, "could not find the file of gpugrep's library");
	return library.dli_fname;
}

/* Returns why no supervisor will come, or NULL. */
static const char *
ask_for_supervisor(void)
{
#ifdef WITH_CUDA
	BackgroundWorker worker = {
		.bgw_name = "gpugrep supervisor",
		.bgw_type = "gpugrep supervisor",
		.bgw_flags = BGWORKER_SHMEM_ACCESS,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "gpugrep",
		.bgw_function_name = "gpugrep_supervisor_main",
	};

	/* The worker has the postmaster's dynamic_library_path, which need not be this backend's. */
	if (strlen(library_path()) < sizeof(worker.bgw_library_name))
		strlcpy(worker.bgw_library_name, library_path(), sizeof(worker.bgw_library_name));
	return RegisterDynamicBackgroundWorker(&worker, NULL)
	           ? NULL
	           : "no background worker is free: raise max_worker_processes";
#else
	return "gpugrep was built without nvcc, and has no GPU kernels";
#endif
}

static bool
needs_supervisor(double now_ms, bool insist)
{
	double since_ms = now_ms - shared->asked_ms;

	if (shared->supervised)
		return false;
	if (shared->status.state == DEVICE_STARTING)
		return since_ms > LOST_WORKER_MS;
	return shared->status.state == DEVICE_STOPPED || insist || since_ms > LOOK_AGAIN_MS;
}

static DeviceStatus
start(bool insist)
{
	double now_ms = clock_ms();

	SpinLockAcquire(&shared->lock);

	bool ask = needs_supervisor(now_ms, insist);

	if (ask)
	{
		shared->asked_ms = now_ms;
		shared->status.state = DEVICE_STARTING;
	}

	DeviceStatus status = shared->status;

	SpinLockRelease(&shared->lock);

	const char *refusal = ask ? ask_for_supervisor() : NULL;

	if (refusal != NULL)
	{
		status.state = DEVICE_ABSENT;
		strlcpy(status.reason, refusal, sizeof(status.reason));
		status_publish(&status);
	}
	return status;
}

DeviceStatus
device_start(bool wait)
{
	attach();

	DeviceStatus status = start(wait);

	while (wait && status.state == DEVICE_STARTING)
	{
		device_pause();
		status = start(false);
	}
	return status;
}

DeviceStatus
device_status(void)
{
	attach();
	SpinLockAcquire(&shared->lock);

	DeviceStatus status = shared->status;

	SpinLockRelease(&shared->lock);
	return status;
}

uint64_t
device_cached_bytes(void)
{
	attach();
	SpinLockAcquire(&shared->lock);

	uint64_t bytes = shared->status.state == DEVICE_READY ? shared->cache.bytes : 0;

	SpinLockRelease(&shared->lock);
	return bytes;
}

void
status_note_cache(CacheUse use)
{
	SpinLockAcquire(&shared->lock);
	if (use.at_ms > shared->cache.at_ms)
		shared->cache = use;
	SpinLockRelease(&shared->lock);
}

void
device_pause(void)
{
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, PAUSE_MS,
	          PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

bool
status_claim(DeviceStatus *status)
{
	attach();
	SpinLockAcquire(&shared->lock);

	bool vacant = !shared->supervised;

	shared->supervised = true;
	*status = shared->status;
	SpinLockRelease(&shared->lock);
	return vacant;
}

void
status_publish(const DeviceStatus *status)
{
	SpinLockAcquire(&shared->lock);
	shared->status = *status;
	SpinLockRelease(&shared->lock);
}

void
status_resign(const DeviceStatus *status)
{
	SpinLockAcquire(&shared->lock);
	shared->status = *status;
	shared->supervised = false;
	SpinLockRelease(&shared->lock);
}

void
status_note_fault(const char *reason)
{
	SpinLockAcquire(&shared->lock);
	if (shared->status.state == DEVICE_READY)
		strlcpy(shared->status.reason, reason, sizeof(shared->status.reason));
	SpinLockRelease(&shared->lock);
}
