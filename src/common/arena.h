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
typedef struct Arena
{
	void *context;
	void *(*allocate)(void *context, size_t size); /* aligned to 8 bytes, never NULL */
	void (*release)(void *context, void *memory);
	void (*check_cancel)(void);
} Arena;

static inline void *
arena_allocate(const Arena *arena, size_t count, size_t size)
{
	return arena->allocate(arena->context, count * size);
}

static inline void *
arena_zeroed(const Arena *arena, size_t count, size_t size)
{
	return memset(arena_allocate(arena, count, size), 0, count * size);
}

static inline void *
arena_copy(const Arena *arena, const void *source, size_t count, size_t size)
{
	return memcpy(arena_allocate(arena, count, size), source, count * size);
}

static inline void
arena_release(const Arena *arena, void *memory)
{
	arena->release(arena->context, memory);
}

/* An arena within another, for work that does not release all it takes. The parent must last. */
extern Arena nested_arena_create(const Arena *parent);
extern void nested_arena_destroy(Arena *arena);

/* An arena on malloc, for programs other than the server. It exits when memory runs out. */
extern Arena malloc_arena_create(void);
extern void malloc_arena_destroy(Arena *arena);

#endif
