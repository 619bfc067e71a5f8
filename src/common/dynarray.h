/* An array that grows. All zeroes is an empty one. */
#ifndef GPUGREP_COMMON_DYNARRAY_H
#define GPUGREP_COMMON_DYNARRAY_H

#include "common/arena.h"

#define ITEMS_PER_CANCEL_CHECK ((size_t) 1 << 20)

typedef struct DynArray
{
	void *items;
	size_t count;
	size_t capacity;
} DynArray;

static inline void
dynarray_release(const DynArray *array, const Arena *arena)
{
	if (array->items != NULL)
		arena_release(arena, array->items);
}

/* Makes room for more items, and returns the place of the first. */
static inline void *
dynarray_reserve(DynArray *array, size_t more, size_t size, const Arena *arena)
{
	if (array->items == NULL || array->count + more > array->capacity)
	{
		size_t capacity = larger(array->count + more, 2 * array->capacity);
		uint8_t *items = arena_allocate(arena, capacity, size);

		for (size_t first = 0; array->items != NULL && first < array->count;
		     first += ITEMS_PER_CANCEL_CHECK)
		{
			arena->check_cancel();
			memcpy(items + first * size, (uint8_t *) array->items + first * size,
			       smaller(array->count - first, ITEMS_PER_CANCEL_CHECK) * size);
		}
		dynarray_release(array, arena);
		*array = (DynArray){items, array->count, capacity};
	}
	return (uint8_t *) array->items + array->count * size;
}

static inline void
dynarray_add(DynArray *array, const void *item, size_t size, const Arena *arena)
{
	memcpy(dynarray_reserve(array, 1, size, arena), item, size);
	array->count++;
}

#endif
