/*
 * The server's own partial index paths will not do. It divides none of an index's cost among the
 * workers, and gives it none unless many rows are fetched, while here the search is the work.
 *
 * Fetching is left undivided. The server charges a parallel table scan for all its pages, so this
 * keeps the share of matching rows at which the two break even about where it is without workers.
 */
#include "compat.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/selfuncs.h"

#include "index/cost.h"
#include "index/method.h"
#include "planner/index_parallel.h"

/*
 * In parallel_setup_cost: a new worker compiles the pattern again, and faults in every page that it
 * reads. That is paid once for a query, so partitions are spared it.
 */
#define WORKER_START_COST 2

/* As in costsize.c, the leader has less time to spare the more workers it serves. */
static double
parallel_divisor(int workers)
{
	return workers + (parallel_leader_participation ? Max(0, 1 - 0.3 * workers) : 0);
}

Path *
index_partial_path(const Path *serial, const IndexOptInfo *index, double share_read, Cost shared)
{
	RelOptInfo *table = index->rel;

	if (!table->consider_parallel || !serial->parallel_safe || serial->param_info != NULL ||
	    serial->pathkeys != NIL || index_resident_share(index) == 1)
		return NULL;

	int workers = compute_parallel_worker(table, share_read * index->pages, -1,
	                                      max_parallel_workers_per_gather);

	if (workers == 0)
		return NULL;

	size_t size = IsA(serial, IndexPath) ? sizeof(IndexPath) : sizeof(CustomPath);
	Path *path = memcpy(palloc(size), serial, size);
	Cost start = IS_OTHER_REL(table) ? 0 : WORKER_START_COST * parallel_setup_cost;

	path->parallel_aware = true;
	path->parallel_workers = workers;
	path->rows = clamp_row_est(path->rows / parallel_divisor(workers));
	path->total_cost += start - shared * (1 - 1 / parallel_divisor(workers));
	path->startup_cost = Min(path->startup_cost + start, path->total_cost);
	return path;
}

void
add_partial_index_scans(PlannerInfo *root, RelOptInfo *table)
{
	ListCell *cell;

	foreach (cell, table->consider_parallel && max_parallel_workers_per_gather > 0 ? table->pathlist
	                                                                               : NIL)
	{
		const IndexPath *serial = lfirst(cell);

		if (!IsA(serial, IndexPath) || serial->path.param_info != NULL ||
		    serial->indexinfo->amcostestimate != (void (*)()) estimate_scan)
			continue;

		Cost fetching = serial->indexselectivity * table->tuples * index_fetch_cost();
		Path *path = index_partial_path(&serial->path, serial->indexinfo,
		                                index_scan_share_read(root, serial),
		                                serial->indextotalcost - fetching);

		if (path != NULL)
			add_partial_path(table, path);
	}
}
