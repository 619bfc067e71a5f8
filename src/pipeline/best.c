#include "compat.h"

#include "pipeline/best.h"

static int
ascending(Datum a, Datum b, void *unused)
{
	return (DatumGetInt32(a) > DatumGetInt32(b)) - (DatumGetInt32(a) < DatumGetInt32(b));
}

static int
descending(Datum a, Datum b, void *unused)
{
	return ascending(b, a, NULL);
}

Best
best_create(SinkKind kind, int k, Bounds bounds)
{
	return (Best){{kind, k, bounds},
	              kind == SINK_LOWEST,
	              binaryheap_allocate(k, kind == SINK_LOWEST ? ascending : descending, NULL)};
}

void
best_add(Best *best, int32 number)
{
	Bounds *bounds = &best->sink.bounds;
	int k = (int) best->sink.k;

	if (!is_within(*bounds, number))
		return;
	if (best->heap->bh_size < k)
		binaryheap_add(best->heap, Int32GetDatum(number));
	else
		binaryheap_replace_first(best->heap, Int32GetDatum(number));
	if (best->heap->bh_size < k)
		return;

	int32 worst = DatumGetInt32(binaryheap_first(best->heap));

	if (best->prefers_low)
		bounds->high = Min(bounds->high, worst);
	else
		bounds->low = Max(bounds->low, worst);
}
