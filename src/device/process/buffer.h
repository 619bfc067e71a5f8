/* A backend's job buffer or shared column, as the device process maps and pins it. */
#ifndef GPUGREP_DEVICE_PROCESS_BUFFER_H
#define GPUGREP_DEVICE_PROCESS_BUFFER_H

#include "common/span.h"

typedef struct Buffer
{
	uint8_t *memory; /* NULL if there is none */
	size_t size;
	int users;    /* the jobs */
	bool is_done; /* it goes with the last of them */

	bool pinned;
	bool unpinnable; /* the driver has refused */
	uint8_t *mapped; /* where kernels can write to it, or NULL */
	double last_used_ms;
	struct Buffer *next_pinned;
} Buffer;

extern void buffers_limit_pinning(size_t bytes);
extern bool buffers_have_pinned(const void *address);

/* Maps a sealed memory file in place of the buffer's old one, if it can. Closes the descriptor. */
extern void buffer_attach(Buffer *buffer, int descriptor);
extern void buffer_detach(Buffer *buffer);

/* Pins the buffer if the limit allows. Otherwise the driver stages its copies, which is slower. */
extern void buffer_use(Buffer *buffer, double now_ms);
extern void buffer_release(Buffer *buffer);

/* For memory that is not a file's, before it is freed. */
extern void buffer_unpin(Buffer *buffer);

#endif
