/* One backend's connection to the device process, and its jobs. */
#ifndef GPUGREP_DEVICE_PROCESS_CONNECTION_H
#define GPUGREP_DEVICE_PROCESS_CONNECTION_H

#include "device/protocol.h"

typedef struct Connection Connection;

extern Connection *connection_open(int socket);
extern void connection_close(Connection *connection);

/* Takes the requests that have come. Returns false if the backend has left or broken the rules. */
extern bool connection_read(Connection *connection);

extern bool connection_has_work(const Connection *connection);

/* Takes one step of the oldest job, and replies if that ends it. */
extern void connection_step(Connection *connection);

/* All kernel families, and then NULL. */
extern const GpuFamily *const gpu_families[];

#endif
