/* What the whole server knows about the device process. */
#ifndef GPUGREP_DEVICE_STATUS_H
#define GPUGREP_DEVICE_STATUS_H

#include "device/protocol.h"

typedef enum DeviceState
{
	DEVICE_STOPPED, /* nobody has asked for it yet */
	DEVICE_STARTING,
	DEVICE_READY,
	DEVICE_ABSENT, /* no driver, no card or no kernels; the next use looks again */
	DEVICE_FAILED  /* it will be tried again after a pause */
} DeviceState;

typedef struct DeviceStatus
{
	DeviceState state;
	GpuInfo info;                /* zero if no card was found */
	char reason[GPU_ERROR_SIZE]; /* for the last fault or absence */
	int restarts;
	int abandoned; /* processes that outlived SIGKILL, and whose sockets may never close */
} DeviceStatus;

/*
 * Starts the device process if need be, and returns its status. With `wait`, that is never
 * DEVICE_STARTING. Without, a GPU that was lately found absent is not looked for again.
 */
extern DeviceStatus device_start(bool wait);

/* The same without starting anything. */
extern DeviceStatus device_status(void);

/* GPU memory that holds index data, as last noted. */
extern uint64_t device_cached_bytes(void);
extern void status_note_cache(CacheUse use);

/* Sleeps for a moment, unless the query is cancelled. */
extern void device_pause(void);

/* The file that this library was loaded from, which dynamic_library_path can put anywhere. */
extern const char *library_path(void);

/* For the supervisor. status_claim() returns false if another is running. */
extern bool status_claim(DeviceStatus *status);
extern void status_publish(const DeviceStatus *status);
extern void status_resign(const DeviceStatus *status);

/* For a fault that the device process survives, and so does not report. */
extern void status_note_fault(const char *reason);

#endif
