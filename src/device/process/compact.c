#include "device/compact.h"
#include "device/gpu.h"

Compaction
compaction_of(GpuJob *job, uint32_t rows)
{
	size_t blocks = larger(divide_up(rows, (size_t) COMPACT_THREADS * 32), 1);
	size_t words = blocks * COMPACT_THREADS;
	uint32_t *memory = gpu_allocate(job, (words + blocks + 1) * sizeof(uint32_t));
	Compaction compaction = {.rows = rows, .blocks = (uint32_t) blocks};

	if (memory == NULL)
		return compaction;
	compaction.bitmap = memory;
	compaction.block_counts = memory + words;
	compaction.count = memory + words + blocks;
	return compaction;
}

static Compaction
make_bitmap(GpuJob *job, const char *kernel, const uint8_t *bytes, uint32_t rows)
{
	Compaction compaction = compaction_of(job, rows);

	compaction.flags = bytes;
	gpu_launch(job, kernel, (GpuGrid){compaction.blocks, COMPACT_THREADS, 0}, &compaction);
	return compaction;
}

Compaction
gpu_ballot(GpuJob *job, const uint8_t *flags, uint32_t rows)
{
	return make_bitmap(job, "compact_ballot", flags, rows);
}

Compaction
gpu_compact_with(GpuJob *job, const char *kernel, const uint8_t *bytes, uint32_t rows)
{
	Compaction compaction = make_bitmap(job, kernel, bytes, rows);

	compaction.numbers = gpu_allocate(job, rows * sizeof(uint32_t));
	gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &compaction);
	gpu_launch(job, "compact_list", (GpuGrid){compaction.blocks, COMPACT_THREADS, 0}, &compaction);
	return compaction;
}
