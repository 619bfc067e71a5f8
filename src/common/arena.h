/*
 * All that an engine needs from the program around it. Engines include no PostgreSQL header, so
 * that they can be tested, fuzzed and timed alone.
 */
#ifndef GPUGREP_COMMON_ARENA_H
#define GPUGREP_COMMON_ARENA_H

#include <string.h>

#include "common/span.h"

/*
 * allocate and check_cancel may leave by longjmp, and whatever an engine does not release is
 * freed with the arena. So an engine holds no other resource and has no error paths.
 */
typedef struct Host
{
	void *arena;
	void *(*allocate)(void *arena, size_t size); /* aligned to 8 bytes, never NULL */
	void (*release)(void *arena, void *memory);
	void (*check_cancel)(void);
} Host;

static inline void *
host_allocate(const Host *host, size_t count, size_t size)
{
	return host->allocate(host->arena, count * size);
}

static inline void *
host_zeroed(const Host *host, size_t count, size_t size)
{
	return memset(host_allocate(host, count, size), 0, count * size);
}

static inline void *
host_copy(const Host *host, const void *source, size_t count, size_t size)
{
	return memcpy(host_allocate(host, count, size), source, count * size);
}

static inline void
host_release(const Host *host, void *memory)
{
	host->release(host->arena, memory);
}

/* A host on malloc, for programs other than the server. It exits when memory runs out. */
extern Host heap_host_create(void);
extern void heap_host_destroy(Host *host);

#endif
