#include "compat.h"

#include "utils/rel.h"

#include "pipeline/block_ranges.h"

static void
give_range(BlockRanges *ranges, const Chunk *chunk)
{
	HeapScanDesc scan = ranges->scan;
	BlockNumber left = scan->rs_nblocks - ranges->given;

	scan->rs_startblock = ((uint64) ranges->first + ranges->given) % scan->rs_nblocks;
	scan->rs_numblocks = chunk->is_drained ? left : Min(left, spare_work(ranges->given) + 1);
	ranges->given += scan->rs_numblocks;
	RESTART_HEAP_READS(scan);
}

void
ranges_begin(BlockRanges *ranges, TableScanDesc scan, const Chunk *chunk)
{
	ranges->has_begun = true;
	if (scan == NULL || chunk->is_drained || scan->rs_parallel != NULL ||
	    scan->rs_rd->rd_tableam != GetHeapamTableAmRoutine() ||
	    ((HeapScanDesc) scan)->rs_nblocks == 0)
		return;
	ranges->scan = (HeapScanDesc) scan;
	ranges->first = ranges->scan->rs_startblock;
	give_range(ranges, chunk);
}

bool
ranges_next(BlockRanges *ranges, const Source *source, Chunk *chunk)
{
	if (ranges->scan == NULL || ranges->given == ranges->scan->rs_nblocks)
		return false;
	give_range(ranges, chunk);
	chunk->is_full |= source->work_limit != NO_WORK_LIMIT;
	return true;
}

void
ranges_forget(BlockRanges *ranges)
{
	if (ranges->scan != NULL)
		ranges->scan->rs_startblock = ranges->first;
	*ranges = (BlockRanges){0};
}
