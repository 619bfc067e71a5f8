/* One backend's connection to the device process, and its jobs. */
#ifndef GPUGREP_DEVICE_PROCESS_CONNECTION_H
#define GPUGREP_DEVICE_PROCESS_CONNECTION_H

#include "device/protocol.h"

typedef struct Connection Connection;

extern Connection *connection_open(int socket);

/* Cancels its jobs. Its buffers stay until the GPU has finished with them. */
extern void connection_close(Connection *connection);

/* Schedules the jobs that have come. Returns false if the backend has left or broken the rules. */
extern bool connection_read(Connection *connection);

extern bool connection_has_work(const Connection *connection);

/* All kernel families, and then NULL. */
extern const GpuFamily *const gpu_families[];

#endif
