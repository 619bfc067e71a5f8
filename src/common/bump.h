/* Many small things that are freed together, with no header or rounding for each. */
#ifndef GPUGREP_COMMON_BUMP_H
#define GPUGREP_COMMON_BUMP_H

#include "common/arena.h"

#define MAX_BUMP_BLOCK ((size_t) 1024 * 1024)

/* All zeroes is an empty one. */
typedef struct Bump
{
	uint8_t *next;
	size_t left;
	size_t total; /* of its blocks */
} Bump;

/* The copy is aligned to 8 bytes, and lasts as long as the arena. */
static inline void *
bump_copy(Bump *bump, const void *source, size_t size, const Arena *arena)
{
	size_t rounded = round_up(size, 8);

	if (rounded > bump->left || bump->next == NULL)
	{
		size_t block = smaller(bump->total / 4 + 512, MAX_BUMP_BLOCK);

		if (rounded > block / 8)
		{
			bump->total += rounded;
			return arena_copy(arena, source, size, 1);
		}
		*bump = (Bump){arena_allocate(arena, block, 1), block, bump->total + block};
	}
	bump->next += rounded;
	bump->left -= rounded;
	return memcpy(bump->next - rounded, source, size);
}

#endif
