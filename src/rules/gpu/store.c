#include "rules/gpu/store.h"

#define MAX_SETS 64

/* The newest set stays whatever its size. */
#define MAX_BYTES ((size_t) 256 * 1024 * 1024)

static Stored sets[MAX_SETS];
static int set_count;
static size_t stored_bytes;
static uint64_t uses;

const Stored *
store_find(uint64_t set_id)
{
	for (int i = 0; i < set_count; i++)
		if (sets[i].set_id == set_id)
		{
			sets[i].last_use = ++uses;
			return &sets[i];
		}
	return NULL;
}

static void
drop_oldest(GpuJob *job)
{
	Stored *oldest = &sets[0];

	for (int i = 1; i < set_count; i++)
		if (sets[i].last_use < oldest->last_use)
			oldest = &sets[i];
	gpu_adopt(job, oldest->machines.text);
	gpu_adopt(job, oldest->machines.ends);
	stored_bytes -= oldest->machines.size;
	*oldest = sets[--set_count];
}

void
store_add(GpuJob *job, Stored added)
{
	if (store_find(added.set_id) != NULL)
		return;
	while (set_count == MAX_SETS ||
	       (set_count > 0 && stored_bytes + added.machines.size > MAX_BYTES))
		drop_oldest(job);
	gpu_keep(job, added.machines.text);
	gpu_keep(job, added.machines.ends);
	stored_bytes += added.machines.size;
	added.last_use = ++uses;
	sets[set_count++] = added;
}

void
store_empty(GpuJob *job)
{
	while (set_count > 0)
		drop_oldest(job);
}
