/* A backend's socket to the device process, and the memory files that it passes over it. */
#ifndef GPUGREP_DEVICE_CHANNEL_H
#define GPUGREP_DEVICE_CHANNEL_H

#include "device/protocol.h"

/* Returns false with errno set. */
extern bool channel_open(void);
extern void channel_close(void);
extern bool channel_is_open(void);
extern bool channel_has_hung_up(void);

/* The descriptor may be -1. */
extern bool channel_send(Request *request, int descriptor);

/* Waits for a reply, and can be interrupted. Returns false if the connection ends instead. */
extern bool channel_receive(Reply *reply);

/* Powers of two up to gpugrep.batch_size, so that a file that grows is seldom made again. */
extern size_t memory_file_size(size_t needed);

/* Maps a new file, whose descriptor the caller must close. Returns NULL with errno set. */
extern uint8_t *memory_file_make(const char *name, size_t size, int *descriptor);

#endif
