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
allocate(void *arena, size_t size)
{
	Link *ring = arena;
	Link *link = new_link(size);

	link->previous = ring;
	link->next = ring->next;
	link->previous->next = link->next->previous = link;
	return link + 1;
}

static void
release(void *arena, void *memory)
{
	Link *link = (Link *) memory - 1;

	(void) arena;
	link->previous->next = link->next;
	link->next->previous = link->previous;
	free(link);
}

static void
never_cancelled(void)
{
}

Host
heap_host_create(void)
{
	return (Host){new_link(0), allocate, release, never_cancelled};
}

void
heap_host_destroy(Host *host)
{
	Link *link = host->arena;

	link->previous->next = NULL;
	while (link != NULL)
	{
		Link *next = link->next;

		free(link);
		link = next;
	}
	host->arena = NULL;
}
