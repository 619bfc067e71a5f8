/* An array that grows. All zeroes is an empty one. */
#ifndef GPUGREP_COMMON_DYNARRAY_H
#define GPUGREP_COMMON_DYNARRAY_H

#include "common/arena.h"

#define ITEMS_PER_CANCEL_CHECK ((size_t) 1 << 20)

typedef struct Pile
{
	void *items;
	size_t count;
	size_t capacity;
} Pile;

static inline void
pile_release(const Pile *pile, const Host *host)
{
	if (pile->items != NULL)
		host_release(host, pile->items);
}

/* Makes room for more items, and returns the place of the first. */
static inline void *
pile_reserve(Pile *pile, size_t more, size_t size, const Host *host)
{
	if (pile->items == NULL || pile->count + more > pile->capacity)
	{
		size_t capacity = larger(pile->count + more, 2 * pile->capacity);
		uint8_t *items = host_allocate(host, capacity, size);

		for (size_t first = 0; pile->items != NULL && first < pile->count;
		     first += ITEMS_PER_CANCEL_CHECK)
		{
			host->check_cancel();
			memcpy(items + first * size, (uint8_t *) pile->items + first * size,
			       smaller(pile->count - first, ITEMS_PER_CANCEL_CHECK) * size);
		}
		pile_release(pile, host);
		*pile = (Pile){items, pile->count, capacity};
	}
	return (uint8_t *) pile->items + pile->count * size;
}

static inline void
pile_add(Pile *pile, const void *item, size_t size, const Host *host)
{
	memcpy(pile_reserve(pile, 1, size, host), item, size);
	pile->count++;
}

#endif
