/* A backend's end of a connection, with the device process's end in the same program. */
#ifndef GPUGREP_GPU_CLIENT_H
#define GPUGREP_GPU_CLIENT_H

#include "device/process/connection.h"

#define NO_BUFFER (-1)

typedef struct Client
{
	int socket;
	Connection *connection;
} Client;

extern Client client_open(void);
extern void client_close(Client client);

/* A descriptor to send with a request. */
extern int file_of(const void *contents, size_t size, int seals);

/* Returns whether the connection may stay. Closes the descriptor. */
extern bool send_request(Client client, Request request, size_t size, int descriptor);

/* Runs the scheduler until the client's jobs have ended. A lost wake-up would hang it. */
extern void serve(Client client);

#endif
