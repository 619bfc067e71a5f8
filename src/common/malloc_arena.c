/* An arena on malloc: a ring of all live allocations. */
#include <stdio.h>
#include <stdlib.h>

#include "common/arena.h"

typedef struct Link
{
	struct Link *previous;
	struct Link *next;
} Link;

static Link *
new_link(size_t size)
{
	Link *link = malloc(sizeof(Link) + size);

	if (link == NULL)
	{
		perror("gpugrep");
		_Exit(EXIT_FAILURE);
	}
	link->previous = link->next = link;
	return link;
}

static void *
allocate(void *context, size_t size)
{
	Link *ring = context;
	Link *link = new_link(size);

	link->previous = ring;
	link->next = ring->next;
	link->previous->next = link->next->previous = link;
	return link + 1;
}

static void
release(void *context, void *memory)
{
	Link *link = (Link *) memory - 1;

	(void) context;
	link->previous->next = link->next;
	link->next->previous = link->previous;
	free(link);
}

static void
never_cancelled(void)
{
}

Arena
malloc_arena_create(void)
{
	return (Arena){new_link(0), allocate, release, never_cancelled};
}

void
malloc_arena_destroy(Arena *arena)
{
	Link *link = arena->context;

	link->previous->next = NULL;
	while (link != NULL)
	{
		Link *next = link->next;

		free(link);
		link = next;
	}
	arena->context = NULL;
}
