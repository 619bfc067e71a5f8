#include "compat.h"

#include EXPLAIN_FORMAT_HEADER
#include EXPLAIN_STATE_HEADER

#include "nodes/batch.h"

static double
total(const Tally *tally, Counter counter)
{
	return tally->of[DEVICE_CPU][counter] + tally->of[DEVICE_GPU][counter];
}

/* The counts cover all loops and all workers. */
void
explain_batches(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	BatchScan *scan = (BatchScan *) node;
	const Tally *tally = &scan->tally;

	batch_compile(scan);
	ExplainPropertyInteger("Batched Calls", NULL, list_length(scan->calls), explain);
	if (!explain->analyze)
		return;
	ExplainPropertyFloat("CPU Batches", NULL, tally->of[DEVICE_CPU][COUNT_BATCHES], 0, explain);
	ExplainPropertyFloat("GPU Batches", NULL, tally->of[DEVICE_GPU][COUNT_BATCHES], 0, explain);
	if (total(tally, COUNT_FALLBACKS) > 0 || explain->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyFloat("Fallbacks", NULL, total(tally, COUNT_FALLBACKS), 0, explain);
	ExplainPropertyFloat("Rows Batched", NULL, total(tally, COUNT_ROWS), 0, explain);
	ExplainPropertyFloat("Rows Rechecked", NULL, total(tally, COUNT_RECHECKS), 0, explain);
	ExplainPropertyFloat("Bytes", NULL, total(tally, COUNT_BYTES), 0, explain);
	if (!explain->timing)
		return;
	ExplainPropertyFloat("Packing Time", "ms", total(tally, COUNT_PACK_MS), 3, explain);
	ExplainPropertyFloat("Copying Time", "ms", total(tally, COUNT_COPY_MS), 3, explain);
	ExplainPropertyFloat("Kernel Time", "ms", total(tally, COUNT_KERNEL_MS), 3, explain);
}
