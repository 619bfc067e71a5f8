/* A backend's side of the device process. */
#ifndef GPUGREP_DEVICE_CLIENT_H
#define GPUGREP_DEVICE_CLIENT_H

#include "device/protocol.h"

/* One job. If its memory context goes before the reply comes, the job is cancelled. */
typedef struct Ticket
{
	bool in_flight;
	Reply reply; /* its error is empty if the job succeeded */
	int program_count;
	Span outputs[MAX_PROGRAMS];
	double pack_ms;

	MemoryContext memory;
	MemoryContextCallback on_reset;
} Ticket;

/* Returns NULL once connected, or else why not. Only with `wait` does it wait for a start. */
extern const char *device_connect(bool wait);

/* Packs the inputs and sends them, after device_connect(). Failures come as the ticket's error. */
extern Ticket *device_send(const char *family, const JobInput *inputs, int count);
extern void device_wait(const Ticket *ticket);

/* A ticket's error or, if the device process has ended, the supervisor's account of why. */
extern const char *device_explain(const char *error);

#endif
