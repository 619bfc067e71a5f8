/* Arenas that keep a ring of their live allocations, within another arena or on malloc. */
#include <stdio.h>
#include <stdlib.h>

#include "common/arena.h"

typedef struct Link
{
	struct Link *previous;
	struct Link *next;
} Link;

typedef struct Ring
{
	Link head;
	const Arena *parent;
} Ring;

static void *
allocate(void *context, size_t size)
{
	Ring *ring = context;
	Link *link = arena_allocate(ring->parent, 1, sizeof(Link) + size);

	*link = (Link){&ring->head, ring->head.next};
	link->previous->next = link->next->previous = link;
	return link + 1;
}

static void
release(void *context, void *memory)
{
	Link *link = (Link *) memory - 1;

	link->previous->next = link->next;
	link->next->previous = link->previous;
	arena_release(((Ring *) context)->parent, link);
}

Arena
nested_arena_create(const Arena *parent)
{
	Ring *ring = arena_allocate(parent, 1, sizeof(Ring));

	*ring = (Ring){{&ring->head, &ring->head}, parent};
	return (Arena){ring, allocate, release, parent->check_cancel};
}

void
nested_arena_destroy(Arena *arena)
{
	Ring *ring = arena->context;

	for (Link *link = ring->head.next, *next; link != &ring->head; link = next)
	{
		next = link->next;
		arena_release(ring->parent, link);
	}
	arena_release(ring->parent, ring);
	arena->context = NULL;
}

static void *
allocate_or_exit(void *unused, size_t size)
{
	void *memory = malloc(size);

	if (memory == NULL)
	{
		perror("gpugrep");
		_Exit(EXIT_FAILURE);
	}
	return memory;
}

static void
give_back(void *unused, void *memory)
{
	free(memory);
}

static void
never_cancelled(void)
{
}

Arena
malloc_arena_create(void)
{
	static const Arena heap = {NULL, allocate_or_exit, give_back, never_cancelled};

	return nested_arena_create(&heap);
}

void
malloc_arena_destroy(Arena *arena)
{
	nested_arena_destroy(arena);
}
