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
	const uint64_t *held[MAX_COLUMNS]; /* for each part, the bytes that the cache has of it, or 0 */
	double pack_ms;

	char family[FAMILY_NAME_SIZE];
	const JobInput *inputs;
	bool must_resend; /* the cache has lost a table that was left out */
	MemoryContext memory;
	MemoryContextCallback on_reset;
} Ticket;

/* Returns NULL once connected, or else why not. Only with `wait` does it wait for a start. */
extern const char *device_connect(bool wait);

/*
 * An empty column in memory that the device process shares, which lasts until the context is reset.
 * It needs no connection, and outlasts one. Returns NULL if the backend can have no more.
 * Only append to it: an abandoned job may still be reading what is there.
 */
extern ColumnWriter *device_shared_column(size_t capacity, MemoryContext owner);

/*
 * Packs the inputs and sends them, after device_connect(). Failures come as the ticket's error.
 * With no family, the job only offers its columns to the cache, or looks them up there. What the
 * inputs point to must last until device_wait().
 */
extern Ticket *device_send(const char *family, const JobInput *inputs, int count);
extern void device_wait(const Ticket *ticket);

/* A ticket's error or, if the device process has ended, the supervisor's account of why. */
extern const char *device_explain(const char *error);

#endif
