#include "gpu_resident.h"
#include "tap.h"

#define OWNER 77

ColumnInput
resident_column(const Span *rows, size_t count, const Arena *arena)
{
	static uint64_t place;
	CachedPart *parts = arena_allocate(arena, 2 * count, sizeof(CachedPart));
	size_t part_count = 0;

	for (size_t first = 0, taken; first < count; first += taken)
	{
		taken = smaller(1 + random_below(random_below(3) == 0 ? 2 : count / 2 + 1), count - first);
		if (first == 0 || random_below(3) == 0)
			parts[part_count++] = (CachedPart){{OWNER, ++place}, 1 + random_below(100)};
		parts[part_count] = (CachedPart){{OWNER, ++place}, taken};
		gpu_run(NULL,
		        &(JobInput){.columns = {{rows + first, taken, NULL, &parts[part_count++], 1}}},
		        arena);
	}
	return (ColumnInput){.parts = parts, .part_count = part_count};
}
